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

/// T, as its steps. Step k exchanges column k with a later one, and projects it out of the rest.
struct ColumnBasis {
  int* exchanged = nullptr;
  /// Row k has the shares of Q's column k in the later columns of that step. The diagonal has the
  /// inverse of that column's squared length.
  SmallMatrix<double> shares{};

  STICTION_HD void plan(TieredArena& memory, int freedoms) {
    memory.provide(exchanged, freedoms);
    shares.plan(memory, freedoms, freedoms);
  }

  /// Turns the algebra's `y` from A into [Q 0], multiplies its `factors` by T, and returns the
  /// rank.
  template <class Team>
  [[nodiscard]] STICTION_HD_RARE int find(const Team& team, const SmallAlgebra<double> algebra,
                                          const ActiveRow* rows, int count) const {
    const SmallMatrix<double> a = algebra.y;
    const SmallMatrix<double> mass = algebra.factors;
    const SmallMatrix<double> own = algebra.whitened;
    const int size = a.columns;
    double* const remainders = algebra.rates;
    const auto search = [&](Pivot& found, int at, int first) {
      const Pivot best = largest_in_row(a, at, first);
      remainders[at] = best.size;
      if (best.size > rows[at].noise) found.merge(best);
    };
    const auto step = [&](int k, const Pivot pivot) {
      const auto exchange = [&](double* row) {
        std::swap(row[k], row[pivot.column]);
        return row[k];
      };
      const double stiffness = rows[pivot.row].stiffness;
      team.for_each(count, [&](int at) {
        if (is_in_the_way(rows[at], remainders[at], stiffness, pivot.size)) {
          STICTION_UNROLL(1)
          for (int j = k; j < size; ++j) a[at][j] = 0;
        }
        algebra.impulses[at] = exchange(a[at]);
      });
      multiply_transposed(team, a, count, algebra.impulses, own);
      const double inverse = 1 / own[0][k];
      const auto project = [&](const SmallMatrix<double> matrix, int row, double entry) {
        if (entry != 0 && k + 1 < size) matrix.add_row(row, -entry * inverse, own.packed(0), k + 1);
      };
      if (team.leads()) exchanged[k] = pivot.column;
      team.distribute(size, [&](int i) {
        shares[k][i] = i == k ? inverse : own[0][i] * inverse;
        project(mass, i, exchange(mass[i]));
      });
      return team.template reduce<Pivot>(count, [&](Pivot& found, int at) {
        project(a, at, a[at][k]);
        search(found, at, k + 1);
      });
    };
    const auto all_steps = [&] {
      auto pivot =
          team.template reduce<Pivot>(count, [&](Pivot& found, int at) { search(found, at, 0); });
      int k = 0;
      STICTION_UNROLL(1)
      while (pivot.size > 0) pivot = step(k++, pivot);
      return k;
    };
    const int rank =
        with_arrays(all_steps, a.data, mass.data, own.data, remainders, algebra.impulses);
    team.for_each(count, [&](int at) {
      STICTION_UNROLL(1)
      for (int j = rank; j < size; ++j) a[at][j] = 0;
    });
    return rank;
  }

  /// x ← Tᵀx
  template <class Team>
  STICTION_HD_RARE void transform(const Team& team, int rank, double* x) const {
    STICTION_UNROLL(1)
    for (int k = 0; k < rank; ++k) {
      if (team.leads()) std::swap(x[k], x[exchanged[k]]);
      team.sync();
      const double entry = x[k];
      team.for_each(shares.columns - k - 1,
                    [&](int after) { x[k + 1 + after] -= entry * shares[k][k + 1 + after]; });
    }
  }

 private:
  /// Whether what is left of a row is noise that would spoil the pivot of a softer one. Least
  /// squares also leave a true remainder in it, which is small beside that pivot.
  static STICTION_HD bool is_in_the_way(const ActiveRow& row, double left, double stiffness,
                                        double pivot) {
    return left > 0 && left <= row.noise && row.stiffness > kStiffer * stiffness &&
           (left <= kRounding * row.stiffness || left > kShareOfPivot * pivot);
  }
};

}  // namespace stiction::kernels::joint
