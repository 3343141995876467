// The tree is found after Liu (1986), and the heights after Gilbert, Ng and Peyton (1994).

#include "cpu/factor/elimination_tree.hpp"

#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

namespace stiction::kernels::cpu::factor {
namespace {

void find_parents(const BlockGraph& graph, std::span<const int> places, EliminationTree& tree,
                  Poller& poller) {
  tree.parents.assign(tree.size(), kNone);
  std::vector<int> ancestors(tree.size(), kNone);
  for (int i = 0; i < tree.size() && !poller.stops_after(graph.degree(tree.nodes[i])); ++i) {
    for (const int neighbour : graph.neighbours_of(tree.nodes[i])) {
      for (int j = places[neighbour]; j != kNone && j < i;) {
        if (ancestors[j] == kNone) tree.parents[j] = i;
        j = std::exchange(ancestors[j], i);
      }
    }
  }
}

/// Renumbers the tree so that each subtree is a range that ends with its root.
void put_in_postorder(EliminationTree& tree) {
  std::vector<int> sizes(tree.size(), 1);
  for (int i = 0; i < tree.size(); ++i) {
    if (tree.parents[i] != kNone) sizes[tree.parents[i]] += sizes[i];
  }
  EliminationTree sorted{std::vector<int>(tree.size()), std::vector<int>(tree.size())};
  std::vector<int> places(tree.size());
  // Once a node has its place, its size gives way to the end of the room left for its children.
  std::vector<int>& ends = sizes;
  int end_of_roots = tree.size();
  for (int i = tree.size() - 1; i >= 0; --i) {
    const int parent = tree.parents[i];
    int& end = parent == kNone ? end_of_roots : ends[parent];
    places[i] = end - 1;
    end -= std::exchange(sizes[i], places[i]);
    sorted.nodes[places[i]] = tree.nodes[i];
    sorted.parents[places[i]] = parent == kNone ? kNone : places[parent];
  }
  tree = std::move(sorted);
}

// Row i of the factor covers the paths from its entries in A up to i. Add its width at each entry,
// and take it off where the paths of two successive entries meet, and at i. The sum over a subtree
// is then that width if the subtree's root is on those paths and below i, and otherwise 0.
void find_heights(const BlockGraph& graph, std::span<const int> places, EliminationTree& tree,
                  Poller& poller) {
  std::vector<std::int64_t> sums(tree.size());
  std::vector<int> last_entries(tree.size(), kNone);
  std::vector<int> ancestors(tree.size());
  std::iota(ancestors.begin(), ancestors.end(), 0);
  const auto first_unfinished_ancestor = [&](int j) {
    while (ancestors[j] != j) j = ancestors[j] = ancestors[ancestors[j]];
    return j;
  };
  tree.heights.resize(tree.size());
  for (int j = 0; j < tree.size() && !poller.stops_after(graph.degree(tree.nodes[j])); ++j) {
    for (const int neighbour : graph.neighbours_of(tree.nodes[j])) {
      const int i = places[neighbour];
      if (i <= j) continue;
      const int last = std::exchange(last_entries[i], j);
      sums[j] += graph.widths[neighbour];
      sums[last == kNone ? i : first_unfinished_ancestor(last)] -= graph.widths[neighbour];
    }
    tree.heights[j] = static_cast<int>(sums[j]);
    if (const int parent = tree.parents[j]; parent != kNone) {
      ancestors[j] = parent;
      sums[parent] += sums[j];
    }
  }
}

}  // namespace

EliminationTree elimination_tree(const BlockGraph& graph, std::vector<int> order, Poller& poller) {
  std::erase_if(order, [&](int node) { return graph.widths[node] == 0; });
  EliminationTree tree{std::move(order)};
  std::vector<int> places(graph.nodes(), kNone);
  const auto find_places = [&] {
    for (int i = 0; i < tree.size(); ++i) places[tree.nodes[i]] = i;
  };
  find_places();
  find_parents(graph, places, tree, poller);
  if (poller.has_stopped()) return {};
  put_in_postorder(tree);
  find_places();
  find_heights(graph, places, tree, poller);
  return tree;
}

}  // namespace stiction::kernels::cpu::factor
