#pragma once

// A tile on its way from global memory, through shared memory, into a product. A block of four
// warps works on each together.

#include <array>
#include <type_traits>

#include "cuda/algebra/launches.hpp"
#include "cuda/warp.cuh"

namespace stiction::kernels::cuda {

inline constexpr int kTileWarps = 4;
inline constexpr int kTileThreads = kTileWarps * kWarpSize;
inline constexpr int kEntriesPerThread = kTileSize * kTileSize / kTileThreads;

#if __CUDA_ARCH__ >= 900
inline constexpr bool kHasDoubleMma = true;
#else
inline constexpr bool kHasDoubleMma = false;
#endif

template <class T>
struct alignas(16) SharedTile {
  __device__ T& operator()(int i, int j) { return columns[j][i]; }

  /// The padding spreads the operands of an mma over all banks.
  T columns[kTileSize][kTileSize + 4];
};

/// The same matrix with its rows and columns in reverse order. That makes Lᵀ lower triangular, and
/// back substitution a forward one.
template <class T>
__host__ __device__ Strided<T> reversed(const Strided<T>& m) {
  return {&m(m.rows - 1, m.columns - 1), m.rows, m.columns, -m.row_step, -m.column_step};
}

/// A thread's entries of a tile, chosen so that a warp's are neighbours in the matrix.
struct OwnEntries {
  template <class T>
  __device__ explicit OwnEntries(const Strided<T>& m) {
    const bool down = m.row_step == 1 || m.row_step == -1;
    const int warp = static_cast<int>(threadIdx.x / kWarpSize);
    row = down ? lane_index() : warp;
    column = down ? warp : lane_index();
    row_step = down ? 0 : kTileWarps;
    column_step = down ? kTileWarps : 0;
  }

  /// Calls `visit(slot, i, j)` for each.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
#pragma unroll
    for (int slot = 0; slot < kEntriesPerThread; ++slot) {
      visit(slot, row + slot * row_step, column + slot * column_step);
    }
  }

  int row;
  int column;
  int row_step;
  int column_step;
};

/// A tile of any matrix, in flight in registers. Past the matrix's edge it is zero.
template <class T>
class Fetched {
 public:
  __device__ explicit Fetched(const Strided<const T>& m) : m_(m), own_(m) {}

  __device__ __forceinline__ void fetch(int tile_row, int tile_column) {
    const int top = tile_row * kTileSize;
    const int left = tile_column * kTileSize;
    const T* first = &m_(top + own_.row, left + own_.column);
    const std::int64_t step = own_.row_step * m_.row_step + own_.column_step * m_.column_step;
    own_.for_each([&](int slot, int i, int j) {
      values_[slot] = 0;
      if (i < m_.rows - top && j < m_.columns - left) values_[slot] = first[slot * step];
    });
  }

  __device__ __forceinline__ void store(SharedTile<T>& tile) const {
    own_.for_each([&](int slot, int i, int j) { tile(i, j) = values_[slot]; });
  }

 protected:
  Strided<const T> m_;
  OwnEntries own_;
  std::array<T, kEntriesPerThread> values_;
};

/// The same with each column times its weight. Null `weights` stand for ones.
template <class T>
class FetchedWeighted : Fetched<T> {
 public:
  __device__ FetchedWeighted(const Strided<const T>& m, const T* weights)
      : Fetched<T>(m), weights_(weights) {}

  __device__ __forceinline__ void fetch(int tile_row, int tile_column) {
    Fetched<T>::fetch(tile_row, tile_column);
    const int j = tile_column * kTileSize + lane_index();
    weight_ = 1;
    if (weights_ != nullptr && j < this->m_.columns) weight_ = weights_[j];
  }

  __device__ __forceinline__ void store(SharedTile<T>& tile) const {
    this->own_.for_each([&](int slot, int i, int j) {
      tile(i, j) = this->values_[slot] * __shfl_sync(kAllLanes, weight_, j);
    });
  }

 private:
  const T* weights_;
  T weight_;
};

/// The same for a whole tile of L, 16 bytes at a time.
template <class T>
class FetchedWhole {
 public:
  __device__ FetchedWhole(const Strided<T>& l, int tile_row)
      : first_(l.data + tile_row * kTileSize + row() + column() * l.column_step),
        stride_(l.column_step) {}

  __device__ void fetch(int tile_column) {
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      const T* place = first_ + (tile_column * kTileSize + slot * kColumnsAtOnce) * stride_;
      values_[slot] = __ldcg(reinterpret_cast<const float4*>(place));
    }
  }

  __device__ void store(SharedTile<T>& tile) const {
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      reinterpret_cast<float4&>(tile(row(), column() + slot * kColumnsAtOnce)) = values_[slot];
    }
  }

 private:
  static constexpr int kPacked = sizeof(float4) / sizeof(T);
  static constexpr int kSlots = kEntriesPerThread / kPacked;
  static constexpr int kColumnsAtOnce = kTileSize / kSlots;

  __device__ static int row() { return static_cast<int>(threadIdx.x * kPacked % kTileSize); }
  __device__ static int column() { return static_cast<int>(threadIdx.x * kPacked / kTileSize); }

  const T* first_;
  std::int64_t stride_;
  std::array<float4, kSlots> values_;
};

/// A tile of sums. Each warp has a quarter, spread over its lanes as the result of an mma is.
template <class T>
class TileSums {
 public:
  /// Calls `visit(i, j, sum)` for this thread's entries.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) {
#pragma unroll
    for (int s = 0; s < kEntriesPerThread; ++s) visit(row(s), column(s), sums_[s]);
  }

  /// Stores `count` columns from `first` on.
  __device__ void store(SharedTile<T>& tile, int first, int count) {
    for_each([&](int i, int j, T sum) {
      if (j >= first && j < first + count) tile(i, j) = sum;
    });
  }

  __device__ void subtract(const TileSums& other) {
#pragma unroll
    for (int s = 0; s < kEntriesPerThread; ++s) sums_[s] -= other.sums_[s];
  }

  /// S ← S − A Bᵀ, over kDepth columns of A and B from `first` on.
  template <int kDepth = kTileSize>
  __device__ __forceinline__ void subtract_product(SharedTile<T>& a, SharedTile<T>& b,
                                                   int first = 0) {
    if constexpr (kHasDoubleMma && std::is_same_v<T, double>) {
#pragma unroll
      for (int k = 0; k < kDepth; k += 4) {
        subtract_on_tensor_cores(a, b, first + k + lane_index() % 4);
      }
    } else {
#pragma unroll 8
      for (int k = 0; k < kDepth; ++k) {
        for_each([&](int i, int j, T& sum) { sum -= a(i, first + k) * b(j, first + k); });
      }
    }
  }

 private:
  __device__ static int top() { return static_cast<int>(threadIdx.x / kWarpSize % 2 * 16); }
  __device__ static int left() { return static_cast<int>(threadIdx.x / kWarpSize / 2 * 16); }
  __device__ static int row(int s) { return top() + lane_index() / 4 + s / 2 % 2 * 8; }
  __device__ static int column(int s) { return left() + lane_index() % 4 * 2 + s % 2 + s / 4 * 8; }

  /// Four columns, of which this lane brings column k.
  __device__ __forceinline__ void subtract_on_tensor_cores(SharedTile<T>& a, SharedTile<T>& b,
                                                           int k) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      T* sums = &sums_[4 * half];
      asm volatile(
          "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
          "{%0, %1, %2, %3};"
          : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
          : "d"(a(row(0), k)), "d"(a(row(2), k)), "d"(-b(left() + 8 * half + lane_index() / 4, k)));
    }
  }

  std::array<T, kEntriesPerThread> sums_{};
};

}  // namespace stiction::kernels::cuda
