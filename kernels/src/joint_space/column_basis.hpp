#pragma once

// Modified Gram-Schmidt with complete pivoting, for rows of very different weights. It finds T with
//
//   A T = [Q 0]
//
// where Q has orthogonal columns, and stiffer rows are served first. As in the method of Hough and
// Vavasis (1997), the noise that is left of a stiff row becomes an exact zero before a softer one
// has its turn.

#include "joint_space/active_rows.hpp"
#include "joint_space/pivoting.hpp"

namespace stiction::kernels::joint {

/// Turns the algebra's `y` from A into [Q 0], and returns the rank. It multiplies its `factors` and
/// the `basis` by T, and leaves the squared lengths of Q's columns in `squares`.
template <class Team>
STICTION_HD_RARE int orthogonalise(const Team& team, const SmallAlgebra<double> algebra,
                                   const ActiveRow* rows, int count,
                                   const SmallMatrix<double> basis, double* squares) {
  const SmallMatrix<double> a = algebra.y;
  const SmallMatrix<double> products = algebra.whitened;
  const int size = a.columns;
  double* const remainders = algebra.rates;
  const auto search = [&](Pivot& found, int at, int first) {
    Pivot own{.row = at};
    STICTION_UNROLL(4)
    for (int j = first; j < size; ++j) {
      if (std::abs(a[at][j]) > own.size) own = {std::abs(a[at][j]), at, j};
    }
    remainders[at] = own.size;
    if (own.size > rows[at].noise) found.merge(own);
  };
  Pivot pivot =
      team.template reduce<Pivot>(count, [&](Pivot& found, int at) { search(found, at, 0); });
  int k = 0;
  STICTION_UNROLL(1)
  for (; pivot.size > 0; ++k) {
    const auto swap = [&](double* row) {
      const double entry = row[pivot.column];
      row[pivot.column] = row[k];
      return row[k] = entry;
    };
    // Least squares leave a true remainder in a stiffer row, which is small beside the pivot.
    const double stiffness = rows[pivot.row].stiffness;
    team.for_each(count, [&](int at) {
      const ActiveRow& row = rows[at];
      const double left = remainders[at];
      if (left > 0 && left <= row.noise && row.stiffness > stiffness &&
          (left <= kRounding * row.stiffness || left > kShareOfPivot * pivot.size)) {
        for (int j = k; j < size; ++j) a[at][j] = 0;
      }
      algebra.impulses[at] = swap(a[at]);
    });
    multiply_transposed(team, a, count, algebra.impulses, products);
    const double inverse = 1 / products[0][k];
    if (team.leads()) squares[k] = products[0][k];
    const auto project = [&](const SmallMatrix<double>& matrix, int row, double entry) {
      if (entry == 0 || k + 1 == size) return;
      matrix.add_row(row, -entry * inverse, products.packed(0), k + 1);
    };
    team.distribute(2 * size, [&](int i) {
      const SmallMatrix<double> matrix = i < size ? algebra.factors : basis;
      const int row = i < size ? i : i - size;
      project(matrix, row, swap(matrix[row]));
    });
    pivot = team.template reduce<Pivot>(count, [&](Pivot& found, int at) {
      project(a, at, a[at][k]);
      search(found, at, k + 1);
    });
  }
  team.for_each(count, [&](int at) {
    STICTION_UNROLL(1)
    for (int j = k; j < size; ++j) a[at][j] = 0;
  });
  return k;
}

}  // namespace stiction::kernels::joint
