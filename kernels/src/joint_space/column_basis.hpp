#pragma once

// Modified Gram-Schmidt with complete pivoting, for rows of very different weights. It finds T with
//
//   A T = [Q 0]
//
// where Q has orthogonal columns, and stiffer rows are served first. As in the method of Hough and
// Vavasis (1997), what is left of a row that depends on those before it becomes an exact zero.

#include "joint_space/active_rows.hpp"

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

/// Turns the algebra's `y` from A into [Q 0], and returns the rank. It multiplies its `factors` and
/// the row `load` by T, and leaves the squared lengths of Q's columns in `squares`.
template <class Team>
STICTION_HD_RARE int orthogonalise(const Team& team, const SmallAlgebra<double> algebra,
                                   const ActiveRow* rows, int count, const SmallMatrix<double> load,
                                   double* squares) {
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
    // Noise in a stiffer row would outweigh the pivot.
    const double stiffness = rows[pivot.row].stiffness;
    team.for_each(count, [&](int at) {
      if (remainders[at] > 0 && remainders[at] <= rows[at].noise &&
          rows[at].stiffness > stiffness) {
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
    team.distribute(size + 1, [&](int i) {
      const SmallMatrix<double>& matrix = i < size ? algebra.factors : load;
      const int row = i < size ? i : 0;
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
