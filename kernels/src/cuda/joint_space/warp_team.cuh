#pragma once

// A whole warp as a team, with the LU factors of a matrix whose rows fit in its lanes.

#include <climits>

#include "exec/gpu_teams.cuh"
#include "joint_space/pivoting.hpp"

namespace stiction::kernels::cuda {

/// Unlike a LaneTeam its size is known, and it keeps its code short.
struct WarpTeam {
  static constexpr bool kOnHost = false;

  static __device__ int rank() { return lane_index(); }
  static __device__ int size() { return kWarpSize; }
  static __device__ bool leads() { return rank() == 0; }
  static __device__ void sync() { __syncwarp(); }
  static __device__ unsigned ballot(bool vote) { return __ballot_sync(kAllLanes, vote); }

  template <class Work>
  static __device__ __forceinline__ void distribute(int count, const Work& work) {
#pragma unroll 1
    for (int index = rank(); index < count; index += kWarpSize) work(index);
  }

  template <class Work>
  static __device__ __forceinline__ void for_each(int count, const Work& work) {
    distribute(count, work);
    sync();
  }

  template <class Value, class Add>
  static __device__ __forceinline__ Value accumulate(int count, const Add& add) {
    Value value{};
    distribute(count, [&](int index) { add(value, index); });
    return value;
  }

  template <class Value, class Add>
  static __device__ __forceinline__ Value reduce(int count, const Add& add) {
    return combine(accumulate<Value>(count, add));
  }

  template <class Value>
  static __device__ __forceinline__ Value combine(Value value) {
    sync();
    return merged(value);
  }

 private:
  template <class Value>
  static __device__ __forceinline__ Value merged(Value value) {
#pragma unroll 1
    for (int offset = kWarpSize / 2; offset > 0; offset /= 2) {
      value = Merge{}(value, shuffle_xor(value, offset));
    }
    return value;
  }

#if __CUDA_ARCH__ >= 800
  static __device__ int merged(int value) { return __reduce_add_sync(kAllLanes, value); }

  /// Numbers that are not negative are ordered as their bits are.
  static __device__ joint::Largest merged(joint::Largest largest) {
    const int own = __double2hiint(largest.value);
    const int high = __reduce_max_sync(kAllLanes, own);
    const unsigned low = own == high ? __double2loint(largest.value) : 0;
    return {__hiloint2double(high, __reduce_max_sync(kAllLanes, low))};
  }

  static __device__ joint::Pivot merged(joint::Pivot own) {
    const double size = merged(joint::Largest{own.size}).value;
    const int row = __reduce_min_sync(kAllLanes, own.size == size ? own.row : INT_MAX);
    const bool is_it = own.size == size && own.row == row;
    return {size, row, __reduce_max_sync(kAllLanes, is_it ? own.column : 0)};
  }
#endif
};

/// Each lane keeps its row in registers. Those cannot be indexed, so every step has its own code.
template <class Real>
__device__ __forceinline__ bool eliminate_in_lanes(const WarpTeam& team,
                                                   const joint::SmallMatrix<Real> a,
                                                   Real* inverse_pivots) {
  constexpr int kSize = joint::Pack<Real>::kSize;
  const int size = a.columns;
  const int lane = team.rank();
  typename joint::SmallMatrix<Real>::Tile row{};
  const auto entry = [&](int j) -> Real& { return row[j / kSize].values[j % kSize]; };
  a.for_each_pack(0, min(lane, size - 1), [&](int at, const auto& own) { row[at] = own; });
  Real own_inverse = 1;
#pragma unroll
  for (int k = 0; k < kWarpSize; ++k) {
    if (k >= size) break;
    const Real inverse = 1 / __shfl_sync(kAllLanes, entry(k), k);
    const Real multiple = lane > k ? -entry(k) * inverse : 0;
    if (lane == k) own_inverse = inverse;
    if (lane > k) entry(k) = multiple;
#pragma unroll
    for (int j = k + 1; j < kWarpSize; ++j) {
      entry(j) += multiple * __shfl_sync(kAllLanes, entry(j), k);
    }
  }
  team.sync();
  if (lane < size) {
    a.store(row, 0, lane);
    inverse_pivots[lane] = own_inverse;
  }
  team.sync();
  return __all_sync(kAllLanes, std::isfinite(own_inverse) && own_inverse != 0);
}

/// Each lane keeps its unknown in a register, which saves every step a barrier.
template <class Real>
__device__ __forceinline__ void substitute_in_lanes(const WarpTeam& team,
                                                    const joint::SmallMatrix<Real> a,
                                                    const Real* inverse_pivots, Real* x) {
  const int size = a.columns;
  const int lane = min(team.rank(), size - 1);
  const Real inverse = inverse_pivots[lane];
  Real sum = x[lane];
#pragma unroll 4
  for (int k = 0; k + 1 < size; ++k) {
    const Real entry = a[k][lane];
    const Real known = __shfl_sync(kAllLanes, sum * inverse, k);
    sum -= lane > k ? entry * known : 0;
  }
  sum *= inverse;
#pragma unroll 4
  for (int k = size - 1; k > 0; --k) {
    const Real entry = a[k][lane];
    const Real known = __shfl_sync(kAllLanes, sum, k);
    sum += lane < k ? entry * known : 0;
  }
  team.sync();
  if (team.rank() < size) x[lane] = sum;
  team.sync();
}

}  // namespace stiction::kernels::cuda
