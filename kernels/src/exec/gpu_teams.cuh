#pragma once

// The teams of exec/team.hpp on a GPU.

#include <cooperative_groups.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "cuda/warp.cuh"
#include "exec/grid_partials.hpp"
#include "exec/team.hpp"

namespace stiction::kernels::cuda {

/// The value of the lane whose index differs in the bits of `offset`.
template <class Value>
__device__ Value shuffle_xor(Value value, int offset) {
  static_assert(sizeof(Value) % sizeof(int) == 0);
  int words[sizeof(Value) / sizeof(int)];
  std::memcpy(words, &value, sizeof(Value));
#pragma unroll
  for (int& word : words) word = __shfl_xor_sync(kAllLanes, word, offset);
  std::memcpy(&value, words, sizeof(Value));
  return value;
}

/// Bytes. A larger value is a rare one, and its merge is long.
inline constexpr std::size_t kLargestUnrolled = 32;

/// Merges the values of each `lanes` consecutive lanes, a power of two, for all of them.
template <class Value, class Op>
__device__ Value combine_lanes(Value value, int lanes, Op op) {
  if constexpr (sizeof(Value) > kLargestUnrolled) {
#pragma unroll 1
    for (int offset = lanes / 2; offset > 0; offset /= 2)
      value = op(value, shuffle_xor(value, offset));
  } else {
    for (int offset = lanes / 2; offset > 0; offset /= 2)
      value = op(value, shuffle_xor(value, offset));
  }
  return value;
}

/// Merges `count` values, at least one, for a whole warp.
template <class Value, class Op>
__device__ Value combine_array(const Value* values, int count, Op op) {
  const int lane = lane_index();
  Value value = values[min(lane, count - 1)];
  for (int at = lane + kWarpSize; at < count; at += kWarpSize) value = op(value, values[at]);
#pragma unroll(sizeof(Value) > kLargestUnrolled ? 1 : 5)
  for (int offset = 1; offset < kWarpSize; offset *= 2) {
    const Value other = shuffle_xor(value, offset);
    if ((lane & (2 * offset - 1)) == 0 && lane + offset < count) value = op(value, other);
  }
  return value;
}

struct AddArrays {
  template <class Array>
  __device__ Array operator()(Array a, const Array& b) const {
    for (std::size_t k = 0; k < a.size(); ++k) a[k] += b[k];
    return a;
  }
};

/// Consecutive lanes of a warp, a power of two in number.
///
/// Teams that share a warp move in step, since apart they would take turns. So all of them must
/// make the same calls, and a loop that holds a call runs for as long as anywhere() needs it.
class LaneTeam : public RankedTeam<LaneTeam> {
 public:
  __device__ explicit LaneTeam(int size = kWarpSize) : size_(size) {}

  [[nodiscard]] __device__ int rank() const { return lane_index() & (size_ - 1); }
  [[nodiscard]] __device__ int size() const { return size_; }
  __device__ void sync() const { __syncwarp(); }

  /// Whether this team's condition holds, or that of any which moves in step with it.
  [[nodiscard]] __device__ bool anywhere(bool holds) const { return __any_sync(kAllLanes, holds); }

  template <class Value, class Op = Merge>
  __device__ Value combine(Value value, Op op = {}) const {
    sync();
    return combine_lanes(value, size_, op);
  }

  /// Bit i is the vote of rank i.
  [[nodiscard]] __device__ unsigned ballot(bool vote) const {
    const unsigned members = kAllLanes >> (kWarpSize - size_);
    return __ballot_sync(kAllLanes, vote) >> (lane_index() - rank()) & members;
  }

 private:
  int size_;
};

/// A block of whole warps. One that is not `kFull` may have fewer threads, and its loops unroll
/// less.
template <int kMostThreads, bool kFull = true>
struct BlockTeam : RankedTeam<BlockTeam<kMostThreads, kFull>> {
  static __device__ int rank() { return static_cast<int>(threadIdx.x); }
  static __device__ int size() { return kFull ? kMostThreads : static_cast<int>(blockDim.x); }
  static __device__ void sync() { __syncthreads(); }

  template <class Value, class Op = Merge>
  static __device__ Value combine(Value value, Op op = {}) {
    return broadcast(combine_for_leader(value, op));
  }

  /// Only the leader gets the result. A barrier must come before the next call.
  template <class Value, class Op>
  static __device__ Value combine_for_leader(Value value, Op op) {
    __shared__ alignas(Value) std::byte storage[kMostThreads / kWarpSize * sizeof(Value)];
    auto* const of_warps = reinterpret_cast<Value*>(storage);
    value = combine_lanes(value, kWarpSize, op);
    if (lane_index() == 0) of_warps[rank() / kWarpSize] = value;
    sync();
    return warp_index() == 0 ? combine_array(of_warps, size() / kWarpSize, op) : value;
  }

  /// The leader's value. A barrier must have come since the last call.
  template <class Value>
  static __device__ Value broadcast(const Value& value) {
    __shared__ alignas(Value) std::byte storage[sizeof(Value)];
    if (rank() == 0) *reinterpret_cast<Value*>(storage) = value;
    sync();
    return *reinterpret_cast<Value*>(storage);
  }
};

/// The blocks of a cooperative launch. Unless they work `together`, each is a team by itself.
template <int kMostThreads>
class GridTeam : public RankedTeam<GridTeam<kMostThreads>> {
  using Block = BlockTeam<kMostThreads, /*kFull=*/false>;

 public:
  __device__ explicit GridTeam(GridPartials* partials) : partials_(partials) {}
  __device__ GridTeam(GridPartials* partials, bool together)
      : partials_(partials), block_(together ? blockIdx.x : 0), blocks_(together ? gridDim.x : 1) {}

  /// Consecutive warps are in different blocks, so that little work still uses every block.
  [[nodiscard]] __device__ int rank() const {
    return (Block::rank() / kWarpSize * blocks_ + block_) * kWarpSize + lane_index();
  }
  [[nodiscard]] __device__ int size() const { return blocks_ * Block::size(); }

  __device__ void sync() const {
    if (blocks_ == 1) return Block::sync();
    cooperative_groups::this_grid().sync();
  }

  template <class Value, class Op = Merge>
  __device__ Value combine(Value value, Op op = {}) const {
    value = Block::combine_for_leader(value, op);
    if (blocks_ > 1) {
      Value* const of_blocks = next_partials<Value>();
      if (Block::rank() == 0) of_blocks[block_] = value;
      sync();
      if (warp_index() == 0) value = combine_array(of_blocks, blocks_, op);
    }
    return Block::broadcast(value);
  }

  /// The same for many sums, which the warps deal out among them. Its blocks must work together.
  /// The totals lie in shared memory, and a barrier must follow their use before the next call.
  template <std::size_t kCount>
  __device__ const std::array<double, kCount>& combine_sums(
      const std::array<double, kCount>& terms) const {
    using Sums = std::array<double, kCount>;
    __shared__ Sums of_warps[kMostThreads / kWarpSize];
    const int warps = Block::size() / kWarpSize;
    const auto add_up = [&](const Sums* parts, int count, Sums& total) {
      for (int term = warp_index(); term < static_cast<int>(kCount); term += warps) {
        double own = 0;
        for (int at = lane_index(); at < count; at += kWarpSize) own += parts[at][term];
        own = warp_sum(own);
        if (lane_index() == 0) total[term] = own;
      }
    };
    Sums* const of_blocks = next_partials<Sums>();
    store_warp_sums(terms, of_warps[warp_index()].data());
    Block::sync();
    add_up(of_warps, warps, of_blocks[block_]);
    sync();
    add_up(of_blocks, blocks_, of_warps[0]);
    Block::sync();
    return of_warps[0];
  }

  /// A block takes consecutive segments, whose terms are much the same and stay in its cache. A
  /// segment gets as many lanes as the grid can spare, or the whole block if it would hold them up.
  template <class Value, class Length, class Part, class Take>
  [[nodiscard]] __device__ Value accumulate_sums(Segments segments, Length length, Part part,
                                                 Take take) const {
    const auto [count, mean, most_lanes] = segments;
    const int wanted = std::clamp(size() / max(count, 1), mean / kTermsPerLane, mean);
    const int shift = 31 - __clz(std::clamp(wanted, 1, most_lanes));
    const int lanes = 1 << shift;
    const int longest = max(kLongestWalk * lanes, count > blocks_ ? kLongestInMeans * mean : 0);
    const int each_block = (count + blocks_ - 1) / blocks_;
    const int begin = min(block_ * each_block, count);
    const int end = min(begin + each_block, count);
    using Sum = decltype(part(0, 0, 0));

    Value value{};
    int first_long = end;
    for (int index = begin + (Block::rank() >> shift); __any_sync(kAllLanes, index < end);
         index += Block::size() >> shift) {
      const int terms = index < end ? length(index) : -1;
      if (terms > longest) first_long = min(first_long, index);
      const bool ours = terms >= 0 && terms <= longest;
      const int lane = lane_index() & (lanes - 1);
      const Sum sum = combine_lanes(ours ? part(index, lane, lanes) : Sum{}, lanes, AddArrays{});
      if (ours && lane == 0) take(value, index, sum);
    }
    while (__syncthreads_or(first_long < end) != 0) {
      const int index = Block::combine(first_long, [](int a, int b) { return min(a, b); });
      const Sum sum =
          Block::combine_for_leader(part(index, Block::rank(), Block::size()), AddArrays{});
      if (Block::rank() == 0) take(value, index, sum);
      first_long = index + 1 + Block::rank();
      while (first_long < end && length(first_long) <= longest) first_long += Block::size();
      first_long = min(first_long, end);
    }
    return value;
  }

 private:
  static constexpr int kTermsPerLane = 3;
  // A lane that walks further than this holds up the grid, unless all the segments are so long.
  static constexpr int kLongestWalk = 24;
  static constexpr int kLongestInMeans = 4;

  // Two halves take turns, since a slow block may still be reading the last values.
  template <class Value>
  __device__ Value* next_partials() const {
    static_assert(2 * sizeof(Value) <= sizeof(GridPartials));
    half_ ^= 1;
    return reinterpret_cast<Value*>(reinterpret_cast<std::byte*>(partials_) +
                                    half_ * blocks_ * (sizeof(GridPartials) / 2));
  }

  GridPartials* partials_;
  int block_ = static_cast<int>(blockIdx.x);
  int blocks_ = static_cast<int>(gridDim.x);
  mutable int half_ = 0;
};

}  // namespace stiction::kernels::cuda
