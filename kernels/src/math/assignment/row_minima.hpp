#pragma once

// An update begins with a pass over the matrix for u_i = min_j (c_ij - v_j), and the check needs
// the same for the last prices v'. If v' ≤ v, no u_i has fallen. So u'_i = u_i for each row whose
// own column still attains it, and the check reads only the other rows.

#include "math/assignment/state.hpp"

namespace stiction::kernels::hungarian {

/// What the first pass found, out of the searches' reach. A cold solve has none.
struct RowMinima {
  double* least = nullptr;
  double* price = nullptr;

  static RowMinima in(Vector<double>& storage, int columns) {
    storage.reset(2 * static_cast<std::size_t>(columns));
    return {storage.data(), storage.data() + columns};
  }

  /// For a state whose `least` is up to date.
  template <class Team, class T>
  STICTION_HD void record(const Team& team, const Costs<T>& costs, const State& state) const {
    team.distribute(costs.rows, [&](int row) { least[row] = state.least[row]; });
    team.distribute(costs.columns, [&](int column) { price[column] = state.price.high[column]; });
    team.sync();
  }

  template <class Team, class T>
  STICTION_HD void forget_if_a_price_rose(const Team& team, const Costs<T>& costs,
                                          const State& state) const {
    int risen = 0;
    team.distribute(costs.columns, [&](int column) {
      risen += state.price.high[column] <= price[column] ? 0 : 1;
    });
    if (team.combine(risen, [](int a, int b) { return a + b; }) == 0) return;
    team.distribute(costs.rows, [&](int row) { least[row] = -kForbidden; });
  }

  /// Whether the row's u is still the recorded one.
  template <class T>
  [[nodiscard]] STICTION_HD bool holds(const Costs<T>& costs, const State& state, int row) const {
    if (least == nullptr) return false;
    const int column = state.column_of[row];
    return column != kUnassigned && costs(row, column) - state.price.high[column] <= least[row];
  }
};

}  // namespace stiction::kernels::hungarian
