#include "step/queued/queued_step.hpp"

#include <algorithm>

#include "exec/thread_team.hpp"
#include "messages.hpp"
#include "policy/placement.hpp"
#include "step/budget.hpp"
#include "step/input_check.hpp"
#include "step/parallel.hpp"
#include "step/queued/kept_state.hpp"
#include "step/queued/stages.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::step::queued {
namespace {

/// Whether the arrays lie in device memory. Throws InputError unless they all lie in one memory.
template <class T>
bool lie_on_device(const QueuedStepInput<T>& input, const StepOutput<T>& output,
                   VectorView<QueuedStepReport> report) {
  const Memory memory = report.memory();
  const auto require_with_report = [memory](const char* name, auto view) {
    require_that(view.empty() || view.memory() == memory, name,
                 " and the report must both lie in host memory, or both in device memory");
    require_that(view.empty() || view.data() != nullptr, name, " is a null pointer");
  };
  require_with_report("bodies", input.bodies);
  require_with_report("contacts", input.contacts);
  require_with_report("contact_count", input.contact_count);
  require_with_report("velocities", output.velocities);
  require_with_report("corrections", output.corrections);
  require_with_report("contact_forces", output.contact_forces);
  require_with_report("impulses", output.impulses);
  require_with_report("islands", output.islands);
  return memory == Memory::device;
}

template <class Element>
Element* unless_empty(VectorView<Element> view) {
  return view.empty() ? nullptr : view.data();
}

}  // namespace

/// The workspace on one device.
template <class T>
class QueuedStep<T>::Site {
 public:
  explicit Site(const Device& device) : arena_(device), sweeps_(device), factoriser_(device) {}

  /// The forces and the output change last, so running out of memory leaves them as they were.
  void enqueue(double seconds, const StepSettings& settings, KeptState& memory, int bodies,
               QueuedArrays<T> arrays) {
    const bool balances = may_factorise(settings);
    allocate(bodies, memory.capacity(), balances, arrays);
    world_.step = {seconds, settings, world_.bodies};
    world_.memory = memory.arrays();

    const auto run_stage = [&](Stage stage) { run(StepStage<T>{stage, world_, arrays, balances}); };
    const Variant variant =
        is_gpu() || policy::runs_on_cpu(settings.variant) ? settings.variant : Variant::automatic;
    const std::int64_t limit = sweep_limit(settings, arrays.capacity);

    run_stage(Stage::posing);
    if (balances) run(StaticsStage{world_, statics_});
    run_stage(Stage::before_sweeps);
    solve(sweeps_, arrays, arrays.capacity,
          {.tolerance = settings.tolerance,
           .max_iterations = limit,
           .relaxation = settings.relaxation,
           .variant = variant,
           .min_iterations = std::min<std::int64_t>(settings.sweeps, limit),
           .least_q_norm = settings.least_speed,
           .method = Method::pgs});
    if (balances) {
      run_stage(Stage::before_factorising);
      solve(factoriser_, arrays, std::min(arrays.capacity, +kMostFactorised),
            {.tolerance = settings.tolerance,
             .max_iterations = kMostFactorisations,
             .least_q_norm = settings.least_speed,
             .method = Method::interior_point});
    }
    run_stage(Stage::before_correcting);
    solve(sweeps_, arrays, arrays.capacity,
          {.tolerance = 0,
           .max_iterations = settings.sweeps,
           .relaxation = settings.relaxation,
           .variant = variant,
           .method = Method::pgs});
    run_stage(Stage::output);
  }

  [[nodiscard]] bool is_gpu() const { return arena_.device().backend() == Backend::cuda; }

 private:
  /// Only the device knows how many contacts there are, so the budget goes by the capacity.
  [[nodiscard]] std::int64_t sweep_limit(StepSettings settings, int capacity) const {
    // No factorisation could make up for a large island that got no sweeps at all.
    if (settings.tolerance > 0) settings.sweeps = std::max(settings.sweeps, 1);
    const double weight = std::max(capacity, 1);
    return affordable_sweeps(settings, kForSweeps.of(weight),
                             weight * (is_gpu() ? kSweepCostOnGpu : kSweepCost));
  }

  void allocate(int bodies, int contacts, bool balances, QueuedArrays<T>& arrays) {
    const int elements = bodies + contacts;
    elements_ = bodies + arrays.capacity;
    arena_.rewind();
    world_.body_count = bodies;
    arena_.provide(world_.control, 1);
    world_.sorter = kernels::Sorter::allocate(arena_, std::size_t{2} * elements + 1);
    arena_.provide(world_.bodies, bodies);
    arena_.provide(world_.contacts, contacts);
    arena_.provide(world_.groups, contacts);
    arena_.provide(world_.islands, bodies);
    arena_.provide(world_.island_of, bodies);
    arena_.provide(world_.is_held, bodies);
    world_.incident = Buckets::allocate(arena_, bodies, std::size_t{2} * contacts);
    world_.members = Buckets::allocate(arena_, bodies, elements);
    arena_.provide(world_.group_wrenches, contacts);
    arena_.provide(world_.balances, contacts);
    arena_.provide(world_.tiles, Buckets::tiles_for(elements) * sizeof(Stock));
    arena_.provide(world_.places, std::max(bodies, contacts) + 1);
    arena_.provide(arrays.swept_bodies, bodies);
    arena_.provide(arrays.swept_contacts, contacts);
    arena_.provide(arrays.swept_impulses, std::size_t{3} * contacts);
    arena_.provide(arrays.swept_velocities, bodies);
#if STICTION_HAS_CUDA
    if (is_gpu()) arena_.provide(partials_, blocks_for(arena_.device(), elements_));
#endif
    if (!balances) return;
    BodySystem& system = statics_.system;
    system.solver = multilevel::Solver::allocate(arena_, world_.sorter, bodies, elements);
    arena_.provide(system.velocities, bodies);
    arena_.provide(system.steps, bodies);
    arena_.provide(system.springs, contacts);
    arena_.provide(statics_.best_impulses, contacts);
    arena_.provide(statics_.islands, bodies);
  }

  template <class Work>
  void run(const Work& work) {
    const Device& device = arena_.device();
#if STICTION_HAS_CUDA
    if (is_gpu()) return launch_stage(device, blocks_for(device, elements_), partials_, work);
#endif
    team_.assemble(std::clamp(elements_ / kItemsPerThread, 1, device.threads()),
                   [&] { work(team_); });
  }

  void solve(ContactSolver<T>& solver, const QueuedArrays<T>& arrays, std::size_t contacts,
             const Settings& settings) {
    const Memory memory = is_gpu() ? Memory::device : Memory::host;
    const auto bodies = static_cast<std::size_t>(world_.body_count);
    solver.settings() = settings;
    solver.enqueue(BodyProblem<T>{.bodies = {arrays.swept_bodies, bodies, memory},
                                  .contacts = {arrays.swept_contacts, contacts, memory},
                                  .worlds = {&world_.control->swept, 1, memory}},
                   {arrays.swept_impulses, 3 * contacts, memory},
                   {arrays.swept_velocities, bodies, memory}, {&world_.control->sweeps, 1, memory});
  }

  kernels::Arena arena_;
  ContactSolver<T> sweeps_;
  ContactSolver<T> factoriser_;
  kernels::cpu::ThreadTeam team_;
  kernels::cuda::GridPartials* partials_ = nullptr;
  int elements_ = 0;
  QueuedWorld world_;
  StaticsArrays statics_;
};

template <class T>
QueuedStep<T>::QueuedStep(const Device& device) : device_(device) {}

template <class T>
QueuedStep<T>::~QueuedStep() = default;

template <class T>
void QueuedStep<T>::reserve(const Device& where, int capacity) {
  const bool stays = memory_ && memory_->device().backend() == where.backend();
  if (stays && capacity <= memory_->capacity()) return;
  // A caller whose contacts grow from step to step should not pay for a copy each time.
  const int before = memory_ ? memory_->capacity() : 0;
  auto moved = std::make_unique<KeptState>(
      where, capacity > before ? std::max(capacity, before + before / 4) : before);
  if (memory_) moved->assign(*memory_);
  memory_ = std::move(moved);
}

template <class T>
void QueuedStep<T>::enqueue(double seconds, const StepSettings& settings,
                            const QueuedStepInput<T>& input, const StepOutput<T>& output,
                            VectorView<QueuedStepReport> report) {
  require_positive("seconds", seconds);
  validate(settings);
  policy::place(device_, settings.variant, {.form = policy::Shape::Form::bodies});
  validate(StepInput<T>{input.bodies, input.contacts}, output, device_);
  require_size("report", report, 1, "step");
  require_at_most("contact_count", input.contact_count.size(), 1);
  const bool on_gpu = lie_on_device(input, output, report);
  require_that(!on_gpu || device_.backend() == Backend::cuda,
               "the report is in device memory, which the CPU cannot reach");
  require_that(on_gpu || device_.backend() == Backend::cpu || device_.automatic(),
               "a queued step on a GPU takes its arrays in device memory");

  const Device where = on_gpu ? device_ : Device::cpu(device_.threads());
  const auto capacity = static_cast<int>(input.contacts.size());
  reserve(where, capacity);
  if (!site_ || site_->is_gpu() != on_gpu) site_ = std::make_unique<Site>(where);
  site_->enqueue(seconds, settings, *memory_, static_cast<int>(input.bodies.size()),
                 {.given_bodies = input.bodies.data(),
                  .given_contacts = input.contacts.data(),
                  .given_count = unless_empty(input.contact_count),
                  .capacity = capacity,
                  .velocities = unless_empty(output.velocities),
                  .corrections = unless_empty(output.corrections),
                  .contact_forces = unless_empty(output.contact_forces),
                  .impulses = unless_empty(output.impulses),
                  .islands = unless_empty(output.islands),
                  .report = report.data()});
}

template <class T>
std::shared_ptr<const KeptState> QueuedStep<T>::state() const {
  if (!memory_) return nullptr;
  auto copy = std::make_shared<KeptState>(Device::cpu(1), memory_->capacity());
  copy->assign(*memory_);
  return copy;
}

template <class T>
void QueuedStep<T>::restore(const KeptState* state) {
  if (state == nullptr) return memory_ ? memory_->forget() : void();
  reserve(memory_ ? memory_->device() : state->device(), state->capacity());
  memory_->assign(*state);
}

template class QueuedStep<float>;
template class QueuedStep<double>;

}  // namespace stiction::step::queued
