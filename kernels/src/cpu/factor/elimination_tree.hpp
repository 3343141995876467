#pragma once

#include <vector>

#include "cpu/factor/block_graph.hpp"
#include "exec/interruption.hpp"

namespace stiction::kernels::cpu::factor {

/// The parent of a root.
inline constexpr int kNone = -1;

/// The nodes that have any rows, in postorder. Each array is indexed by place in that order.
struct EliminationTree {
  std::vector<int> nodes{};
  std::vector<int> parents{};
  /// The rows of the factor below each node's diagonal block.
  std::vector<int> heights{};

  [[nodiscard]] int size() const { return static_cast<int>(nodes.size()); }
};

/// It takes time and memory in proportion to the graph, and means nothing if the poller stops.
EliminationTree elimination_tree(const BlockGraph& graph, std::vector<int> order, Poller& poller);

}  // namespace stiction::kernels::cpu::factor
