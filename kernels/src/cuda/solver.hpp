#pragma once

#include <algorithm>
#include <cstdint>

#include "backends.hpp"
#include "cuda/runtime.hpp"
#include "cuda/small_kernels.hpp"
#include "exec/grid_partials.hpp"
#include "graph/islands.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/solver.hpp"

namespace stiction::kernels::cuda {

/// What the GPU's solvers share: a SolveState in device memory, and what the host last saw of it.
template <class Form>
class CudaSolver : public Solver<Form> {
 public:
  explicit CudaSolver(const Device& device)
      : arena_(device), multiprocessors_(attribute(device, cudaDevAttrMultiProcessorCount)) {}

  SolveState state() override {
    kernels::enqueue_copy(device(), state_, &last_seen_, sizeof(SolveState));
    device().synchronize();
    if (last_seen_.expired) throw DeviceError("a block waited too long for another, and gave up");
    return last_seen_;
  }

  [[nodiscard]] VectorView<const int> islands() const override {
    return {islands_.labels, static_cast<std::size_t>(islands_.constraints), Memory::device};
  }

 protected:
  [[nodiscard]] const Device& device() const { return arena_.device(); }

  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }

  /// Frees the workspace for a new solve, whose first kernel must fill the SolveState.
  void begin(const StopCriteria& criteria) {
    arena_.rewind();
    arena_.provide(state_, 1);
    arena_.provide(partials_, multiprocessors_);
    last_seen_ = SolveState{.criteria = criteria, .next_check = criteria.max_sweeps};
  }

  /// The blocks of a cooperative launch that are worth having for so many shares of work. Fewer
  /// make a quicker barrier.
  [[nodiscard]] int blocks_for(double shares) const {
    return static_cast<int>(std::min<double>(1 + shares, multiprocessors_));
  }

  /// Queues the whole solve of one world in advance, and never waits. Each check tightens the step
  /// at which the next falls due, or closes islands. After the last but one, the sweeps run to
  /// their limit.
  void enqueue_one(const Form& form, StopCriteria criteria, Result* result) {
    constexpr int kQueuedChecks = 8;
    criteria.max_checks = criteria.tolerance > 0 ? kQueuedChecks : 1;
    this->start(form, criteria);
    this->check(Sweeper::When::now);
    for (int round = 0; round < criteria.max_checks; ++round) {
      this->advance(criteria.max_sweeps);
      this->check(Sweeper::When::due);
    }
    const CurrentDevice current(device());
    report(device(), state_, result);
  }

  [[nodiscard]] Variant variant() const { return last_seen_.criteria.variant; }
  [[nodiscard]] bool may_wait() const { return last_seen_.criteria.max_checks == 0; }

  /// Calls `launch_sweep()` up to `sweeps` times. Those past the next check would do nothing.
  template <class Launch>
  void repeat(std::int64_t sweeps, const Launch& launch_sweep) const {
    const std::int64_t useful = std::min(sweeps, last_seen_.next_check - last_seen_.sweeps);
    for (std::int64_t sweep = 0; sweep < useful; ++sweep) launch_sweep();
  }

  // NOLINTBEGIN(*-non-private-member-variables-in-classes)
  Arena arena_;
  math::Islands islands_;
  SolveState* state_ = nullptr;
  GridPartials* partials_ = nullptr;
  // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  int multiprocessors_;
  SolveState last_seen_;
};

}  // namespace stiction::kernels::cuda
