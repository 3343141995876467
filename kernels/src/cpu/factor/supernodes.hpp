#pragma once

#include <vector>

#include "cpu/factor/elimination_tree.hpp"

namespace stiction::kernels::cpu::factor {

/// Nodes that are eliminated together, and stored as if they had the same rows below.
struct Supernode {
  int width = 0;
  int height = 0;
  int parent = kNone;
  /// Its nodes end here in the order of elimination.
  int end = 0;
};

struct Supernodes {
  /// The graph's nodes that have any rows, in their order of elimination.
  std::vector<int> order{};
  /// In postorder.
  std::vector<Supernode> list{};
  /// The sum of their costs.
  double cost = 0;
};

/// Of one triangle of so many columns, with so many rows below them, and of their updates.
double multiplications_of(double width, double height);

/// The time that those take, with their overheads, as a number of multiplications.
double factoring_cost(int width, int height);

using CostOfSupernode = double (*)(int width, int height);

/// Groups the nodes of an order of elimination wherever that lowers the sum of this cost. It
/// returns none if the poller stops.
Supernodes supernodes_in_order(const BlockGraph& graph, std::vector<int> order,
                               CostOfSupernode cost_of, Poller& poller);

/// Orders the graph, and groups its nodes. It returns none if the poller stops.
Supernodes find_supernodes(const BlockGraph& graph, Poller& poller);

}  // namespace stiction::kernels::cpu::factor
