#pragma once

// How the factors are stored.
//
// A = L D U, where L and U have unit diagonals. A panel is a run of columns that share their rows
// below the diagonal. It has two arrays of the same shape, each stored row by row:
//
//                        lower          upper
//     diagonal block     L₁₁ and U₁₁    their transposes
//     rows below         L₂₁ D          U₁₂ᵀ D
//
// For a symmetric matrix they are one array. Vectors run along the rows, so an update reaches any
// row of its target through one address, and needs no scatter.

#include <algorithm>
#include <cstdint>

#include "cpu/range.hpp"

namespace stiction::kernels::cpu::factor {

/// The widest vector. The rows of a panel are padded with zeros to a multiple of it.
inline constexpr int kRowGrain = 8;
/// A panel up to this wide has no padding, and scalar code.
inline constexpr int kWidestNarrow = 2;
inline constexpr int kWidestPanel = 96;
/// The rows that are in registers at once. Bodies and contacts leave no remainder but a half.
inline constexpr int kTileRows = 6;

template <class Integer>
constexpr Integer round_to_grain(Integer count) {
  return (count + kRowGrain - 1) / kRowGrain * kRowGrain;
}

constexpr int stride_of(int width) {
  return width <= kWidestNarrow ? width : round_to_grain(width);
}

/// Rows and columns are named by position: their place in the order of elimination, with gaps for
/// the padding.
struct Panel {
  int first = 0;  ///< The position of its first column.
  int width = 0;
  int stride = 0;
  int height = 0;           ///< Its rows below the diagonal block.
  std::int64_t values = 0;  ///< Where it begins in either array.
  std::int64_t rows = 0;    ///< Where the positions of its rows below are listed.
  int first_block = 0;      ///< The blocks of A that reach into its columns.
  int last_block = 0;

  [[nodiscard]] bool is_narrow() const { return width <= kWidestNarrow; }
  [[nodiscard]] std::int64_t size() const { return std::int64_t{width + height} * stride; }
  /// Where one of its rows below begins in either array.
  [[nodiscard]] std::int64_t below(int row) const {
    return values + std::int64_t{width + row} * stride;
  }
};

/// Threads may share the rows of a tall panel. The first part also has the diagonal block.
struct Part {
  static constexpr int kLeastRows = 96;
  static constexpr int kMost = 4;

  int index = 0;
  int count = 1;

  /// How many parts a panel is worth.
  static int most_of(const Panel& panel) {
    return panel.is_narrow() ? 1 : std::clamp((panel.width + panel.height) / kLeastRows, 1, kMost);
  }

  /// Its share of the rows below.
  [[nodiscard]] Range rows_of(const Panel& panel) const {
    if (count == 1) return {0, panel.height};
    return Range{-panel.width, panel.height}
        .part(index, count, kTileRows)
        .within({0, panel.height});
  }
};

/// The `count` rows of an earlier panel, from its row `first` below, that are columns of a later
/// one.
struct Update {
  int source;
  int first;
  int count;
};

/// A block of A on or below the diagonal, with its mirror image.
struct Block {
  std::int64_t values = 0;
  std::int64_t mirror = 0;
  int row = 0;
  int rows = 0;
  int column = 0;
  int columns = 0;
};

}  // namespace stiction::kernels::cpu::factor
