// Stepper in joint space: its settings, the check of one world's input, and that world's memory of
// forces by their ids.

#include "stiction/step/stepper.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "driver.hpp"
#include "joint_step/batch_step.hpp"
#include "joint_step/joint_step.hpp"
#include "messages.hpp"
#include "step/input_check.hpp"

namespace stiction {
namespace joint_step {

struct Memory {
  struct Entry {
    /// Whether it is a contact, its id, and its place in the list.
    std::tuple<bool, std::uint64_t, int> key;
    kernels::math::Triple force{};

    [[nodiscard]] auto name() const { return std::pair(std::get<0>(key), std::get<1>(key)); }
    [[nodiscard]] int constraint() const { return std::get<2>(key); }
  };

  /// By their keys.
  std::vector<Entry> entries;
};

class Workspace {
 public:
  explicit Workspace(const Device& device) : step_(device), batches_(device) {}

  template <class T>
  StepResult run(double seconds, const StepSettings& chosen, const JointStepInput<T>& input,
                 const JointStepOutput<T>& output, std::shared_ptr<const Memory>& memory) {
    step::require_positive("seconds", seconds);
    const Settings settings = settings_of(chosen, joint::kIterations);
    read(input);
    const joint_space::Problem& problem = step_.solver.problem;
    joint_space::require_output("velocities", output.velocities, problem.freedoms(), "freedoms");
    joint_space::require_output("corrections", output.corrections, problem.freedoms(), "freedoms");
    joint_space::require_output("impulses", output.impulses, problem.rows(), "rows");
    step_.solver.factor();

    recall(memory.get(), chosen.warm_start * seconds);
    step_.bounds_work = chosen.max_sweeps == 0;
    const Result result = step_.run(seconds, settings);
    for (Memory::Entry& entry : spare_->entries) {
      entry.force = kernels::math::times(
          problem.layout().read(step_.impulses.data(), entry.constraint()), 1 / seconds);
    }
    spare_ = std::const_pointer_cast<Memory>(std::exchange(memory, std::move(spare_)));

    values_.resize(problem.freedoms());
    for (std::size_t j = 0; j < values_.size(); ++j) {
      values_[j] = seconds * (step_.motion[j] - step_.velocity[j]);
    }
    joint_space::write_output<T>(step_.velocity, output.velocities);
    joint_space::write_output<T>(values_, output.corrections);
    joint_space::write_output<T>(step_.impulses, output.impulses);
    return summarise(result);
  }

  BatchStep batch(double seconds, const StepSettings& chosen) {
    return {batches_,
            joint_space::criteria_of_batch(settings_of(chosen, joint::kIterationsInBatch)), seconds,
            chosen.warm_start};
  }

 private:
  /// An island gets `iterations` at a budget of 1.
  static Settings settings_of(const StepSettings& chosen, double iterations) {
    step::validate(chosen);
    const double allowed = std::clamp(iterations * chosen.budget, 1.0 * chosen.sweeps, 1e9);
    Settings settings{.tolerance = chosen.tolerance,
                      .max_iterations = chosen.tolerance == 0   ? chosen.sweeps
                                        : chosen.max_sweeps > 0 ? chosen.max_sweeps
                                                                : std::llround(allowed),
                      .relaxation = chosen.relaxation,
                      .variant = chosen.variant,
                      .least_q_norm = chosen.least_speed,
                      .method = chosen.method};
    validate(settings);
    return settings;
  }

  template <class T>
  void read(const JointStepInput<T>& input) {
    joint_space::Problem& problem = step_.solver.problem;
    joint_space::read_problem(input.problem, problem);
    const int count = problem.constraints();
    step::require_positive("size", input.size);
    joint_space::read_finite("gaps", input.gaps, count, "constraints", true, values_);
    if (!input.ids.empty()) require_size("ids", input.ids, count, "constraints");
    require_that(!any_on_device(input.ids), "ids must be in host memory");
    const auto id = [&](int at) { return input.ids.empty() ? at : input.ids.data()[at]; };

    // The last step's memory is reused, unless a StepState holds it.
    if (spare_.use_count() != 1) spare_ = std::make_shared<Memory>();
    spare_->entries.clear();
    step_.positions.clear();
    for (int at = 0; at < count; ++at) {
      const bool continues = at > problem.contacts() && id(at) == id(at - 1);
      step_.positions.push_back({values_[at], input.size, continues});
      spare_->entries.push_back({{at < problem.contacts(), id(at), at}});
    }
    std::ranges::sort(spare_->entries, {}, &Memory::Entry::key);
  }

  void recall(const Memory* memory, double seconds) {
    const joint_space::Problem& problem = step_.solver.problem;
    step_.impulses.assign(problem.rows(), 0);
    if (memory == nullptr) return;
    auto old = memory->entries.begin();
    for (const Memory::Entry& entry : spare_->entries) {
      while (old != memory->entries.end() && old->name() < entry.name()) ++old;
      if (old == memory->entries.end() || old->name() != entry.name()) continue;
      problem.layout().write(step_.impulses.data(), entry.constraint(),
                             kernels::math::times((old++)->force, seconds));
    }
  }

  StepResult summarise(const Result& result) {
    // A step's answer is usable however its solve has ended.
    const auto status_of = [](Status status) {
      const bool kept = status == Status::solved || status == Status::unchecked;
      return kept ? status : Status::iteration_limit;
    };
    reports_.clear();
    std::int64_t factorisations = 0;
    for (const joint_space::Solver::Island& island : step_.islands) {
      if (island.method != Method::pgs) factorisations += island.iterations;
      reports_.push_back({.status = status_of(island.status),
                          .method = island.method,
                          .error = island.error,
                          .body = island.first_freedom,
                          .constraints = island.count});
    }
    return {.status = status_of(result.status),
            .backend = result.backend,
            .error = result.error,
            .iterations = result.iterations,
            .factorisations = static_cast<int>(factorisations),
            .islands = reports_};
  }

  JointStep step_;
  joint_space::BatchWorkspace batches_;
  std::shared_ptr<Memory> spare_;
  std::vector<double> values_;
  std::vector<IslandReport> reports_;
};

}  // namespace joint_step

template <class T>
StepResult Stepper<T>::step_joint_space(double seconds, const JointStepInput<T>& input,
                                        const JointStepOutput<T>& output) {
  if (!joint_workspace_) joint_workspace_ = std::make_shared<joint_step::Workspace>(device_);
  return joint_workspace_->run(seconds, settings(), input, output, joint_memory_);
}

template <class T>
void Stepper<T>::enqueue_joint_space(double seconds, const JointStepBatch<T>& input,
                                     const JointStepMemory<T>& memory,
                                     const JointStepOutput<T>& output, VectorView<Result> results) {
  if (!joint_workspace_) joint_workspace_ = std::make_shared<joint_step::Workspace>(device_);
  joint_workspace_->batch(seconds, settings()).enqueue(input, memory, output, results);
}

template void Stepper<float>::enqueue_joint_space(double, const JointStepBatch<float>&,
                                                  const JointStepMemory<float>&,
                                                  const JointStepOutput<float>&,
                                                  VectorView<Result>);
template void Stepper<double>::enqueue_joint_space(double, const JointStepBatch<double>&,
                                                   const JointStepMemory<double>&,
                                                   const JointStepOutput<double>&,
                                                   VectorView<Result>);
template StepResult Stepper<float>::step_joint_space(double, const JointStepInput<float>&,
                                                     const JointStepOutput<float>&);
template StepResult Stepper<double>::step_joint_space(double, const JointStepInput<double>&,
                                                      const JointStepOutput<double>&);

}  // namespace stiction
