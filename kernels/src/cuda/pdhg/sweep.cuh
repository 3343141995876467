#pragma once

// A product with A or Aᵀ, fused with what is done with each element of it. A warp takes a slice.

#include <bit>

#include "cuda/pdhg/exchange.cuh"

namespace stiction::kernels::cuda {

/// This lane's part of its line's product, or of the sum of its terms' magnitudes.
template <class Exchange, class T>
__device__ __forceinline__ T lane_product(const PdhgSide<T>& side, const LineSlice& slice,
                                          const T* source, bool magnitudes) {
  const std::size_t first = std::size_t{kWarpSize} * slice.first_tier + lane_index();
  const int* index = side.indices + first;
  const T* value = side.values + first;
  T sum = 0;
  for (int left = slice.depth; left > 0; left -= kLoadsInFlight) {
    std::array<int, kLoadsInFlight> indices;
    std::array<T, kLoadsInFlight> values;
    std::array<T, kLoadsInFlight> gathered;
#pragma unroll
    for (int n = 0; n < kLoadsInFlight; ++n) {
      indices[n] = n < left ? Exchange::load(index + n * kWarpSize) : 0;
      values[n] = n < left ? Exchange::load(value + n * kWarpSize) : 0;
    }
#pragma unroll
    for (int n = 0; n < kLoadsInFlight; ++n) gathered[n] = n < left ? source[indices[n]] : 0;
#pragma unroll
    for (int n = 0; n < kLoadsInFlight; ++n) {
      sum += magnitudes ? std::abs(values[n]) * std::abs(gathered[n]) : values[n] * gathered[n];
    }
    index += kLoadsInFlight * kWarpSize;
    value += kLoadsInFlight * kWarpSize;
  }
  return sum;
}

/// This lane's part of the sum of a line's earlier pieces. They are earlier slices, and all warps
/// are resident and take their slices in order, so the earliest that is not done can always run.
template <class T>
__device__ __forceinline__ T collect(PdhgSlot<T>* pieces, int count, std::uint32_t turn,
                                     int& expired) {
  T sum = 0;
  for (int k = lane_index(); k < count; k += kWarpSize) {
    SharedTimeout timeout(expired);
    Versioned<T> piece = pieces[k].read(turn);
    while (!piece.current && !timeout.over()) piece = pieces[k].read(turn);
    sum += piece.value;
  }
  __syncwarp();
  return sum;
}

/// The line that this lane finishes, or -1.
__device__ __forceinline__ int led_line(const LineSlice& slice) {
  const int k = lane_index() >> slice.lane_bits;
  return k << slice.lane_bits == lane_index() && k < slice.lines ? slice.first_line + k : -1;
}

/// Calls `finish(line, load(line), product)` for each line. `receive()` waits for the vector to
/// multiply, and returns it; what does not depend on that is loaded before the wait.
template <class Exchange, class T, class Receive, class Load, class Finish>
__device__ __forceinline__ void sweep(const PdhgSide<T>& side, bool magnitudes, std::uint32_t turn,
                                      int& expired, Receive receive, Load load, Finish finish) {
  const SliceShare share = Exchange::share(side);
  const auto slice_at = [&](int index) {
    const auto* words = reinterpret_cast<const int4*>(side.slices);
    return index < share.end ? std::bit_cast<LineSlice>(__ldg(words + index)) : LineSlice{};
  };
  LineSlice slice = slice_at(share.first);
  int line = led_line(slice);
  decltype(load(0)) loaded{};
  if (line >= 0) loaded = load(line);
  const T* source = receive();

  for (int index = share.first; index < share.end; index += share.stride) {
    const LineSlice next = slice_at(index + share.stride);
    T sum = lane_product<Exchange>(side, slice, source, magnitudes);
    if (slice.pieces > 0) {
      sum += collect(side.pieces + index - slice.pieces, slice.pieces, turn, expired);
    }
    for (int offset = 1; offset < 1 << slice.lane_bits; offset *= 2) {
      sum += __shfl_xor_sync(kAllLanes, sum, offset);
    }
    if (line >= 0) finish(line, loaded, sum);
    if (slice.lines == 0 && lane_index() == 0) side.pieces[index].post(sum, turn);

    slice = next;
    line = led_line(slice);
    if (line >= 0) loaded = load(line);
  }
}

}  // namespace stiction::kernels::cuda
