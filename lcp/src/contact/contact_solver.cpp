#include "stiction/lcp/contact_solver.hpp"

#include <optional>
#include <utility>

#include "contact/dense_workspace.hpp"
#include "contact/messages.hpp"
#include "contact/placement.hpp"
#include "driver.hpp"

namespace stiction {
namespace {

// Each check that fails sharpens the aim of the next, so a few suffice. After the last but one,
// the sweeps run to their limit.
constexpr int kQueuedChecks = 6;

}  // namespace

template <class T>
class ContactSolver<T>::Workspace {
 public:
  Workspace(const Device& device, Settings chosen) : settings(std::move(chosen)), device_(device) {
    validate(settings);
  }

  Result solve(const DenseInput<T>& input, VectorView<T> impulses) {
    const Stopwatch stopwatch;
    const Placement placement = place(input, input.touches_device());
    DenseWorkspace<T>& dense = dense_on(placement.backend);
    kernels::Sweeper& sweeper = dense.start(input, goal_for(placement), settings.relaxation);
    const kernels::Course course = drive(sweeper, settings, placement.sweep_seconds, stopwatch);
    if (course.status == Status::invalid_input && !input.touches_device()) {
      throw InputError(input.describe(course.fault));
    }
    dense.finish(impulses, {});
    dense.device().synchronize();
    Result result = kernels::result_of(course, placement.backend);
    result.seconds = stopwatch.seconds();
    return result;
  }

  void enqueue(const DenseInput<T>& input, VectorView<T> impulses, VectorView<Result> results) {
    require_size("results", results, 1, "world");
    const Placement placement =
        place(input, input.touches_device() || results.memory() == Memory::device);
    kernels::Goal goal = goal_for(placement);
    goal.max_checks = goal.tolerance > 0 ? kQueuedChecks : 1;
    if (goal.tolerance > 0 && launches_every_sweep(goal.variant)) {
      throw InputError(sentence("variant ", to_string(goal.variant), " launches every sweep from ",
                                "the host, so enqueue needs a tolerance of 0 for it"));
    }
    DenseWorkspace<T>& dense = dense_on(placement.backend);
    drive_unattended(dense.start(input, goal, settings.relaxation), goal);
    dense.finish(impulses, results);
  }

  Settings settings;

 private:
  [[nodiscard]] Placement place(const DenseInput<T>& input, bool touches_device) const {
    validate(settings);
    return place_dense(device_, settings.variant, {input.rows(), sizeof(T), touches_device});
  }

  [[nodiscard]] kernels::Goal goal_for(const Placement& placement) const {
    return {.tolerance = settings.tolerance,
            .max_sweeps = settings.max_iterations,
            .measure = settings.error_measure,
            .variant = placement.variant};
  }

  [[nodiscard]] Device device_for(Backend backend) const {
    if (backend == device_.backend()) return device_;
    return backend == Backend::cpu ? Device::cpu(device_.threads()) : Device::cuda();
  }

  // Made on first use, so that small problems never pay for a CUDA context.
  DenseWorkspace<T>& dense_on(Backend backend) {
    std::optional<DenseWorkspace<T>>& dense = backend == Backend::cpu ? cpu_dense_ : cuda_dense_;
    if (!dense) dense.emplace(device_for(backend));
    return *dense;
  }

  Device device_;
  std::optional<DenseWorkspace<T>> cpu_dense_;
  std::optional<DenseWorkspace<T>> cuda_dense_;
};

template <class T>
ContactSolver<T>::ContactSolver(const Device& device, Settings settings)
    : workspace_(std::make_unique<Workspace>(device, std::move(settings))) {}

template <class T>
ContactSolver<T>::ContactSolver(ContactSolver&& other) noexcept = default;

template <class T>
ContactSolver<T>& ContactSolver<T>::operator=(ContactSolver&& other) noexcept = default;

template <class T>
ContactSolver<T>::~ContactSolver() = default;

template <class T>
Settings& ContactSolver<T>::settings() {
  return workspace_->settings;
}

template <class T>
const Settings& ContactSolver<T>::settings() const {
  return workspace_->settings;
}

template <class T>
Result ContactSolver<T>::solve(const Lcp<T>& problem, VectorView<T> impulses) {
  return workspace_->solve({problem, impulses}, impulses);
}

template <class T>
Result ContactSolver<T>::solve(const BoxedLcp<T>& problem, VectorView<T> impulses) {
  return workspace_->solve({problem, impulses}, impulses);
}

template <class T>
Result ContactSolver<T>::solve(const FrictionProblem<T>& problem, VectorView<T> impulses) {
  return workspace_->solve({problem, impulses}, impulses);
}

template <class T>
void ContactSolver<T>::enqueue(const Lcp<T>& problem, VectorView<T> impulses,
                               VectorView<Result> results) {
  workspace_->enqueue({problem, impulses}, impulses, results);
}

template <class T>
void ContactSolver<T>::enqueue(const BoxedLcp<T>& problem, VectorView<T> impulses,
                               VectorView<Result> results) {
  workspace_->enqueue({problem, impulses}, impulses, results);
}

template <class T>
void ContactSolver<T>::enqueue(const FrictionProblem<T>& problem, VectorView<T> impulses,
                               VectorView<Result> results) {
  workspace_->enqueue({problem, impulses}, impulses, results);
}

template class ContactSolver<float>;
template class ContactSolver<double>;

}  // namespace stiction
