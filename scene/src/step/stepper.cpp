#include "stiction/step/stepper.hpp"

#include <algorithm>
#include <utility>

#include "messages.hpp"
#include "policy/placement.hpp"
#include "staging.hpp"
#include "step/correction.hpp"
#include "step/input_check.hpp"
#include "step/laws.hpp"
#include "step/output.hpp"
#include "step/queued/queued_step.hpp"
#include "step/scheduler.hpp"
#include "step/survey.hpp"

namespace stiction {

template <class T>
class Stepper<T>::Workspace {
 public:
  Workspace(const Device& device, const StepSettings& chosen)
      : settings(chosen),
        queued(device),
        device_(device),
        staging_(Device::cpu(1), device),
        sweeps_(device) {
    step::validate(settings);
    sweeps_.begin(settings);
    problem_.device = device;
    problem_.threads = policy::host_threads(device);
  }

  StepResult run(double seconds, const StepInput<T>& given, const StepOutput<T>& output) {
    step::require_positive("seconds", seconds);
    step::validate(settings);
    step::validate(given, output, device_);
    sweeps_.begin(settings);
    staging_.rewind();
    const step::Input<T> input{read(given.bodies), read(given.contacts), read(given.rows),
                               read(given.articulations), read(given.columns)};
    const bool reads_device =
        any_on_device(given.bodies, given.contacts, given.rows, given.articulations, given.columns);
    if (reads_device) device_.synchronize();
    step::validate(input, std::max(output.joint_changes.size(), output.joint_corrections.size()),
                   problem_.threads);

    // The last step's memory is reused, unless a StepState holds it.
    if (spare_.use_count() != 1) spare_ = std::make_shared<step::StepMemory>();
    spare_->islands.clear();
    pose(seconds, input);
    scheduler_.solve(problem_, sweeps_);
    correction_.solve(problem_, sweeps_);
    step::remember(problem_, *spare_);
    std::shared_ptr<const step::StepMemory> last = std::exchange(memory, std::move(spare_));
    spare_ = std::const_pointer_cast<step::StepMemory>(std::move(last));

    writes_device_ = false;
    step::write_output(
        problem_, input, builder_,
        {write(output.velocities), write(output.corrections), write(output.contact_forces),
         write(output.row_forces), write(output.impulses), write(output.islands),
         write(output.joint_changes), write(output.joint_corrections)});
    staging_.deliver();
    if (writes_device_) device_.synchronize();
    StepResult result = step::summarise(problem_, reports_);
    result.backend = sweeps_.has_used_gpu() ? Backend::cuda : Backend::cpu;
    result.through_host = reads_device || writes_device_;
    result.device_failure = sweeps_.device_failure();
    return result;
  }

  BodyProblem<T> last_problem() {
    list_islands();
    last_.gather(problem_, islands_);
    return last_.view();
  }

  StepSettings settings;
  std::shared_ptr<const step::StepMemory> memory;
  step::queued::QueuedStep<T> queued;

 private:
  template <class Element>
  std::span<const Element> read(VectorView<const Element> view) {
    return {staging_.read(view), view.size()};
  }

  template <class Element>
  VectorView<Element> write(VectorView<Element> view) {
    writes_device_ = writes_device_ || any_on_device(view);
    return {staging_.write(view), view.size()};
  }

  void list_islands() {
    islands_.clear();
    for (step::Island& island : problem_.islands) islands_.push_back(&island);
  }

  void pose(double seconds, const step::Input<T>& input) {
    problem_.seconds = seconds;
    problem_.settings = settings;
    problem_.columns.clear();
    for (const auto& [jacobian, response] : input.columns) {
      problem_.columns.push_back(
          {step::math::as<double>(jacobian), step::math::as<double>(response)});
    }
    builder_.build(input, problem_, spare_->table);
    const step::StepMemory none;
    const step::StepMemory& earlier = memory && settings.warm_start > 0 ? *memory : none;
    const step::Laws<T> laws(input, builder_, earlier, problem_);
    const int threads = problem_.threads;
    step::for_each_index(
        static_cast<int>(problem_.bodies.size()), threads,
        [&](int body) { laws.pose_body(problem_.bodies[body]); }, step::kBodiesPerThread);
    step::for_each_index(
        static_cast<int>(problem_.groups.size()), threads,
        [&](int group) { laws.pose_group(group); }, step::kGroupsPerThread);
    list_islands();
    step::for_each_island(islands_, threads,
                          [&](step::Island& island) { step::survey(earlier, problem_, island); });
  }

  Device device_;
  Staging staging_;
  bool writes_device_ = false;
  std::shared_ptr<step::StepMemory> spare_;
  step::IslandBuilder builder_;
  step::Problem problem_;
  std::vector<step::Island*> islands_;
  step::Sweeps<T> sweeps_;
  step::Scheduler<T> scheduler_;
  step::PositionCorrection<T> correction_;
  std::vector<IslandReport> reports_;
  step::IslandArrays<T> last_;
};

template <class T>
Stepper<T>::Stepper(const Device& device, const StepSettings& settings)
    : workspace_(std::make_unique<Workspace>(device, settings)), device_(device) {}

template <class T>
Stepper<T>::Stepper(Stepper&& other) noexcept = default;

template <class T>
Stepper<T>& Stepper<T>::operator=(Stepper&& other) noexcept = default;

template <class T>
Stepper<T>::~Stepper() = default;

template <class T>
StepSettings& Stepper<T>::settings() {
  return workspace_->settings;
}

template <class T>
const StepSettings& Stepper<T>::settings() const {
  return workspace_->settings;
}

template <class T>
StepResult Stepper<T>::step(double seconds, const StepInput<T>& input,
                            const StepOutput<T>& output) {
  return workspace_->run(seconds, input, output);
}

template <class T>
void Stepper<T>::enqueue(double seconds, const QueuedStepInput<T>& input,
                         const StepOutput<T>& output, VectorView<QueuedStepReport> report) {
  workspace_->queued.enqueue(seconds, workspace_->settings, input, output, report);
}

template <class T>
StepState Stepper<T>::state() const {
  StepState saved;
  saved.memory_ = workspace_->memory;
  saved.joint_memory_ = joint_memory_;
  saved.queued_memory_ = workspace_->queued.state();
  return saved;
}

template <class T>
void Stepper<T>::restore(const StepState& state) {
  workspace_->queued.restore(state.queued_memory_.get());
  workspace_->memory = state.memory_;
  joint_memory_ = state.joint_memory_;
}

template <class T>
BodyProblem<T> Stepper<T>::last_problem() {
  return workspace_->last_problem();
}

template class Stepper<float>;
template class Stepper<double>;

}  // namespace stiction
