#pragma once

#include <cstdint>
#include <vector>

#include "cpu/factor/panel.hpp"
#include "cpu/factor/supernodes.hpp"

namespace stiction::kernels::cpu::factor {

/// Where everything goes, and in which sequence it is done. None of it depends on the number of
/// threads, and it takes memory in proportion to the graph and its rows.
struct Plan {
  Plan() = default;
  Plan(const BlockGraph& graph, Supernodes ordered);

  [[nodiscard]] int positions() const { return static_cast<int>(panel_at.size()); }
  [[nodiscard]] int tasks() const { return static_cast<int>(task_starts.size()) - 1; }

  Supernodes supernodes{};
  /// Where each supernode's list of rows begins, and the last one's ends. A list holds the rows
  /// below the supernode's first panel.
  std::vector<std::int64_t> row_starts{};

  /// In the sequence of work, in which each follows all those that update it.
  std::vector<Panel> panels{};
  /// A task is a run of panels for one thread.
  std::vector<int> task_starts{};
  /// The first so many are whole subtrees.
  int subtree_tasks = 0;

  /// The position of each node's first row, or kNone.
  std::vector<int> node_positions{};
  /// The position of each row of the graph.
  std::vector<int> row_positions{};
  /// The panel of each position that is not padding.
  std::vector<int> panel_at{};

  /// The length of each of the two arrays of panel.hpp.
  std::int64_t values = 0;
  std::int64_t most_updates = 0;
  int widest = 0;
  /// These two count one triangle.
  double entries = 0;
  double multiplications = 0;
  int factoring_threads = 1;
  int solving_threads = 1;
};

}  // namespace stiction::kernels::cpu::factor
