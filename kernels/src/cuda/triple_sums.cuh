#pragma once

// Sums of three values from each thread, in a fixed order.

#include <array>

#include "cuda/warp.cuh"

namespace stiction::kernels::cuda {

/// Over each `lanes` consecutive lanes, a power of two, and for all of them.
template <class Sum>
__device__ std::array<Sum, 3> sum_lanes(std::array<Sum, 3> sums, int lanes) {
  for (int offset = lanes / 2; offset > 0; offset /= 2) {
    for (Sum& sum : sums) sum += __shfl_xor_sync(kAllLanes, sum, offset);
  }
  return sums;
}

/// Over the thread block, and for its first warp.
template <int kThreads, class Sum>
__device__ std::array<Sum, 3> sum_block(std::array<Sum, 3> sums) {
  constexpr int kWarps = kThreads / kWarpSize;
  __shared__ std::array<Sum, 3> partials[kWarps];
  sums = sum_lanes(sums, kWarpSize);
  if (lane_index() == 0) partials[threadIdx.x / kWarpSize] = sums;
  __syncthreads();
  if (threadIdx.x < kWarpSize) sums = sum_lanes(partials[threadIdx.x % kWarps], kWarps);
  __syncthreads();
  return sums;
}

}  // namespace stiction::kernels::cuda
