#pragma once

// Near the optimum, shortest paths take only the cheapest few of a row's reduced costs. A shortlist
// holds those columns, and a cutoff that no other column's c_ij - v_j is below. Prices only fall,
// so the cutoff stays true.

#include "cuda/launch.cuh"
#include "cuda/warp.cuh"
#include "stiction/kernels/internal/assignment.hpp"

namespace stiction::kernels::cuda {

inline constexpr int kShortlistLength = 16;

struct Shortlists {
  int* columns;  // kShortlistLength for each row, of which any may be kUnassigned
  double* cutoff;
};

/// The least values that a warp has been offered, in order, one in each lane.
struct WarpRanking {
  double value = kForbidden;
  int column = kUnassigned;

  /// Takes a value from each lane, for the columns from `first` on.
  __device__ void offer(double offered, int first) {
    const double cutoff = __shfl_sync(kAllLanes, value, kShortlistLength);
    for (unsigned lanes = __ballot_sync(kAllLanes, offered < cutoff); lanes != 0;
         lanes &= lanes - 1) {
      const int lane = __ffs(static_cast<int>(lanes)) - 1;
      const WarpRanking added{__shfl_sync(kAllLanes, offered, lane), first + lane};
      const WarpRanking before{__shfl_up_sync(kAllLanes, value, 1),
                               __shfl_up_sync(kAllLanes, column, 1)};
      if (!(added.value < value)) continue;
      *this = lane_index() > 0 && added.value < before.value ? before : added;
    }
  }
};

/// A whole warp calls this.
template <class T>
__device__ void shortlist_row(const Costs<T>& costs, const double* price, int row,
                              const Shortlists& lists) {
  constexpr int kInFlight = 4;
  WarpRanking ranking;
  for (int first = 0; first < costs.columns; first += kInFlight * kWarpSize) {
    double values[kInFlight];
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      const int column = first + k * kWarpSize + lane_index();
      values[k] = column < costs.columns ? costs(row, column) - price[column] : kForbidden;
    }
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) ranking.offer(values[k], first + k * kWarpSize);
  }
  const int lane = lane_index();
  if (lane < kShortlistLength) lists.columns[row * kShortlistLength + lane] = ranking.column;
  if (lane == kShortlistLength) lists.cutoff[row] = ranking.value;
}

}  // namespace stiction::kernels::cuda
