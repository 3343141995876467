#include "stiction/lcp/contact_solver.hpp"

#include <array>
#include <optional>
#include <utility>

#include "contact/body_workspace.hpp"
#include "contact/dense_batch_workspace.hpp"
#include "contact/matrix_workspace.hpp"
#include "contact/methods/task.hpp"
#include "contact/placement.hpp"
#include "driver.hpp"
#include "messages.hpp"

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
    return solve(dense_, input, impulses, impulses);
  }

  Result solve(const SparseInput<T>& input, VectorView<T> impulses) {
    return solve(sparse_, input, impulses, impulses);
  }

  Result solve(const BodyInput<T>& input) {
    require_one_world(input.problem.worlds, "solve");
    return solve(bodies_, input, input.impulses, input);
  }

  void enqueue(const DenseInput<T>& input, VectorView<T> impulses, VectorView<Result> results) {
    enqueue(dense_, input, impulses, results);
  }

  void enqueue(const SparseInput<T>& input, VectorView<T> impulses, VectorView<Result> results) {
    enqueue(sparse_, input, impulses, results);
  }

  void enqueue(const BodyInput<T>& input, VectorView<Result> results) {
    methods::require_gauss_seidel(settings, "enqueue");
    if (input.problem.worlds.size() <= 1) return enqueue(bodies_, input, input, results);
    require_size("results", results, input.problem.worlds.size(), "worlds");
    const Placement placement = place(input, results.memory());
    on(placement.backend, bodies_)
        .solve_worlds(input, goal_for(placement), settings.relaxation, results);
  }

  void enqueue(const DenseBatchInput<T>& input, VectorView<Result> results) {
    validate(settings);
    methods::require_gauss_seidel(settings, "enqueue");
    require_size("results", results, input.batch.worlds.size(), "worlds");
    const Placement placement =
        place_dense_batch(device_, settings.variant,
                          {.worlds = results.size(),
                           .rows = input.batch.q.size(),
                           .touches_device = input.touches_device() || any_on_device(results)});
    if (results.empty()) return;
    on(placement.backend, batches_).solve(input, goal_for(placement), settings.relaxation, results);
  }

  Settings settings;

 private:
  /// The workspaces of one form of problem, for the CPU and for the GPU.
  template <class Form>
  using Forms = std::array<std::optional<Form>, 2>;

  /// `answer` is where the form's finish() delivers to.
  template <class Form, class Input, class Answer>
  Result solve(Forms<Form>& forms, const Input& input, VectorView<T> impulses,
               const Answer& answer) {
    const Stopwatch stopwatch;
    const Placement placement = place(input, Memory::host);
    Form& form = on(placement.backend, forms);
    const auto sweep = [&](const Settings& limits, Watcher* watcher) {
      kernels::Goal goal = goal_for(placement);
      goal.max_sweeps = limits.max_iterations;
      goal.min_sweeps = limits.min_iterations;
      kernels::Sweeper& sweeper = form.start(input, goal, settings.relaxation);
      const kernels::Course course =
          drive(sweeper, limits, placement.sweep_seconds, stopwatch, watcher);
      if (course.status == Status::invalid_input && !input.touches_device()) {
        throw InputError(input.describe(course.fault));
      }
      form.finish(answer, {});
      form.device().synchronize();
      return kernels::result_of(course, placement.backend);
    };
    methods::TaskOf<T, Input, decltype(sweep)> task(input, impulses, placement, form.device(),
                                                    sweep);
    Result result = methods::may_leave_gauss_seidel(settings)
                        ? methods::solve(task, settings, stopwatch)
                        : sweep(settings, nullptr);
    result.through_host = task.went_through_host();
    result.seconds = stopwatch.seconds();
    return result;
  }

  template <class Form, class Input, class Answer>
  void enqueue(Forms<Form>& forms, const Input& input, const Answer& answer,
               VectorView<Result> results) {
    methods::require_gauss_seidel(settings, "enqueue");
    require_size("results", results, 1, "world");
    const Placement placement = place(input, results.memory());
    kernels::Goal goal = goal_for(placement);
    goal.max_checks = goal.tolerance > 0 ? kQueuedChecks : 1;
    if (goal.tolerance > 0 && launches_every_sweep(goal.variant)) {
      throw InputError(sentence("variant ", to_string(goal.variant), " launches every sweep from ",
                                "the host, so enqueue needs a tolerance of 0 for it"));
    }
    Form& form = on(placement.backend, forms);
    drive_unattended(form.start(input, goal, settings.relaxation), goal);
    form.finish(answer, results);
  }

  [[nodiscard]] Placement place(const DenseInput<T>& input, Memory results) const {
    validate(settings);
    const bool touches_device = input.touches_device() || results == Memory::device;
    return place_dense(device_, settings.variant, {input.rows(), sizeof(T), touches_device});
  }

  [[nodiscard]] Placement place(const SparseInput<T>& input, Memory results) const {
    validate(settings);
    return place_sparse(device_, settings.variant,
                        {.contacts = input.problem.mu.size(),
                         .blocks = input.problem.matrix.columns.size(),
                         .touches_device = input.touches_device() || results == Memory::device});
  }

  [[nodiscard]] Placement place(const BodyInput<T>& input, Memory results) const {
    validate(settings);
    const BodyProblem<T>& problem = input.problem;
    return place_bodies(device_, settings.variant,
                        {.constraints = problem.contacts.size() + problem.rows.size(),
                         .batch = problem.worlds.size() > 1,
                         .touches_device = input.touches_device() || results == Memory::device});
  }

  [[nodiscard]] kernels::Goal goal_for(const Placement& placement) const {
    return {.tolerance = settings.tolerance,
            .max_sweeps = settings.max_iterations,
            .measure = settings.error_measure,
            .variant = placement.variant,
            .min_sweeps = settings.min_iterations,
            .least_q = settings.least_q_norm};
  }

  [[nodiscard]] Device device_for(Backend backend) const {
    if (backend == device_.backend()) return device_;
    return backend == Backend::cpu ? Device::cpu(device_.threads()) : Device::cuda();
  }

  // Made on first use, so that small problems never pay for a CUDA context.
  template <class Form>
  Form& on(Backend backend, Forms<Form>& forms) {
    std::optional<Form>& form = forms[backend == Backend::cpu ? 0 : 1];
    if (!form) form.emplace(device_for(backend));
    return *form;
  }

  Device device_;
  Forms<MatrixWorkspace<T, DenseStaging>> dense_;
  Forms<DenseBatchWorkspace<T>> batches_;
  Forms<MatrixWorkspace<T, SparseStaging>> sparse_;
  Forms<BodyWorkspace<T>> bodies_;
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

template <class T>
Result ContactSolver<T>::solve(const SparseFrictionProblem<T>& problem, VectorView<T> impulses) {
  return workspace_->solve(SparseInput<T>(problem, impulses), impulses);
}

template <class T>
void ContactSolver<T>::enqueue(const SparseFrictionProblem<T>& problem, VectorView<T> impulses,
                               VectorView<Result> results) {
  workspace_->enqueue(SparseInput<T>(problem, impulses), impulses, results);
}

template <class T>
Result ContactSolver<T>::solve(const BodyProblem<T>& problem, VectorView<T> impulses,
                               VectorView<Twist<T>> velocities, VectorView<T> joint_changes) {
  return workspace_->solve({problem, impulses, velocities, joint_changes});
}

template <class T>
void ContactSolver<T>::enqueue(const BodyProblem<T>& problem, VectorView<T> impulses,
                               VectorView<Twist<T>> velocities, VectorView<Result> results,
                               VectorView<T> joint_changes) {
  workspace_->enqueue({problem, impulses, velocities, joint_changes}, results);
}

template <class T>
void ContactSolver<T>::enqueue(const DenseBatch<T>& batch, VectorView<T> impulses,
                               VectorView<Result> results) {
  workspace_->enqueue(DenseBatchInput<T>(batch, impulses), results);
}

template class ContactSolver<float>;
template class ContactSolver<double>;

}  // namespace stiction
