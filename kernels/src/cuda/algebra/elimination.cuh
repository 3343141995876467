#pragma once

// The last step of a tile: X ← X L⁻ᵀ for the diagonal tile L of its column.
//
// It goes eight columns at a time. Each lane takes one row of X, and a copy of the whole diagonal
// block of L, so the chain from one pivot to the next never leaves its registers.

#include <array>

#include "cuda/algebra/tile.cuh"

namespace stiction::kernels::cuda {

/// 1/√x to within an ulp or two, without the branch that the library's has. Unless x is a positive
/// normal number, it is not finite.
__device__ __forceinline__ double reciprocal_root(double x) {
  double r;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
  // With e = 1 − x r², 1/√x = r (1 − e)^−½ = r (1 + e/2 + 3e²/8 + …).
  const double e = fma(-x * r, r, 1.0);
  return fma(r * e, fma(e, 0.375, 0.5), r);
}

__device__ __forceinline__ float reciprocal_root(float x) {
  float r;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
  return fmaf(0.5F * r, fmaf(-x * r, r, 1.0F), r);
}

inline constexpr int kPhaseColumns = 8;

/// What a diagonal tile holds: H, which is factored on the way, or L with reciprocals on its
/// diagonal.
enum class Diagonal : std::uint8_t { unfactored, factored };

/// This lane's row of X L⁻ᵀ in the columns from `first`, which have had the update of all earlier
/// ones. After a bad pivot, no later one is finite.
template <Diagonal kHolds, class T>
__device__ __forceinline__ std::array<T, kPhaseColumns> eliminate_phase(SharedTile<T>& diagonal,
                                                                        SharedTile<T>& x,
                                                                        int first) {
  std::array<std::array<T, kPhaseColumns>, kPhaseColumns> l;
  std::array<T, kPhaseColumns> row;
#pragma unroll
  for (int j = 0; j < kPhaseColumns; ++j) {
    row[j] = x(lane_index(), first + j);
#pragma unroll
    for (int i = j; i < kPhaseColumns; ++i) l[i][j] = diagonal(first + i, first + j);
  }
#pragma unroll
  for (int j = 0; j < kPhaseColumns; ++j) {
    const T scale = kHolds == Diagonal::unfactored ? reciprocal_root(l[j][j]) : l[j][j];
    row[j] *= scale;
#pragma unroll
    for (int i = j + 1; i < kPhaseColumns; ++i) {
      if constexpr (kHolds == Diagonal::unfactored) {
        l[i][j] *= scale;
#pragma unroll
        for (int k = j + 1; k <= i; ++k) l[i][k] -= l[i][j] * l[k][j];
      }
      row[i] -= row[j] * l[i][j];
    }
  }
  return row;
}

}  // namespace stiction::kernels::cuda
