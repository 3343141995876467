#pragma once

// The Hungarian method (Kuhn 1955), in the form of Jonker and Volgenant (1987).
//
// One shortest augmenting path at a time, by Dijkstra's method on the reduced costs
// c_ij - u_i - v_j ≥ 0. A path goes from a row to any column, and on to the row that holds it.

#include "math/assignment/state.hpp"

namespace stiction::kernels::hungarian {

template <class Real>
struct Nearest {
  Real distance{kForbidden};
  /// Breaks ties, in favour of a free column, which ends the search.
  int order = 0;

  static STICTION_HD Nearest nearer(const Nearest& a, const Nearest& b) {
    return b.distance < a.distance || (!(a.distance < b.distance) && b.order < a.order) ? b : a;
  }
};

/// Offers each unsettled column the path through `row`, and finds the nearest of them. `offset` is
/// the row's distance less its dual.
template <class Real, class Team, class Matrix>
STICTION_HD Nearest<Real> relax(const Team& team, const Matrix& costs, const State& state, int row,
                                Real offset) {
  Nearest<Real> nearest;
  team.distribute(costs.columns, [&](int column) {
    if (state.mark[column] != 0) return;
    Real distance = state.distance.at<Real>(column);
    const Real through = (Real{costs(row, column)} - state.price.at<Real>(column)) + offset;
    if (through < distance) {
      distance = through;
      state.distance.set(column, distance);
      state.parent[column] = row;
    }
    const int order = state.row_of[column] == kUnassigned ? column : costs.columns + column;
    nearest = Nearest<Real>::nearer(nearest, {distance, order});
  });
  return team.combine(nearest, [](auto a, auto b) { return Nearest<Real>::nearer(a, b); });
}

// With d the distances and D that of the nearest free column, v_j -= D - d_j for each settled
// column makes the path's reduced costs 0, and no reduced cost negative.
//
/// Assigns the free row `root`. If no path leads to a free column, it closes those that it reached
/// and returns false.
template <class Real, class Team, class Matrix>
STICTION_HD bool augment(const Team& team, const Matrix& costs, const State& state, int root) {
  team.distribute(costs.columns, [&](int column) {
    state.distance.set(column, Real{kForbidden});
    state.mark[column] = 0;
  });
  Nearest<Real> nearest;
  Real offset{};
  for (int row = root;;) {
    nearest = relax(team, costs, state, row, offset);
    if (!(nearest.distance < Real{kForbidden}) || nearest.order < costs.columns) break;
    const int column = nearest.order - costs.columns;
    if (column % team.size() == team.rank()) state.mark[column] = 1;
    row = state.row_of[column];
    offset = nearest.distance - (Real{costs(row, column)} - state.price.at<Real>(column));
  }

  const bool found = nearest.distance < Real{kForbidden};
  team.distribute(costs.columns, [&](int column) {
    if (state.mark[column] == 0) return;
    const Real lead = nearest.distance - state.distance.at<Real>(column);
    state.price.set(column, found ? state.price.at<Real>(column) - lead : Real{kClosed});
  });
  if (found && team.rank() == 0) {
    flip_path(state, nearest.order, [&](int column) { return state.parent[column]; });
  }
  team.sync();
  return found;
}

/// Solves from the start, and returns the number of searches.
template <class Real, class Team, class Matrix>
STICTION_HD int assign_all(const Team& team, const Matrix& costs, const State& state) {
  clear(team, costs.columns, state);
  for (int row = 0; row < costs.rows; ++row) {
    if (!augment<Real>(team, costs, state, row)) return row + 1;
  }
  return costs.rows;
}

}  // namespace stiction::kernels::hungarian
