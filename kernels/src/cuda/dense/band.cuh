#pragma once

// A block works on one band of rows at a time. Its worker warps multiply the band's square tiles
// (tile.cuh), and its one chain warp then walks down the diagonal tile (chain.cuh).

#include <array>
#include <type_traits>

#include "cuda/launch.cuh"
#include "cuda/warp.cuh"
#include "math/dense_laws.hpp"

namespace stiction::kernels::cuda {

// A team of workers holds one tile in its registers, and there are two so that one tile loads while
// the other is used. One warp cannot do both: it would wait for all its loads on one scoreboard.
// Fifteen warps leave each thread 128 registers.
inline constexpr int kTeams = 2;
inline constexpr int kWorkers = 7;  // in a team
inline constexpr int kChainWarp = kTeams * kWorkers;
inline constexpr int kBandThreads = (kChainWarp + 1) * kWarpSize;

template <class L>
struct Band {
  using T = typename L::Scalar;

  /// A lane of the chain warp owns a group of consecutive rows: a contact, or 16 bytes' worth.
  static constexpr int kGroup = L::kRows > 1 ? L::kRows : 16 / sizeof(T);
  static constexpr int kRows = kGroup * kWarpSize;
  /// A worker's share of a tile's lines, which are its columns or rows as they lie in memory.
  /// It is even, so that their impulses load as vectors.
  static constexpr int kLines = 2 * ceil_div(kRows, 2 * kWorkers);

  struct alignas(L::kRows > 1 ? sizeof(T) : 16) Group : std::array<T, kGroup> {};

  /// A value for each row. The last worker's lines run past the band, and meet zeros there.
  struct alignas(16) Values : std::array<T, kLines * kWorkers> {
    __device__ Group& group(int lane) { return reinterpret_cast<Group*>(this->data())[lane]; }
    __device__ void clear_padding(int lane) {
      if (kRows + lane < kLines * kWorkers) (*this)[kRows + lane] = 0;
    }
  };

  /// An empty problem has one band, all padding, since every launch has at least one block.
  static int count(int rows) { return rows > 0 ? ceil_div(rows, kRows) : 1; }
};

/// Calls `visit` with a value of the problem's law type, and its layout as a constant.
template <class T, class Visitor>
void with_law_and_layout(const DenseProblem<T>& problem, Visitor visit) {
  math::with_law(problem, [&](auto law) {
    if (problem.layout == Layout::row_major) {
      visit(law, std::integral_constant<Layout, Layout::row_major>{});
    } else {
      visit(law, std::integral_constant<Layout, Layout::column_major>{});
    }
  });
}

}  // namespace stiction::kernels::cuda
