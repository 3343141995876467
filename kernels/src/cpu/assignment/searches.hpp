#pragma once

// The shortest augmenting paths of Jonker and Volgenant (1987).

#include <algorithm>
#include <span>
#include <utility>

#include "cpu/assignment/simd.hpp"
#include "math/assignment/certificate.hpp"
#include "math/assignment/row_minima.hpp"
#include "math/assignment/search.hpp"

namespace stiction::kernels::cpu {

/// The searches and the check of one thread, in vectors wherever a row's entries are consecutive.
template <class T>
class Searches {
 public:
  static constexpr Backend kBackend = Backend::cpu;

  /// As hungarian::augment, in float64.
  [[nodiscard]] bool augment(const Costs<T>& costs, const hungarian::State& state, int root) const {
    if (costs.column_step != 1) return hungarian::augment<double>(kAlone, costs, state, root);
    // A search in float64 has no other use for the low words, or for `least`.
    const OpenColumns open{state.row_of, state.price.low, state.distance.low, state.least};
    double* const price = state.price.high;
    std::copy_n(price, costs.columns, open.price);
    std::fill_n(open.distance, costs.columns, kForbidden);

    int settled = 0;
    int column = kernels_.relax(costs, root, 0, open);
    while (column != kUnassigned && state.row_of[column] != kUnassigned) {
      const int row = state.row_of[column];
      const double distance = std::exchange(open.distance[column], kForbidden);
      open.price[column] = hungarian::kClosed;
      state.distance.high[column] = distance;
      state.mark[settled++] = column;
      column = kernels_.relax(costs, row, distance - (costs(row, column) - price[column]), open);
    }

    const bool found = column != kUnassigned;
    for (const int nearer : std::span(state.mark, settled)) {
      price[nearer] = found ? price[nearer] - (open.distance[column] - state.distance.high[nearer])
                            : hungarian::kClosed;
    }
    flip_path(state, column, [&](int on_path) { return static_cast<int>(open.parent[on_path]); });
    return found;
  }

  /// As hungarian::assign_all.
  [[nodiscard]] int assign(const Costs<T>& costs, const hungarian::State& state) const {
    clear(kAlone, costs.columns, state);
    for (int row = 0; row < costs.rows; ++row) {
      if (!augment(costs, state, row)) return row + 1;
    }
    return costs.rows;
  }

  void find_least(const Costs<T>& costs, const hungarian::State& state,
                  const hungarian::RowMinima& minima = {}) const {
    for (int row = 0; row < costs.rows; ++row) {
      if (minima.holds(costs, state, row)) {
        state.least[row] = minima.least[row];
      } else if (costs.column_step == 1) {
        state.least[row] = kernels_.least_in_row(costs, state.price.high, row);
      } else {
        state.least[row] = hungarian::least_in_row(kAlone, costs, state.price.high, row);
      }
    }
  }

  [[nodiscard]] AssignmentVerdict check(const Costs<T>& costs, const hungarian::State& state,
                                        const hungarian::RowMinima& minima = {}) const {
    if (minima.least != nullptr) minima.forget_if_a_price_rose(kAlone, costs, state);
    find_least(costs, state, minima);
    return check_optimality(kAlone, costs, state);
  }

 private:
  static constexpr SingleThread kAlone{};

  RowKernels<T> kernels_ = row_kernels<T>();
};

}  // namespace stiction::kernels::cpu
