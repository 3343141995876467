#pragma once

// Kernels whose blocks need nothing from each other. They serve small matrices, and all sizes where
// cuBLAS is not installed.

#include "cuda/algebra/elimination.cuh"

namespace stiction::kernels::cuda {

/// S ← S − Σ Aᵢₖ Bⱼₖᵀ over the tiles k from `begin` up to `end`.
template <class T, class Left>
__device__ __forceinline__ void subtract_products(TileSums<T>& sums, SharedTile<T> (&tiles)[2],
                                                  Left left, int i, Fetched<T> right, int j,
                                                  int begin, int end) {
  for (int k = begin - 1; k < end; ++k) {
    if (k >= begin) {
      left.store(tiles[0]);
      right.store(tiles[1]);
      __syncthreads();
    }
    if (k + 1 < end) {
      left.fetch(i, k + 1);
      right.fetch(j, k + 1);
    }
    if (k >= begin) sums.subtract_product(tiles[0], tiles[1]);
    __syncthreads();
  }
}

/// X ← X L⁻ᵀ, with a block for each row of tiles.
template <class T>
__global__ void __launch_bounds__(kTileThreads) divide_rows(Strided<T> x, Strided<const T> l) {
  __shared__ SharedTile<T> tiles[2];
  auto& [own, diagonal] = tiles;
  const int row = static_cast<int>(blockIdx.x);
  for (int column = 0; column < tiles_for(l.rows); ++column) {
    const Strided<T> rest = x.block(row * kTileSize, column * kTileSize, x.rows - row * kTileSize,
                                    x.columns - column * kTileSize);
    TileSums<T> sums;
    sums.for_each([&](int i, int j, T& sum) {
      if (i < rest.rows && j < rest.columns) sum = rest(i, j);
    });
    Fetched<T> fetched(l);
    fetched.fetch(column, column);
    subtract_products(sums, tiles, Fetched<T>(x.read_only()), row, Fetched<T>(l), column, 0,
                      column);
    fetched.store(diagonal);
    __syncthreads();
    if (threadIdx.x < kTileSize) {
      diagonal(lane_index(), lane_index()) = 1 / diagonal(lane_index(), lane_index());
    }
    for (int first = 0; first < kTileSize; first += kPhaseColumns) {
      sums.store(own, first, kPhaseColumns);
      __syncthreads();
      if (warp_index() == 0) {
        const auto values = eliminate_phase<Diagonal::factored>(diagonal, own, first);
#pragma unroll
        for (int c = 0; c < kPhaseColumns; ++c) {
          own(lane_index(), first + c) = values[c];
          if (lane_index() < rest.rows && first + c < rest.columns) {
            rest(lane_index(), first + c) = values[c];
          }
        }
      }
      __syncthreads();
      sums.template subtract_product<kPhaseColumns>(own, diagonal, first);
    }
    __syncthreads();
  }
}

/// A block for each tile of each piece of A W Aᵀ. Those above the diagonal do nothing.
template <class T>
__global__ void __launch_bounds__(kTileThreads)
    multiply_pieces(Strided<const T> a, const T* weights, T* out, int pieces) {
  __shared__ SharedTile<T> tiles[2];
  const int n = a.rows;
  const int side = tiles_for(n);
  const int row = static_cast<int>(blockIdx.x % side);
  const int column = static_cast<int>(blockIdx.x / side % side);
  const std::int64_t piece = blockIdx.x / side / side;
  if (row < column) return;
  const auto cut = [&](std::int64_t at) {
    return static_cast<int>(tiles_for(a.columns) * at / pieces);
  };
  TileSums<T> sums;
  subtract_products(sums, tiles, FetchedWeighted<T>(a, weights), row, Fetched<T>(a), column,
                    cut(piece), cut(piece + 1));
  sums.for_each([&](int i, int j, T sum) {
    i += row * kTileSize;
    j += column * kTileSize;
    if (i < n && j <= i) out[(piece * n + j) * n + i] = 0 - sum;
  });
}

/// Adds the later pieces to the first, with a warp for each entry.
template <class T>
__global__ void add_pieces(T* sums, int n, int pieces) {
  const int entry = static_cast<int>(blockIdx.x * kTileWarps + threadIdx.x / kWarpSize);
  if (entry >= n * n || entry % n < entry / n) return;
  T sum = 0;
  for (int piece = lane_index(); piece < pieces; piece += kWarpSize) {
    sum += sums[piece * n * n + entry];
  }
  sum = warp_sum(sum);
  if (lane_index() == 0) sums[entry] = sum;
}

/// A block for each tile, which passes through shared memory in case the layouts differ.
template <class T>
__global__ void __launch_bounds__(kTileThreads)
    copy_tiles(Strided<const T> from, Strided<T> to, Part part, const T* weights) {
  __shared__ T tile[kTileSize][kTileSize + 1];
  const int top = static_cast<int>(blockIdx.x % tiles_for(to.rows)) * kTileSize;
  const int left = static_cast<int>(blockIdx.x / tiles_for(to.rows)) * kTileSize;
  if (top < left && part == Part::lower_mirrored) return;
  const auto inside = [&](int i, int j) { return top + i < to.rows && left + j < to.columns; };
  const auto copied = [&](int i, int j) {
    return inside(i, j) && (part == Part::whole || top + i >= left + j);
  };
  OwnEntries(from).for_each([&](int /*slot*/, int i, int j) {
    tile[j][i] = copied(i, j) ? from(top + i, left + j) : T(0);
  });
  __syncthreads();
  const auto write = [&](const Strided<T>& out) {
    OwnEntries(out).for_each([&](int /*slot*/, int i, int j) {
      if (part == Part::lower_zeroed ? inside(i, j) : copied(i, j)) {
        out(top + i, left + j) = weights != nullptr ? weights[left + j] * tile[j][i] : tile[j][i];
      }
    });
  };
  write(to);
  if (part == Part::lower_mirrored) write(to.transposed());
}

}  // namespace stiction::kernels::cuda
