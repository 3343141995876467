#pragma once

// Turns an earlier answer into a state for the present costs: adopt it, find u, and release the
// rows that no longer hold a best column. Any contents will do, since they are only a hint.

#include "math/assignment/state.hpp"

namespace stiction::kernels::hungarian {

/// What rounding leaves of a reduced cost of 0, relative to its terms.
inline constexpr double kRoundingSlack = 0x1p-46;

/// Following up on a larger share of the rows would read more of the matrix than a fresh start.
inline constexpr int kRowsPerRaisedPrice = 8;

/// Takes the prices, and moves them to 0 and below.
template <class Team, class T>
STICTION_HD void adopt_prices(const Team& team, const Costs<T>& costs, const State& state,
                              const double* duals) {
  double* const price = state.price.high;
  double highest = -kMaxCost;
  team.distribute(costs.columns, [&](int column) {
    price[column] = std::abs(duals[column]) <= kMaxCost ? costs.sign * duals[column] : 0;
    highest = std::fmax(highest, price[column]);
  });
  highest = team.combine(highest, [](double a, double b) { return std::fmax(a, b); });
  // Without the shift, the prices of a square matrix would sink with every update.
  const double shift = costs.rows == costs.columns ? highest : 0;
  team.distribute(costs.columns,
                  [&](int column) { price[column] = std::fmin(price[column] - shift, 0.0); });
}

/// For a cleared state. Of pairs that share a row or column, the last stays.
template <class Team, class T>
STICTION_HD void adopt(const Team& team, const Costs<T>& costs, const State& state,
                       const MatchingForm& earlier) {
  adopt_prices(team, costs, state, costs.transposed ? earlier.row_duals : earlier.column_duals);
  team.distribute(costs.transposed ? costs.columns : costs.rows, [&](int index) {
    const int row = costs.transposed ? earlier.columns[index] : index;
    const int column = costs.transposed ? index : earlier.columns[index];
    if (row >= 0 && row < costs.rows && column >= 0 && column < costs.columns) {
      raise_to(state.column_of[row], column);
    }
  });
  team.sync();
  team.distribute(costs.rows, [&](int row) {
    if (state.column_of[row] != kUnassigned) raise_to(state.row_of[state.column_of[row]], row);
  });
  team.sync();
  team.distribute(costs.rows, [&](int row) {
    const int column = state.column_of[row];
    if (column != kUnassigned && state.row_of[column] != row) state.column_of[row] = kUnassigned;
  });
  team.sync();
}

template <class Team, class Condition>
STICTION_HD void release_rows(const Team& team, int rows, const State& state, Condition is_loose) {
  team.distribute(rows, [&](int row) {
    const int column = state.column_of[row];
    if (column == kUnassigned || !is_loose(row, column)) return;
    state.column_of[row] = state.row_of[column] = kUnassigned;
  });
  team.sync();
}

/// Raises the prices of free columns to 0, lists those in `parent`, and returns their number.
template <class Team>
STICTION_HD int raise_free_prices(const Team& team, int columns, const State& state) {
  int& count = state.mark[0];
  if (team.rank() == 0) count = 0;
  team.sync();
  team.distribute(columns, [&](int column) {
    if (state.row_of[column] != kUnassigned || state.price.high[column] == 0) return;
    state.price.high[column] = 0;
    state.parent[fetch_add(count, 1)] = column;
  });
  team.sync();
  const int raised = count;
  team.sync();
  return raised;
}

/// For an adopted state whose `least` is up to date.
template <class Team, class T>
STICTION_HD void release_loose_rows(const Team& team, const Costs<T>& costs, const State& state) {
  release_rows(team, costs.rows, state, [&](int row, int column) {
    const double cost = costs(row, column);
    const double price = state.price.high[column];
    const double slack = (cost - price) - state.least[row];
    return cost == kForbidden || !(slack <= kRoundingSlack * (std::abs(cost) + std::abs(price)));
  });
  if (costs.rows == costs.columns) return;

  // A column that may stay free must return to a price of 0. That can draw further rows to it.
  int allowance = costs.rows / kRowsPerRaisedPrice;
  while (const int raised = raise_free_prices(team, costs.columns, state)) {
    allowance -= raised;
    if (allowance < 0) return clear(team, costs.columns, state);
    release_rows(team, costs.rows, state, [&](int row, int /*column*/) {
      bool drawn = false;
      for (int k = 0; k < raised; ++k) drawn |= costs(row, state.parent[k]) < state.least[row];
      return drawn;
    });
  }
}

}  // namespace stiction::kernels::hungarian
