#pragma once

// The sweeps of one warp over a small matrix in shared memory. The lanes deal its units among
// themselves, and keep their laws, impulses and sums in registers, so that a unit's update waits
// for one shuffle and for no barrier.
//
// The sums are those of batch.cu: a row's starts again at its own update, and then takes each
// column as its impulse is set.

#include <array>
#include <cstdint>

#include "cuda/launch.cuh"
#include "exec/gpu_teams.cuh"
#include "math/dense_laws.hpp"
#include "methods/loop.hpp"

namespace stiction::kernels::cuda {

/// For at least one unit, and up to kSlots in each lane. The matrix lies by columns, without
/// padding.
template <class L, int kSlots>
class WarpSweep {
  using T = typename L::Scalar;
  using Rows = typename L::Rows;

 public:
  __device__ WarpSweep(const DenseProblem<T>& problem, T* x, T zero)
      : matrix_(problem.matrix), x_(x), rows_(problem.rows), units_(problem.rows / L::kRows) {
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      laws_[slot] = owns(slot) ? L::load(problem, first_row(slot), zero) : L{};
#pragma unroll
      for (int k = 0; k < L::kRows; ++k)
        impulses_[slot][k] = owns(slot) ? x[first_row(slot) + k] : T(0);
    }
    __syncwarp();
    pass</*kUpdates=*/false>();
  }

  /// Returns this lane's squared step.
  __device__ double sweep(double scale) {
    const std::array<Rows, kSlots> before = impulses_;
    pass</*kUpdates=*/true>();
    double squared_step = 0;
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      if (!owns(slot)) continue;
      squared_step += math::squared_step(laws_[slot], before[slot], impulses_[slot], scale);
#pragma unroll
      for (int k = 0; k < L::kRows && !L::kLinked; ++k)
        x_[first_row(slot) + k] = impulses_[slot][k];
    }
    return squared_step;
  }

 private:
  __device__ bool owns(int slot) const { return slot * kWarpSize + lane_index() < units_; }

  /// An empty slot repeats the last unit, so that its loads need no test.
  __device__ int first_row(int slot) const {
    return min(slot * kWarpSize + lane_index(), units_ - 1) * L::kRows;
  }

  /// Without updates, it only gathers the sums.
  template <bool kUpdates>
  __device__ void pass() {
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      const int owners = min(units_ - slot * kWarpSize, +kWarpSize);
#pragma unroll 2
      for (int owner = 0; owner < owners; ++owner) {
        const Entries entries = load(slot * kWarpSize + owner);
        const Rows after = kUpdates ? updated(slot) : impulses_[slot];
        const bool is_own = lane_index() == owner;
        Rows impulse;
#pragma unroll
        for (int k = 0; k < L::kRows; ++k) {
          impulse[k] = __shfl_sync(kAllLanes, after[k], owner);
          impulses_[slot][k] = is_own ? after[k] : impulses_[slot][k];
          sums_[slot][k] = is_own ? T(0) : sums_[slot][k];
        }
        add(entries, impulse);
        if constexpr (L::kLinked && kUpdates) {
          __syncwarp();
          if (is_own) x_[first_row(slot)] = after[0];
          __syncwarp();
        }
      }
    }
  }

  /// Every lane works this out, and only the owner's answer counts.
  __device__ Rows updated(int slot) const {
    const L& law = laws_[slot];
    Rows push;
#pragma unroll
    for (int k = 0; k < L::kRows; ++k) push[k] = law.gain[k] * sums_[slot][k] + law.drift[k];
    const T anchor = law.link() >= 0 ? x_[law.link()] : T(0);
    return law.apply(law.change(push, impulses_[slot], anchor), impulses_[slot], anchor);
  }

  /// This lane's entries in one unit's columns, by slot, column and row.
  using Entries = std::array<std::array<Rows, L::kRows>, kSlots>;

  __device__ Entries load(int unit) const {
    const T* column = matrix_ + unit * L::kRows * rows_;
    __builtin_assume(__isShared(column));
    Entries entries;
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
#pragma unroll
      for (int at = 0; at < L::kRows * L::kRows; ++at) {
        const int j = at / L::kRows;
        const int i = at % L::kRows;
        entries[slot][j][i] = column[j * rows_ + first_row(slot) + i];
      }
    }
    return entries;
  }

  __device__ void add(const Entries& entries, const Rows& impulse) {
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
#pragma unroll
      for (int at = 0; at < L::kRows * L::kRows; ++at) {
        const int j = at / L::kRows;
        const int i = at % L::kRows;
        sums_[slot][i] += entries[slot][j][i] * impulse[j];
      }
    }
  }

  const T* matrix_;
  T* x_;
  int rows_;
  int units_;
  std::array<L, kSlots> laws_;
  std::array<Rows, kSlots> impulses_;
  std::array<Rows, kSlots> sums_{};
};

/// Sweeps a world of up to kMostRows until its next check. A barrier must follow.
template <class L, int kMostRows, class T>
__device__ void sweep_in_warp(const DenseProblem<T>& problem, T* x, SolveState& state) {
  const LaneTeam warp;
  const auto run = [&](auto sweeper) {
    const double scale = state.scale;
    const std::int64_t sweeps = math::advance(
        warp, state, state.criteria.max_sweeps, [&](const math::Iteration& iteration) {
          return math::measure(warp, iteration, sweeper.sweep(scale));
        });
    if (warp.leads()) state.columns_read += sweeps * problem.rows;
  };
  const T zero = math::zero_diagonal<T>(state);
  if (problem.rows <= L::kRows * kWarpSize) return run(WarpSweep<L, 1>(problem, x, zero));
  run(WarpSweep<L, ceil_div(kMostRows, L::kRows * kWarpSize)>(problem, x, zero));
}

}  // namespace stiction::kernels::cuda
