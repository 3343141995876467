#pragma once

// The state of a solve is a partial matching and a price v_j for each column. A row's dual is
// u_i = min_j (c_ij - v_j), and every assigned row holds a column that attains it. Prices start at
// 0 and only fall, and those of free columns stay at 0 unless the matrix is square. Once every row
// is assigned, Σ u + Σ v therefore equals the matching's cost, and proves it optimal.

#include <cstdint>

#include "exec/team.hpp"
#include "math/assignment/double_double.hpp"
#include "stiction/kernels/internal/assignment.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels::hungarian {

/// The price of the columns to which some rows are confined, in a proof of infeasibility.
inline constexpr double kClosed = -kForbidden;

/// Each array has room for the columns.
struct State {
  int* column_of = nullptr;
  int* row_of = nullptr;
  Reals price{};
  double* least = nullptr;  // u, as of the last pass over the whole matrix

  // Of a search, by column:
  Reals distance{};
  int* parent = nullptr;  // the row before it on the shortest path
  int* mark = nullptr;

  /// The part that begins at `first`, for one problem of many.
  [[nodiscard]] STICTION_HD State from(std::int64_t first) const {
    return {column_of + first,
            row_of + first,
            {price.high + first, price.low + first},
            least + first,
            {distance.high + first, distance.low + first},
            parent + first,
            mark + first};
  }
};

class StateStorage {
 public:
  explicit StateStorage(const Device& device) : indices_(device), reals_(device) {}

  State reserve(std::size_t columns) {
    // Never a whole number of pages, which would make the arrays compete for the same cache sets.
    const std::size_t step = (columns / 8 | 1U) * 8 + 16;
    indices_.reset(4 * step);
    reals_.reset(5 * step);
    const auto indices = [&](int array) { return indices_.data() + array * step; };
    const auto reals = [&](int array) { return reals_.data() + array * step; };
    return {indices(0), indices(1), {reals(0), reals(1)}, reals(2), {reals(3), reals(4)},
            indices(2), indices(3)};
  }

 private:
  Vector<int> indices_;
  Vector<double> reals_;
};

template <class Team>
STICTION_HD void clear(const Team& team, int columns, const State& state) {
  team.distribute(columns, [&](int index) {
    state.column_of[index] = state.row_of[index] = kUnassigned;
    state.price.set(index, DoubleDouble{});
  });
  team.sync();
}

/// Moves each row on the path to a free column one column along. `parent_of` gives the path.
template <class Parent>
STICTION_HD void flip_path(const State& state, int column, Parent parent_of) {
  while (column != kUnassigned) {
    const int row = parent_of(column);
    const int left = state.column_of[row];
    state.row_of[column] = row;
    state.column_of[row] = column;
    column = left;
  }
}

/// Writes a checked state in the caller's terms.
template <class Team, class T>
STICTION_HD void deliver(const Team& team, const Costs<T>& costs, const State& state, Status status,
                         const MatchingForm& matching) {
  const bool ray = status == Status::infeasible;
  const int* partners = costs.transposed ? state.row_of : state.column_of;
  team.distribute(costs.transposed ? costs.columns : costs.rows, [&](int index) {
    matching.columns[index] = ray ? kUnassigned : partners[index];
  });

  if (double* u = costs.transposed ? matching.column_duals : matching.row_duals) {
    team.distribute(costs.rows, [&](int row) {
      const double least = state.least[row];
      u[row] = ray ? (least == kForbidden ? 1 : 0) : costs.sign * least;
    });
  }
  if (double* v = costs.transposed ? matching.row_duals : matching.column_duals) {
    team.distribute(costs.columns, [&](int column) {
      const double price = state.price.high[column];
      v[column] = ray ? (price > kClosed ? 0 : -1) : costs.sign * price;
    });
  }
}

}  // namespace stiction::kernels::hungarian
