// The supernodes are relaxed, after Ashcraft and Grimes (1989).

#include "cpu/factor/supernodes.hpp"

#include <algorithm>
#include <utility>

#include "cpu/factor/ordering.hpp"
#include "cpu/factor/panel.hpp"

namespace stiction::kernels::cpu::factor {
namespace {

// Overheads, in the multiplications that the vector kernels would do in the same time.
constexpr double kCostPerPanel = 1500;
// It is cleared, packed, divided by the diagonal block, and read by each solve.
constexpr double kCostPerStoredEntry = 40;
// It is loaded from the target and stored there.
constexpr double kCostPerUpdatedEntry = 5;

// For each block of the graph. Half of one such LU pays for a nested dissection.
constexpr double kCostWorthDissecting = 20'000;

}  // namespace

// Σ (height + k)² / 2 over k up to the width.
double multiplications_of(double width, double height) {
  return width * (height * height + width * height + width * width / 3) / 2;
}

double factoring_cost(int width, int height) {
  const double rows = height;
  // The stored entries are a trapezium, the padding, and the rest of the diagonal blocks.
  const double stored = width * (rows + width / 2.0) + (stride_of(width) - width) * rows +
                        width * std::min(width, kWidestPanel / 2) / 2.0;
  return multiplications_of(width, rows) + kCostPerPanel + kCostPerStoredEntry * stored +
         kCostPerUpdatedEntry * rows * rows / 2;
}

namespace {

/// Merges each node into its parent wherever the zeros cost less than the overheads that it saves.
Supernodes amalgamate(const BlockGraph& graph, const EliminationTree& tree,
                      CostOfSupernode cost_of) {
  // Each node heads a supernode until it joins that of its parent.
  struct Head {
    int width = 0;
    int nodes = 1;
    bool has_joined = false;
    int supernode = 0;
  };
  std::vector<Head> heads(tree.size());
  for (int i = 0; i < tree.size(); ++i) heads[i].width = graph.widths[tree.nodes[i]];
  Supernodes supernodes{.order = std::vector<int>(tree.size())};
  supernodes.list.reserve(tree.size());
  int end = 0;
  for (int i = 0; i < tree.size(); ++i) {
    Head& head = heads[i];
    const int parent = tree.parents[i];
    const double cost = cost_of(head.width, tree.heights[i]);
    if (parent != kNone) {
      Head& above = heads[parent];
      const int height = tree.heights[parent];
      // Padding alone must not break up a run of columns that have the same rows.
      head.has_joined =
          tree.heights[i] == above.width + height ||
          cost_of(head.width + above.width, height) <= cost + cost_of(above.width, height);
      if (head.has_joined) {
        above.width += head.width;
        above.nodes += head.nodes;
        continue;
      }
    }
    head.supernode = static_cast<int>(supernodes.list.size());
    end += head.nodes;
    supernodes.list.push_back({.width = head.width, .height = tree.heights[i], .end = end});
    supernodes.cost += cost;
  }

  std::vector<int> placed(supernodes.list.size());
  for (int i = tree.size() - 1; i >= 0; --i) {
    Head& head = heads[i];
    const int above = tree.parents[i] == kNone ? kNone : heads[tree.parents[i]].supernode;
    if (head.has_joined) {
      head.supernode = above;
    } else {
      supernodes.list[head.supernode].parent = above;
    }
    supernodes.order[supernodes.list[head.supernode].end - ++placed[head.supernode]] =
        tree.nodes[i];
  }
  return supernodes;
}

}  // namespace

Supernodes supernodes_in_order(const BlockGraph& graph, std::vector<int> order,
                               CostOfSupernode cost_of, Poller& poller) {
  const EliminationTree tree = elimination_tree(graph, std::move(order), poller);
  return poller.has_stopped() ? Supernodes{} : amalgamate(graph, tree, cost_of);
}

Supernodes find_supernodes(const BlockGraph& graph, Poller& poller) {
  std::vector<int> order = minimum_degree_order(graph, poller);
  if (poller.has_stopped()) return {};
  Supernodes best = supernodes_in_order(graph, std::move(order), factoring_cost, poller);
  if (best.cost < kCostWorthDissecting * graph.blocks()) return best;
  std::optional<std::vector<int>> dissected = nested_dissection_order(graph, poller);
  if (poller.has_stopped()) return {};
  if (!dissected) return best;
  Supernodes other = supernodes_in_order(graph, std::move(*dissected), factoring_cost, poller);
  return other.cost < best.cost ? std::move(other) : std::move(best);
}

}  // namespace stiction::kernels::cpu::factor
