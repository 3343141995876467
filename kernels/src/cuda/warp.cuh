#pragma once

#include <array>

namespace stiction::kernels::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kAllLanes = ~0U;

__device__ __forceinline__ int lane_index() { return static_cast<int>(threadIdx.x % kWarpSize); }

/// Through a shuffle, so that the compiler knows that a branch on it does not diverge.
__device__ __forceinline__ int warp_index() {
  return __shfl_sync(kAllLanes, static_cast<int>(threadIdx.x / kWarpSize), 0);
}

/// A block's barrier that, unlike __syncthreads, its warps may reach from different code.
__device__ __forceinline__ void block_barrier() { asm volatile("barrier.sync 0;" ::: "memory"); }

/// The same shared object, at an address that stays in a register. The compiler would otherwise
/// derive it from a special register after each barrier, which is a stall of its own.
template <class T>
__device__ __forceinline__ T& pinned(T& shared) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&shared));
  return *static_cast<T*>(__cvta_shared_to_generic(__shfl_sync(kAllLanes, address, 0)));
}

/// The sum over all lanes, in a fixed order, for all lanes.
template <class T>
__device__ __forceinline__ T warp_sum(T value) {
#pragma unroll
  for (int offset = kWarpSize / 2; offset > 0; offset /= 2) {
    value += __shfl_xor_sync(kAllLanes, value, offset);
  }
  return value;
}

/// Writes the sum of values[i] over all lanes to sums[i]. In each round a lane
/// passes half of its values to its partner, so kCount sums take about kCount shuffles, not 5 each.
template <int kOffset = kWarpSize / 2, class T, std::size_t kCount>
__device__ __forceinline__ void store_warp_sums(const std::array<T, kCount>& values, T* sums,
                                                int count = kCount) {
  if constexpr (kOffset == 0) {
    if (count > 0) *sums = values[0];
  } else {
    constexpr int kHalf = (kCount + 1) / 2;
    const bool upper = (lane_index() & kOffset) != 0;
    std::array<T, kHalf> kept;
#pragma unroll
    for (int i = 0; i < kHalf; ++i) {
      const T low = values[i];
      const T high = i + kHalf < static_cast<int>(kCount) ? values[i + kHalf] : T(0);
      kept[i] = (upper ? high : low) + __shfl_xor_sync(kAllLanes, upper ? low : high, kOffset);
    }
    store_warp_sums<kOffset / 2>(kept, upper ? sums + kHalf : sums,
                                 upper ? count - kHalf : min(count, kHalf));
  }
}

}  // namespace stiction::kernels::cuda
