#pragma once

// A warp and a block as the teams of math/assignment/team.hpp, and a choice across a grid.

#include <cstring>

#include "cuda/warp.cuh"
#include "stiction/kernels/assignment.hpp"

namespace stiction::kernels::cuda {

struct WarpTeam {
  static __device__ int rank() { return lane_index(); }
  static __device__ int size() { return kWarpSize; }
  static __device__ void sync() { __syncwarp(); }

  /// `combine` must not depend on the order of its two arguments.
  template <class Value, class Combine>
  static __device__ Value reduce(Value value, Combine combine) {
    static_assert(sizeof(Value) % sizeof(int) == 0);
    sync();
#pragma unroll
    for (int offset = kWarpSize / 2; offset > 0; offset /= 2) {
      int words[sizeof(Value) / sizeof(int)];
      std::memcpy(words, &value, sizeof(Value));
#pragma unroll
      for (int& word : words) word = __shfl_xor_sync(kAllLanes, word, offset);
      Value other;
      std::memcpy(&other, words, sizeof(Value));
      value = combine(value, other);
    }
    return value;
  }
};

template <int kThreads>
struct BlockTeam {
  static constexpr int kWarps = kThreads / kWarpSize;

  static __device__ int rank() { return static_cast<int>(threadIdx.x); }
  static __device__ int size() { return kThreads; }
  static __device__ void sync() { __syncthreads(); }

  template <class Value, class Combine>
  static __device__ Value reduce(Value value, Combine combine) {
    __shared__ alignas(Value) unsigned char storage[kWarps * sizeof(Value)];
    auto* const of_warps = reinterpret_cast<Value*>(storage);
    value = WarpTeam::reduce(value, combine);
    if (lane_index() == 0) of_warps[rank() / kWarpSize] = value;
    sync();
    value = of_warps[0];
#pragma unroll 1
    for (int warp = 1; warp < kWarps; ++warp) value = combine(value, of_warps[warp]);
    sync();
    return value;
  }
};

/// Of all indices that threads bring, the nearest ends in `place`, and of those the least.
template <class Distance>
__device__ void keep_nearest(int& place, int index, Distance distance) {
  const auto beats = [&](int rival) {
    return rival == kUnassigned || distance(index) < distance(rival) ||
           (!(distance(rival) < distance(index)) && index < rival);
  };
  for (int rival = kUnassigned; beats(rival);) {
    const int found = atomicCAS(&place, rival, index);
    if (found == rival) break;
    rival = found;
  }
}

}  // namespace stiction::kernels::cuda
