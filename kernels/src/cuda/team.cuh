#pragma once

// The threads that solve one problem together: some lanes of a warp, or a cooperative grid. Code
// written over either's members serves both.
//
// Teams that share a warp move in step, since apart they would take turns. So all of them must make
// the same calls, and a loop that holds a call runs for as long as anywhere() needs it.

#include <cooperative_groups.h>

#include <cub/block/block_reduce.cuh>
#include <cub/util_ptx.cuh>

#include "cuda/warp.cuh"
#include "math/certificate.hpp"

namespace stiction::kernels::cuda {

struct Combine {
  __device__ double operator()(double a, double b) const { return a + b; }
  __device__ int operator()(int a, int b) const { return a + b; }
  template <class Mergeable>
  __device__ Mergeable operator()(Mergeable a, const Mergeable& b) const {
    a.merge(b);
    return a;
  }
};

/// Consecutive lanes of a warp, a power of two in number.
class LaneTeam {
 public:
  __device__ explicit LaneTeam(int size) : size_(size) {}

  [[nodiscard]] __device__ int rank() const { return lane_index() & (size_ - 1); }
  [[nodiscard]] __device__ int size() const { return size_; }
  __device__ void sync() const { __syncwarp(); }

  /// Whether this team's condition holds, or that of any which moves in step with it.
  [[nodiscard]] __device__ bool anywhere(bool holds) const { return __any_sync(kAllLanes, holds); }

  /// Combines the team's values in a fixed order, for all its threads. It includes a sync.
  template <class Value>
  __device__ Value reduce(Value value) const {
    sync();
    for (int offset = size_ / 2; offset > 0; offset /= 2) {
      const int partner = lane_index() ^ offset;
      value = Combine{}(value, cub::ShuffleIndex<kWarpSize>(value, partner, kAllLanes));
    }
    return value;
  }

  /// Bit i is the vote of rank i.
  [[nodiscard]] __device__ unsigned ballot(bool vote) const {
    const unsigned members = kAllLanes >> (kWarpSize - size_);
    return __ballot_sync(kAllLanes, vote) >> (lane_index() - rank()) & members;
  }

 private:
  int size_;
};

/// A grid of at most kThreads blocks.
template <int kThreads>
class GridTeam {
 public:
  __device__ explicit GridTeam(math::Certificate* partials) : partials_(partials) {}

  /// Consecutive warps are in different blocks, so that little work still uses every block.
  [[nodiscard]] __device__ int rank() const {
    return static_cast<int>(threadIdx.x / kWarpSize * gridDim.x + blockIdx.x) * kWarpSize +
           lane_index();
  }

  [[nodiscard]] __device__ int size() const { return static_cast<int>(gridDim.x) * kThreads; }

  __device__ void sync() const {
    if (gridDim.x == 1) return __syncthreads();
    cooperative_groups::this_grid().sync();
  }

  [[nodiscard]] __device__ bool anywhere(bool holds) const { return holds; }

  /// As LaneTeam::reduce.
  template <class Value>
  __device__ Value reduce(Value value) {
    static_assert(sizeof(Value) <= sizeof(math::Certificate));
    using Reduce = cub::BlockReduce<Value, kThreads>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ cub::Uninitialized<Value> total;
    // Two rows in turn, since a slow block may still be reading the last reduction's.
    row_ ^= 1;
    auto* partials = reinterpret_cast<Value*>(partials_ + row_ * gridDim.x);

    value = Reduce(storage).Reduce(value, Combine{});
    if (threadIdx.x == 0) partials[blockIdx.x] = value;
    sync();
    value = threadIdx.x < gridDim.x ? partials[threadIdx.x] : Value{};
    value = Reduce(storage).Reduce(value, Combine{});
    if (threadIdx.x == 0) total.Alias() = value;
    __syncthreads();
    return total.Alias();
  }

 private:
  math::Certificate* partials_;
  int row_ = 0;
};

/// Deals out the indices below `count`.
template <class Team, class Work>
__device__ __forceinline__ void deal(const Team& team, int count, Work work) {
  for (int index = team.rank(); index < count; index += team.size()) work(index);
}

}  // namespace stiction::kernels::cuda
