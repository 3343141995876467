#pragma once

#include "joint_space/gain_row.hpp"
#include "joint_space/small_matrix.hpp"

namespace stiction::kernels::joint {

/// The algebra of joint_space/system.hpp for one world of a batch.
template <class Number>
struct SmallAlgebra {
  using Real = Number;
  using Matrix = SmallMatrix<Real>;

  /// These four serve the whole world.
  Matrix factors{};
  Real* inverse_pivots = nullptr;
  Matrix whitened{};
  Real* work = nullptr;

  int rows = 0;
  Matrix y{};
  Real* impulses = nullptr;
  Real* rates = nullptr;

  [[nodiscard]] STICTION_HD int freedoms() const { return factors.columns; }

  template <class Memory>
  STICTION_HD void plan_world(Memory& memory, int count) {
    whitened.plan(memory, 1, count);
    memory.provide(inverse_pivots, count);
    memory.provide(work, count);
    factors.plan(memory, count, count);
  }

  template <class Memory>
  STICTION_HD void plan_island(Memory& memory, int count) {
    rows = count;
    memory.provide(impulses, rows);
    memory.provide(rates, rows);
    y.plan(memory, rows, freedoms());
  }

  STICTION_HD void scale(int row, double factor) const {
    for (int j = 0; j < freedoms(); ++j) y[row][j] *= static_cast<Real>(factor);
  }

  template <class Team>
  STICTION_HD void multiply(const Team& team) const {
    apply(team, /*solves=*/false);
  }

  template <class Team>
  STICTION_HD void respond(const Team& team) const {
    apply(team, /*solves=*/true);
  }

  template <class Team>
  [[nodiscard]] STICTION_HD_RARE bool factor(const Team& team, const GainRow<Real>* gain,
                                             int count) const {
    const Matrix a = factors;
    const Matrix rows_of_y = y;
    // Row i of the transpose is the sum of (G Y)ᵣᵢ times row r of Y.
    const auto assemble_row = [&](int i) {
      STICTION_UNROLL(1)
      for (int tile = 0; tile < a.tiles(); ++tile) {
        typename Matrix::Tile sums{};
        STICTION_UNROLL(1)
        for (int at = 0; at < count; ++at) {
          const auto [row, columns, values] = gain[at];
          Real weight = 0;
          for (int k = 0; k < 3; ++k) weight += values[k] * rows_of_y[columns[k]][i];
          rows_of_y.add_to(sums, tile, row, weight);
        }
        a.store(sums, tile, i);
      }
      a[i][i] += 1;
    };
    const auto assemble = [&] { team.for_each(a.columns, assemble_row); };
    with_arrays(assemble, a.data, rows_of_y.data, gain);
    return eliminate(team, a, /*inverts=*/false, inverse_pivots);
  }

 private:
  template <class Team>
  STICTION_HD_RARE void apply(const Team& team, bool solves) const {
    const SmallAlgebra own = *this;
    const auto run = [&] {
      multiply_transposed(team, own.y, own.rows, own.impulses, own.whitened);
      if (solves) substitute(team, own.factors, own.inverse_pivots, own.whitened[0]);
      joint::multiply(team, own.y, own.rows, own.whitened, own.rates);
    };
    with_arrays(run, own.y.data, own.impulses, own.rates, own.whitened.data, own.factors.data,
                own.inverse_pivots);
  }
};

}  // namespace stiction::kernels::joint
