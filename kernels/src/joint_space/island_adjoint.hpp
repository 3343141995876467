#pragma once

// The adjoint equations of an island, with the weighed rows of joint_space/active_rows.hpp:
//
//   M p = f + Aᵀy,   y = -(B p + g)
//
// Eliminating y would lose M beside the stiff rows. But with A T = [Q 0], those rows stay out of
// the equations of the motions that they leave free, so any masses and compliances will do:
//
//   (M T + Bᵀ[Q 0])ᵀ p = Tᵀf - [Q 0]ᵀg,   [Q 0]ᵀy = Tᵀ(M p - f)

#include "joint_space/column_basis.hpp"

namespace stiction::kernels::joint {

struct AdjointArrays {
  /// These have a column for each freedom. The first two are M T and fᵀT.
  SmallMatrix<double> inertia{};
  SmallMatrix<double> load{};
  double* scales = nullptr;
  double* squares = nullptr;
  /// The freedom of each row of the factors.
  int* order = nullptr;
  ActiveRow* rows = nullptr;

  STICTION_HD void plan_world(TieredArena& memory, int freedoms) {
    load.plan(memory, 1, freedoms);
    memory.provide(scales, freedoms);
    memory.provide(squares, freedoms);
    memory.provide(order, freedoms);
  }

  STICTION_HD void plan_island(TieredArena& memory, int island_rows) {
    memory.provide(rows, island_rows);
    inertia.plan(memory, load.columns, load.columns);
  }
};

/// It overwrites the island's algebra and gain. Vectors g and y have a Triple for each constraint,
/// in its own axes and without weights.
template <class Team>
class IslandAdjoint {
 public:
  STICTION_HD IslandAdjoint(const Team& team, const World<double>& world, const AdjointArrays& own)
      : team_(team),
        world_(world),
        algebra_(world.system.algebra),
        own_(own),
        size_(world.input.freedoms),
        active_(team, world, own.rows, own.scales) {}

  /// Returns false if the equations are singular.
  [[nodiscard]] STICTION_HD bool find_p(const double* f, const Triple* g, double* p) {
    load_masses(f);
    rank_ = orthogonalise(team_, algebra_, own_.rows, active_.count(), own_.load, own_.squares);
    assemble();
    if (!eliminate()) return false;
    team_.for_each(active_.count(), [&](int at) {
      const ActiveRow& row = own_.rows[at];
      algebra_.impulses[at] = row.weight * g[row.index][row.axis];
    });
    const SmallMatrix<double> x = algebra_.whitened;
    multiply_transposed(team_, algebra_.y, active_.count(), algebra_.impulses, x);
    team_.for_each(size_, [&](int k) { x[0][k] = own_.load[0][k] - x[0][k]; });
    substitute(team_, algebra_.factors, algebra_.inverse_pivots, x[0]);
    return team_.template reduce<int>(size_, [&](int& faults, int k) {
      const int j = own_.order[k];
      algebra_.work[j] = x[0][k];
      p[j] = x[0][k] * own_.scales[j];
      faults += std::isfinite(p[j]) ? 0 : 1;
    }) == 0;
  }

  /// From B p + g, which gives the y of a soft row. Of the y that then balance the forces, it takes
  /// the nearest, so redundant rigid rows share alike.
  STICTION_HD void find_y(const Triple* rates, Triple* y) const {
    const SmallMatrix<double> q = algebra_.y;
    const SmallMatrix<double> forces = algebra_.whitened;
    double* const weighed = algebra_.rates;
    multiply_transposed(team_, own_.inertia, size_, algebra_.work, forces);
    team_.for_each(active_.count(), [&](int at) {
      const ActiveRow& row = own_.rows[at];
      weighed[at] = row.is_rigid ? 0 : -row.weight * rates[row.index][row.axis];
    });
    // Taking the columns backwards makes up for their lost orthogonality (Björck, 1994).
    STICTION_UNROLL(1)
    for (int k = rank_ - 1; k >= 0; --k) {
      const auto add = [&](double& sum, int at) { sum += q[at][k] * weighed[at]; };
      const double given = team_.template reduce<double>(active_.count(), add);
      const double share = (forces[0][k] - own_.load[0][k] - given) / own_.squares[k];
      team_.distribute(active_.count(), [&](int at) { weighed[at] += share * q[at][k]; });
    }
    team_.for_each(world_.system.count, [&](int index) { y[index] = {}; });
    team_.for_each(active_.count(), [&](int at) {
      const ActiveRow& row = own_.rows[at];
      y[row.index][row.axis] = weighed[at] / active_.unit() * row.weight;
    });
  }

 private:
  STICTION_HD void load_masses(const double* f) const {
    const SmallMatrix<double> a = algebra_.factors;
    const double* const scales = own_.scales;
    if (team_.leads()) own_.load.packed(0)[a.packs - 1] = {};
    team_.sync();
    team_.for_each(size_, [&](int i) {
      const double factor = active_.unit() * scales[i];
      own_.load[0][i] = factor * f[i];
      own_.order[i] = i;
      world_.input.given.mass.visit([&](const auto* mass) {
        STICTION_UNROLL(2)
        for (int j = 0; j < size_; ++j) {
          a[i][j] = factor * (0.5 * mass[i * size_ + j] + 0.5 * mass[j * size_ + i]) * scales[j];
        }
      });
    });
  }

  /// Keeps M T, and adds Bᵀ[Q 0] to it.
  STICTION_HD void assemble() const {
    const GainRow<double>* const terms = world_.system.gain;
    const int count = active_.list_pushes(team_, world_.system.gain);
    const SmallMatrix<double> a = algebra_.factors;
    const Reals& jacobian = world_.input.given.jacobian;
    team_.for_each(size_, [&](int j) {
      STICTION_UNROLL(1)
      for (int tile = 0; tile < a.tiles(); ++tile) {
        SmallMatrix<double>::Tile sums{};
        a.add_to(sums, tile, j, 1);
        own_.inertia.store(sums, tile, j);
        STICTION_UNROLL(1)
        for (int at = 0; at < count; ++at) {
          const auto [row, columns, values] = terms[at];
          double push = 0;
          for (int k = 0; k < 3; ++k) push += values[k] * jacobian[columns[k] * size_ + j];
          algebra_.y.add_to(sums, tile, row, push * own_.scales[j]);
        }
        a.store(sums, tile, j);
      }
    });
  }

  /// Leaves the factors as joint::eliminate does, but chooses the row of each pivot.
  [[nodiscard]] STICTION_HD bool eliminate() const {
    const SmallMatrix<double> a = algebra_.factors;
    STICTION_UNROLL(1)
    for (int k = 0; k < size_; ++k) {
      const Pivot pivot = team_.template reduce<Pivot>(size_ - k, [&](Pivot& found, int below) {
        found.merge({std::abs(a[k + below][k]), k + below, k});
      });
      if (pivot.size == 0) return false;
      team_.for_each(pivot.row == k ? 0 : size_, [&](int j) {
        std::swap(a[k][j], a[pivot.row][j]);
        if (j == 0) std::swap(own_.order[k], own_.order[pivot.row]);
      });
      const double inverse = 1 / a[k][k];
      if (team_.leads()) algebra_.inverse_pivots[k] = inverse;
      team_.for_each(size_ - k - 1, [&](int below) {
        const int row = k + 1 + below;
        const double multiple = a[row][k] *= -inverse;
        if (multiple != 0) a.add_row(row, multiple, a.packed(k), k + 1);
      });
    }
    // A pivot far below the terms that it is the sum of is mostly their rounding.
    const auto add = [&](Largest& found, int k) {
      double terms = 0;
      STICTION_UNROLL(2)
      for (int j = 0; j < k; ++j) terms += std::abs(a[k][j] * a[j][k]);
      found.add(terms / std::abs(a[k][k]));
    };
    return team_.template reduce<Largest>(size_, add).value <= kMostCancellation;
  }

  const Team& team_;
  const World<double>& world_;
  const SmallAlgebra<double>& algebra_;
  const AdjointArrays& own_;
  int size_;
  ActiveRows active_;
  int rank_ = 0;
};

}  // namespace stiction::kernels::joint
