#pragma once

// An island is a set of constraints that W connects. Each is judged by its own need, and stops by
// itself. They are the components of a graph whose nodes an operator chooses: its constraints, or
// the bodies between them.

#include <limits>

#include "exec/arena.hpp"
#include "graph/union_find.hpp"
#include "stiction/kernels/internal/solve_state.hpp"

namespace stiction::kernels::math {

struct Island {
  /// The largest residual of its constraints without any impulse.
  double need = 0;
  /// In the running check: their largest residual beyond its rounding.
  double excess = 0;
  double first_error = 0;
  double best_error = std::numeric_limits<double>::infinity();
  /// Its error at its last real gain.
  double gain_error = std::numeric_limits<double>::infinity();
  /// Whether it is still being solved.
  bool open = true;
  bool diverged = false;
  /// Whether the last check found its best iterate.
  bool improved = true;
};

/// Where one world of a batch begins in the arrays of a workspace.
struct Offsets {
  int node = 0;
  int constraint = 0;
  int row = 0;
};

struct Islands {
  int nodes = 0;
  int constraints = 0;
  /// Of each node: the least node of its island, where that has its state.
  int* roots = nullptr;
  Island* states = nullptr;
  /// Of each constraint, as IslandLabel describes them.
  int* labels = nullptr;

  static Islands allocate(Arena& arena, int node_count, int constraint_count) {
    return {node_count, constraint_count, arena.take<int>(node_count),
            arena.take<Island>(node_count), arena.take<int>(constraint_count)};
  }

  /// Those of one world.
  [[nodiscard]] STICTION_HD Islands within(int node_count, int constraint_count,
                                           const Offsets& first) const {
    return {node_count, constraint_count, roots + first.node, states + first.node,
            labels + first.constraint};
  }

  [[nodiscard]] STICTION_HD bool is_open(int constraint) const { return labels[constraint] >= 0; }
  [[nodiscard]] STICTION_HD Island& of_node(int node) const { return states[roots[node]]; }
  /// For one that is open.
  [[nodiscard]] STICTION_HD Island& of_constraint(int constraint) const {
    return states[labels[constraint]];
  }
};

/// The plain error is one figure for a whole problem, which is then one island. It ends with a
/// barrier.
template <class Team, class Operator>
STICTION_HD void find_islands(const Team& team, const Operator& op, const Islands& islands,
                              ErrorMeasure measure) {
  const bool apart = measure == ErrorMeasure::scaled;
  const UnionFind sets{islands.roots};
  team.for_each(islands.nodes, [&](int node) { islands.roots[node] = apart ? node : 0; });
  if (apart) op.link(team, islands);
  team.for_each(islands.nodes, [&](int node) {
    if (sets.flatten(node) == node) islands.states[node] = {};
  });
  team.for_each(islands.constraints, [&](int constraint) {
    islands.labels[constraint] = apart ? islands.roots[op.node_of(constraint, islands)] : 0;
  });
}

}  // namespace stiction::kernels::math
