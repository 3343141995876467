#pragma once

#include <span>

namespace stiction::kernels::cpu {

/// The pattern of a square matrix of dense blocks. It is symmetric, and has every diagonal block.
struct BlockGraph {
  /// The rows, and so the columns, of each node.
  std::span<const int> widths{};
  /// Node i has the blocks from starts[i] up to starts[i + 1].
  std::span<const int> starts{};
  /// The column of each block. They ascend within a node.
  std::span<const int> neighbours{};

  [[nodiscard]] int nodes() const { return static_cast<int>(widths.size()); }
  [[nodiscard]] int blocks() const { return widths.empty() ? 0 : starts[widths.size()]; }
  [[nodiscard]] int degree(int node) const { return starts[node + 1] - starts[node]; }
  [[nodiscard]] std::span<const int> neighbours_of(int node) const {
    return neighbours.subspan(starts[node], degree(node));
  }
};

}  // namespace stiction::kernels::cpu
