#pragma once

// The float64 check of a matching and its prices, which trusts nothing else of the searches.
//
// For any prices v ≤ 0 (of any sign if the matrix is square), and u_i = min_j (c_ij - v_j), no
// assignment costs less than Σ u + Σ v. One that gives row i the column m(i) exceeds that by
//
//   gap = Σ_i (c_im(i) - v_m(i) - u_i) + Σ_(j free) |v_j|.
//
// A row with u_i = ∞ may only take closed columns. If there are more such rows than closed columns,
// there is no assignment (Hall's theorem).

#include "exec/summation.hpp"
#include "math/assignment/state.hpp"

namespace stiction::kernels::hungarian {

/// The most gap of a `solved` problem, relative to Σ_i |c_im(i)| + |v_m(i)|.
inline constexpr double kMostGap = 1e-12;

/// Duals that are this many times a cost still leave it seven digits.
inline constexpr double kCoarseRatio = 0x1p30;

inline constexpr double kBadRow = std::numeric_limits<double>::quiet_NaN();

/// The lesser, or NaN if either is.
STICTION_HD double least_or_bad(double a, double b) { return b < a || std::isnan(b) ? b : a; }

/// u_i, or NaN if the row holds a value that is no cost.
template <class Team, class T>
STICTION_HD double least_in_row(const Team& team, const Costs<T>& costs, const double* price,
                                int row) {
  double least = kForbidden;
  bool allowed = true;
  team.distribute(costs.columns, [&](int column) {
    const double given = costs.given(row, column);
    const double value = costs.cost_of(given) - price[column];
    least = value < least ? value : least;
    allowed &= costs.allows(given);
  });
  return team.combine(allowed ? least : kBadRow,
                      [](double a, double b) { return least_or_bad(a, b); });
}

struct CertificateSums {
  math::CompensatedSum objective{};
  double gap = 0;
  double cost_size = 0;
  double price_size = 0;
  double smallest_cost = kForbidden;
  double largest_dual = 0;
  int bad_rows = 0;
  int unassigned = 0;
  int confined_rows = 0;
  int closed_columns = 0;

  template <class T>
  STICTION_HD void add_row(const Costs<T>& costs, const State& state, int row) {
    const double least = state.least[row];
    bad_rows += std::isnan(least) ? 1 : 0;
    confined_rows += least == kForbidden ? 1 : 0;
    const int column = state.column_of[row];
    if (column == kUnassigned || state.row_of[column] != row) {
      ++unassigned;
      return;
    }
    const double cost = costs(row, column);
    const double price = state.price.high[column];
    objective.add(costs.given(row, column));
    gap += (cost - price) - least;
    cost_size += std::abs(cost);
    price_size += std::abs(price);
    smallest_cost = std::fmin(smallest_cost, std::abs(cost));
    largest_dual = std::fmax(largest_dual, std::abs(cost) + std::abs(price));
  }

  STICTION_HD void add_column(const State& state, int column, bool square) {
    const double price = state.price.high[column];
    const int row = state.row_of[column];
    const bool held = row != kUnassigned && state.column_of[row] == column;
    closed_columns += price > kClosed ? 0 : 1;
    if (!square && (!held || price > 0)) gap += std::abs(price);
  }

  static STICTION_HD CertificateSums merged(CertificateSums a, const CertificateSums& b) {
    a.objective.merge(b.objective);
    return {a.objective,
            a.gap + b.gap,
            a.cost_size + b.cost_size,
            a.price_size + b.price_size,
            std::fmin(a.smallest_cost, b.smallest_cost),
            std::fmax(a.largest_dual, b.largest_dual),
            a.bad_rows + b.bad_rows,
            a.unassigned + b.unassigned,
            a.confined_rows + b.confined_rows,
            a.closed_columns + b.closed_columns};
  }

  /// Whether the duals dwarf the whole objective, or the smallest of its costs. Costs below 1 count
  /// as 1 there, so that the rounding error of a zero does not make a problem coarse.
  [[nodiscard]] STICTION_HD bool coarse() const {
    return (cost_size > 0 && largest_dual > kCoarseRatio * cost_size) ||
           largest_dual > kCoarseRatio * (1 + smallest_cost);
  }

  [[nodiscard]] STICTION_HD AssignmentVerdict verdict(int rows) const {
    if (bad_rows > 0) return {.status = Status::invalid_input, .error = kForbidden};
    if (confined_rows > closed_columns) return {.status = Status::infeasible};
    if (unassigned > 0) {
      return {.error = static_cast<double>(unassigned) / rows, .objective = objective.value()};
    }
    const double error = gap == 0 ? 0 : gap / (cost_size + price_size);
    return {error <= kMostGap ? Status::solved : Status::stalled, coarse(), error,
            objective.value()};
  }
};

/// For a state whose `least` is up to date.
template <class Team, class T>
STICTION_HD AssignmentVerdict check_optimality(const Team& team, const Costs<T>& costs,
                                               const State& state) {
  CertificateSums sums;
  team.distribute(costs.rows, [&](int row) { sums.add_row(costs, state, row); });
  team.distribute(costs.columns,
                  [&](int column) { sums.add_column(state, column, costs.rows == costs.columns); });
  return team
      .combine(sums, [](const CertificateSums& a,
                        const CertificateSums& b) { return CertificateSums::merged(a, b); })
      .verdict(costs.rows);
}

}  // namespace stiction::kernels::hungarian
