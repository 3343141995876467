#pragma once

#include <memory>
#include <vector>

#include "contact/body_input.hpp"
#include "contact/dense_input.hpp"
#include "contact/sparse_input.hpp"
#include "contact/task.hpp"
#include "staging.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/entry_points.hpp"
#include "stiction/kernels/internal/solver.hpp"

namespace stiction {

/// The solvers of one form on one device, and the copies of whatever the caller keeps elsewhere.
template <class Form>
class FormWorkspace {
 public:
  explicit FormWorkspace(const Device& given) : device(given), staging(given) {}

  /// Queues the copies, which then serve every method of a solve.
  template <class Input, class T>
  Form stage(const Input& input, VectorView<T> impulses, double relaxation) {
    staging.rewind();
    Form form = input.form(staging);
    form.impulses = staging.update(impulses);
    if constexpr (requires { input.velocities; }) {
      // They are read too, so that those of a bad world come back as they were.
      form.velocities = staging.update(input.velocities);
      form.joint_changes = staging.update(input.joint_changes);
    }
    form.relaxation = static_cast<T>(relaxation);
    return form;
  }

  kernels::Solver<Form>& solver(Method method) {
    using Solver = kernels::Solver<Form>;
    if (method == Method::gradient) {
      if (!gradient_) gradient_ = kernels::make<Solver, Method::gradient>(device);
      return *gradient_;
    }
    if (!sweeps_) sweeps_ = kernels::make<Solver, Method::pgs>(device);
    return *sweeps_;
  }

  kernels::QueuedIslands<Form>& queued_islands() {
    if (!queued_islands_) queued_islands_ = kernels::make<kernels::QueuedIslands<Form>>(device);
    return *queued_islands_;
  }

  /// Copies whatever of an input lies in device memory.
  template <class Input>
  HostProblem& load_on_host(const Input& input, const Deadline& deadline) {
    if (!host_) host_ = make_host_problem<Form>();
    host_copies_.rewind();
    const Form form = input.form(host_copies_);
    device.synchronize();
    host_->load(form, input.shape().rows, deadline);
    return *host_;
  }

  Device device;
  Staging staging;
  /// Those of the last check, while others are being checked.
  std::vector<std::byte> checked_impulses;

 private:
  std::unique_ptr<kernels::Solver<Form>> sweeps_;
  std::unique_ptr<kernels::Solver<Form>> gradient_;
  std::unique_ptr<kernels::QueuedIslands<Form>> queued_islands_;
  Staging host_copies_{Device::cpu(1), device};
  std::unique_ptr<FormOnHost<Form>> host_;
};

template <class Input>
class StagedTask final : public Task {
  using Form = typename Input::Form;

 public:
  StagedTask(const Input& input, const policy::Placement& chosen, FormWorkspace<Form>& workspace,
             const Form& form, const Settings& settings, const Stopwatch& stopwatch)
      : Task(input.shape(), chosen, policy::host_threads(workspace.device)),
        input_(&input),
        workspace_(&workspace),
        form_(form),
        stopwatch_(&stopwatch),
        deadline_(settings, stopwatch) {
    device = workspace.device;
  }

  kernels::SolveState iterate(Method method, const Settings& limits, Watcher* watcher) override {
    solver_ = &workspace_->solver(method);
    const Overtime overtime({limits, *stopwatch_});
    const kernels::cpu::Heeding heeding(*solver_, overtime);
    const Stopwatch starting;
    solver_->start(form_, criteria_of(limits, method, placement.variant));
    // A check takes no longer than the set-up before it.
    if (method == Method::pgs && placement.backend == Backend::cpu) {
      storing_seconds = 2 * starting.seconds();
    }
    const double guess =
        placement.link_seconds +
        (method == Method::pgs ? placement.sweep_seconds : placement.gradient_step_cost);
    const kernels::SolveState state = drive(*solver_, limits, guess, *stopwatch_, watcher);
    if (state.status != Status::invalid_input || shape.touches_device) return state;
    Form given = in_place(*input_);
    // NOLINTNEXTLINE(*-const-cast): it is only read.
    given.impulses = const_cast<decltype(given.impulses)>(input_->impulses.data());
    throw InputError(describe(given, state.fault));
  }

  bool accelerate() override { return solver_->accelerate(); }

  void read_islands(std::span<int> labels) const override {
    copy(solver_->islands().data(), labels.data(), labels.size_bytes());
  }

  HostProblem& on_host() override {
    if (host_ == nullptr) host_ = &workspace_->load_on_host(*input_, deadline_);
    return *host_;
  }

  void fetch_impulses() override {
    const std::span<std::byte> bytes = on_host().impulse_bytes();
    copy(form_.impulses, bytes.data(), bytes.size());
  }

  kernels::SolveState store_impulses(const Settings& limits) override {
    const std::span<std::byte> bytes = on_host().impulse_bytes();
    // Only the CPU breaks a check off.
    std::vector<std::byte>& checked = workspace_->checked_impulses;
    checked.resize(placement.backend == Backend::cpu ? bytes.size() : 0);
    copy(form_.impulses, checked.data(), checked.size());
    copy(bytes.data(), form_.impulses, bytes.size());
    try {
      return iterate(Method::pgs, limits, nullptr);
    } catch (const kernels::cpu::BrokenOff&) {
      copy(checked.data(), form_.impulses, checked.size());
      throw;
    }
  }

  [[nodiscard]] bool went_through_host() const { return host_ != nullptr && shape.touches_device; }

 private:
  void copy(const void* from, void* to, std::size_t bytes) const {
    kernels::enqueue_copy(workspace_->device, from, to, bytes);
    workspace_->device.synchronize();
  }

  const Input* input_;
  FormWorkspace<Form>* workspace_;
  Form form_;
  const Stopwatch* stopwatch_;
  Deadline deadline_;
  kernels::Solver<Form>* solver_ = nullptr;
  HostProblem* host_ = nullptr;
};

}  // namespace stiction
