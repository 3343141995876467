#pragma once

#include <utility>

#include "joint_space/small_matrix.hpp"
#include "joint_space/warm_newton.hpp"

namespace stiction::kernels::joint {

/// The largest of some entries of a matrix, or the first of equals.
struct Pivot {
  double size = 0;
  int row = 0;
  int column = 0;

  STICTION_HD void merge(const Pivot& other) {
    if (other.size > size || (other.size == size && other.row < row)) *this = other;
  }
};

/// From column `first` on.
STICTION_HD Pivot largest_in_row(const SmallMatrix<double> a, int row, int first) {
  Pivot best{.row = row};
  STICTION_UNROLL(4)
  for (int j = first; j < a.columns; ++j) {
    if (std::abs(a[row][j]) > best.size) best = {std::abs(a[row][j]), row, j};
  }
  return best;
}

/// Leaves the factors as `eliminate` does, but of A's rows in the `order` that partial pivoting
/// chooses. Returns false if A is singular but for rounding.
template <class Team>
[[nodiscard]] STICTION_HD_RARE bool eliminate_with_pivoting(const Team& team,
                                                            const SmallMatrix<double> a,
                                                            double* inverse_pivots, int* order) {
  const int size = a.columns;
  team.distribute(size, [&](int i) { order[i] = i; });
  const auto work = [&] {
    STICTION_UNROLL(1)
    for (int k = 0; k < size; ++k) {
      const auto pivot = team.template reduce<Pivot>(size - k, [&](Pivot& found, int below) {
        found.merge({std::abs(a[k + below][k]), k + below, k});
      });
      if (pivot.size == 0) return false;
      team.for_each(pivot.row == k ? 0 : size, [&](int j) {
        std::swap(a[k][j], a[pivot.row][j]);
        if (j == 0) std::swap(order[k], order[pivot.row]);
      });
      const double inverse = 1 / a[k][k];
      if (team.leads()) inverse_pivots[k] = inverse;
      team.for_each(size - k - 1, [&](int below) {
        const int row = k + 1 + below;
        const double multiple = a[row][k] *= -inverse;
        if (multiple != 0) a.add_row(row, multiple, a.packed(k), k + 1);
      });
    }
    return true;
  };
  const auto add_cancellation = [&](Largest& found, int k) {
    double terms = 0;
    STICTION_UNROLL(2)
    for (int j = 0; j < k; ++j) terms += std::abs(a[k][j] * a[j][k]);
    found.add(terms / std::abs(a[k][k]));
  };
  return with_arrays(work, a.data, inverse_pivots) &&
         team.template reduce<Largest>(size, add_cancellation).value <= kMostCancellation;
}

}  // namespace stiction::kernels::joint
