#pragma once

// The adjoint equations of an island, with the weighed rows of joint_space/active_rows.hpp:
//
//   M p = f + Aᵀy,   y = -(B p + g)
//
// Eliminating y would lose M beside the stiff rows. But with A T = [Q 0], those rows stay out of
// the equations of the motions that they leave free:
//
//   (M T + Bᵀ[Q 0])ᵀ p = Tᵀf - [Q 0]ᵀg,   [Q 0]ᵀy = Tᵀ(M p - f)
//
// T mixes heavy freedoms with light ones, and Q lacks the noise of A. Iterative refinement against
// the caller's own M and J makes up for both.

#include "joint_space/column_basis.hpp"
#include "joint_space/staircase.hpp"

namespace stiction::kernels::joint {

/// How far a round of refinement is from the answer, in the freedoms' scaled units. Forces show the
/// errors of heavy bodies, and speeds those of light ones.
struct Imbalance {
  Largest force;
  Largest speed;
  /// The larger of what the round has changed and what it has left.
  Largest force_error;
  Largest speed_error;
  Largest speed_change;

  STICTION_HD void merge(const Imbalance& other) {
    force.merge(other.force);
    speed.merge(other.speed);
    force_error.merge(other.force_error);
    speed_error.merge(other.speed_error);
    speed_change.merge(other.speed_change);
  }

  [[nodiscard]] STICTION_HD bool is_within(double share) const {
    return force_error.value <= share * force.value && speed_error.value <= share * speed.value;
  }

  [[nodiscard]] STICTION_HD bool has_settled() const {
    return std::isfinite(force_error.value) && speed_change.value <= kSettled * speed.value;
  }
};

struct AdjointArrays {
  /// These have an entry for each freedom.
  double* scales = nullptr;
  int* order = nullptr;
  ActiveRow* rows = nullptr;
  ColumnBasis basis{};
  StairArrays stairs{};

  STICTION_HD void plan(TieredArena& memory, int freedoms, int island_rows) {
    memory.provide(scales, freedoms);
    memory.provide(order, freedoms);
    memory.provide(rows, island_rows);
    basis.plan(memory, freedoms);
    stairs.plan(memory, freedoms, island_rows);
  }
};

/// It overwrites the world's `forces` and `change`, and the island's algebra, gain and `at.f`.
template <class Team>
class IslandAdjoint {
 public:
  STICTION_HD IslandAdjoint(const Team& team, const World<double>& world, const AdjointArrays& own)
      : team_(team),
        world_(world),
        system_(world.system),
        algebra_(world.system.algebra),
        at_(world.at),
        own_(own),
        size_(world.input.freedoms),
        forces_(world.forces),
        momenta_(world.change),
        active_(team, world, own.rows, own.scales) {}

  /// `seed(index)` gives a constraint's g_x. It sets p, replaces f by M p, and leaves y in `at.dx`
  /// and g_x + J p in `at.x`. Returns false if the equations are singular.
  template <class Seed>
  [[nodiscard]] STICTION_HD bool solve(const Seed& seed, double* f, double* p) {
    if (!factorise()) return false;
    team_.distribute(size_, [&](int j) {
      forces_[j] = f[j];
      momenta_[j] = p[j] = 0;
    });
    team_.for_each(system_.count, [&](int index) {
      at_.x[index] = seed(index);
      at_.dx[index] = {};
    });
    find_rates();
    const auto add_seed = [this](Largest& found, int at) {
      const ActiveRow& row = own_.rows[at];
      found.add(std::abs(at_.f[row.index][row.axis]) / row.size);
    };
    const auto speed_of_seeds = team_.template reduce<Largest>(active_.count(), add_seed);
    const double goal = world_.input.in_float() ? kRefined<float> : kRefined<double>;
    Imbalance imbalance;
    STICTION_UNROLL(1)
    for (int round = 0; round < kMostAdjointSolves; ++round) {
      correct_p(p);
      team_.for_each(system_.count, [&](int index) { at_.x[index] = seed(index); });
      world_.for_each_row(team_, [&](int index, int k, const auto* row) {
        at_.x[index][k] += world_.rate(row, p);
      });
      find_rates();
      imbalance = balance_forces(f, p, /*trusts_soft_rows=*/round > 0);
      imbalance.speed.merge(speed_of_seeds);
      if (round > 0 && imbalance.is_within(goal)) break;
    }
    // On a light body, f + Jᵀy would be a small difference of large forces.
    team_.for_each(size_, [&](int j) { f[j] = momenta_[j]; });
    return imbalance.has_settled();
  }

 private:
  [[nodiscard]] STICTION_HD bool factorise() {
    if (!find_basis()) return false;
    add_pushes();
    return eliminate_with_pivoting(team_, algebra_.factors, algebra_.inverse_pivots, own_.order);
  }

  /// At first every small remainder passes for drift. If that loses rank which the rigid rows are
  /// sure to have, the staircase alone says what is drift.
  [[nodiscard]] STICTION_HD bool find_basis() {
    const auto add_rigid = [this](int& found, int at) { found += active_[at].is_rigid ? 1 : 0; };
    const bool has_rigid = team_.template reduce<int>(active_.count(), add_rigid) > 0;
    STICTION_UNROLL(1)
    for (bool is_strict = false;; is_strict = true) {
      const int least =
          has_rigid ? Staircase(team_, active_, algebra_, own_.stairs).find_rank(is_strict) : 0;
      write_mass();
      rank_ = own_.basis.find(team_, algebra_, own_.rows, active_.count());
      if (least == 0 || (rank_of_rigid_rows() >= least && !sways())) return true;
      if (is_strict) return false;
    }
  }

  /// The columns of Q in which they have more than noise.
  [[nodiscard]] STICTION_HD int rank_of_rigid_rows() const {
    return team_.template reduce<int>(rank_, [this](int& found, int k) {
      STICTION_UNROLL(1)
      for (int at = 0; at < active_.count(); ++at) {
        if (active_[at].is_rigid && std::abs(algebra_.y[at][k]) > active_[at].noise) {
          ++found;
          return;
        }
      }
    });
  }

  /// Whether T leaves a motion free that the stairs forbid. The ranks alone miss that if the
  /// staircase has doubted a loop that holds.
  [[nodiscard]] STICTION_HD bool sways() const {
    double* const x = algebra_.work;
    team_.for_each(size_, [&](int j) { x[j] = own_.stairs.freedom(j).gauge; });
    own_.basis.transform(team_, rank_, x);
    const auto add = [&](Largest& found, int k) { found.add(std::abs(x[rank_ + k])); };
    return team_.template reduce<Largest>(size_ - rank_, add).value > kMostSway;
  }

  STICTION_HD void write_mass() const {
    const SmallMatrix<double> a = algebra_.factors;
    const double* const scales = own_.scales;
    team_.for_each(size_, [&](int i) {
      const double factor = active_.unit() * scales[i];
      world_.input.given.mass.visit([&](const auto* mass) {
        STICTION_UNROLL(2)
        for (int j = 0; j < size_; ++j) {
          a[i][j] = factor * (0.5 * mass[i * size_ + j] + 0.5 * mass[j * size_ + i]) * scales[j];
        }
      });
    });
  }

  /// Adds Bᵀ[Q 0] to M T.
  STICTION_HD void add_pushes() const {
    const GainRow<double>* const terms = system_.gain;
    const int count = active_.list_pushes(team_, system_.gain);
    const SmallMatrix<double> a = algebra_.factors;
    const auto add_row = [&](const auto* jacobian, int j) {
      const double scale = own_.scales[j];
      STICTION_UNROLL(1)
      for (int tile = 0; tile < a.tiles(); ++tile) {
        SmallMatrix<double>::Tile sums{};
        a.add_to(sums, tile, j, 1);
        STICTION_UNROLL(1)
        for (int at = 0; at < count; ++at) {
          const auto [row, columns, values] = terms[at];
          double push = 0;
          for (int k = 0; k < 3; ++k) push += values[k] * jacobian[columns[k] * size_ + j];
          algebra_.y.add_to(sums, tile, row, push * scale);
        }
        a.store(sums, tile, j);
      }
    };
    world_.input.given.jacobian.visit(
        [&](const auto* jacobian) { team_.for_each(size_, [&](int j) { add_row(jacobian, j); }); });
  }

  /// From g_x + J p, sets `at.f` to B p + g, in each constraint's own axes and without weights.
  STICTION_HD void find_rates() const {
    const int contacts = system_.layout.contacts;
    team_.for_each(system_.count, [&](int index) {
      const Linearisation& line = at_.lines[index];
      Triple own = line.to_own_axes(at_.x[index]);
      own[0] += line.k * own[1];
      const bool may_scale = world_.input.scaled_by != nullptr && index < contacts;
      for (int row = contacts; may_scale && line.b[0] != 0 && row < system_.count; ++row) {
        if (system_.laws[row].bounds.scaled_by == index) own[0] += at_.lines[row].k * at_.x[row][0];
      }
      at_.f[index] = own;
    });
  }

  /// An active row's B p + g + y, weighed.
  [[nodiscard]] STICTION_HD double rate_residual(const ActiveRow& row) const {
    const double y = at_.lines[row.index].to_own_axes(at_.dx[row.index])[row.axis];
    return row.weight * (at_.f[row.index][row.axis] + row.compliance * y);
  }

  /// Sets the algebra's `work` to Tᵀ(f + Aᵀy - M p).
  STICTION_HD void find_force_residuals() const {
    team_.for_each(size_, [this](int j) {
      algebra_.work[j] = active_.unit() * own_.scales[j] * (forces_[j] - momenta_[j]);
    });
    own_.basis.transform(team_, rank_, algebra_.work);
  }

  STICTION_HD void correct_p(double* p) const {
    double* const x = algebra_.work;
    const SmallMatrix<double> product = algebra_.whitened;
    find_force_residuals();
    team_.for_each(active_.count(),
                   [this](int at) { algebra_.impulses[at] = rate_residual(own_.rows[at]); });
    multiply_transposed(team_, algebra_.y, active_.count(), algebra_.impulses, product);
    team_.for_each(size_, [&](int k) { x[k] -= product[0][k]; });
    substitute(team_, algebra_.factors, algebra_.inverse_pivots, x);
    team_.for_each(size_, [&](int k) { p[own_.order[k]] += x[k] * own_.scales[own_.order[k]]; });
  }

  /// Adds the least change to y that balances the forces. Redundant rows then share by their
  /// stiffness. Only the rates of soft rows can tell how a loss asks them to share otherwise.
  STICTION_HD void correct_y(bool trusts_soft_rows) const {
    const SmallMatrix<double> q = algebra_.y;
    double* const change = algebra_.rates;
    find_force_residuals();
    team_.distribute(active_.count(), [&](int at) {
      const ActiveRow& row = own_.rows[at];
      change[at] = trusts_soft_rows && !row.is_rigid ? -rate_residual(row) : 0;
    });
    // Taking the columns backwards makes up for their lost orthogonality (Björck, 1994).
    STICTION_UNROLL(1)
    for (int k = rank_ - 1; k >= 0; --k) {
      const auto add = [&](double& sum, int at) { sum += q[at][k] * change[at]; };
      const auto given = team_.template reduce<double>(active_.count(), add);
      const double share = (algebra_.work[k] + given) * own_.basis.shares[k][k];
      team_.distribute(active_.count(), [&](int at) { change[at] -= share * q[at][k]; });
    }
    team_.sync();
    // A constraint's first row adds those of its tangents too.
    team_.for_each(active_.count(), [&](int first) {
      if (own_.rows[first].axis != 0) return;
      const int index = own_.rows[first].index;
      Triple own{};
      for (int at = first; at < active_.count() && own_.rows[at].index == index; ++at) {
        own[own_.rows[at].axis] = change[at] / active_.unit() * own_.rows[at].weight;
      }
      at_.dx[index] = math::plus(at_.dx[index], at_.lines[index].from_own_axes(own));
    });
  }

  /// Brings M p, y and f + Jᵀy up to date with a new p.
  [[nodiscard]] STICTION_HD Imbalance balance_forces(const double* f, const double* p,
                                                     bool trusts_soft_rows) const {
    Imbalance found;
    const auto add = [this](Largest& forces, Largest& speeds, int j, double force) {
      // A fast body elsewhere in the world must not set the scale.
      if (!world_.graph.island_moves(j)) return;
      forces.add(std::abs(force) * own_.scales[j]);
      speeds.add(std::abs(force) / (own_.scales[j] * world_.input.own_mass(j)));
    };
    team_.distribute(size_, [&](int j) {
      const double momentum = world_.input.given.mass.visit(
          [&](const auto* mass) { return world_.mass.times(mass, j, p); });
      add(found.force, found.speed, j, std::abs(momentum) + std::abs(f[j]));
      add(found.force_error, found.speed_change, j, momentum - momenta_[j]);
      momenta_[j] = momentum;
    });
    found.speed_error = found.speed_change;
    correct_y(trusts_soft_rows);
    team_.distribute(size_, [&](int j) {
      forces_[j] = f[j] + world_.force_on(j, at_.dx);
      add(found.force_error, found.speed_error, j, forces_[j] - momenta_[j]);
    });
    return team_.combine(found);
  }

  const Team& team_;
  const World<double>& world_;
  const System<SmallAlgebra<double>>& system_;
  const SmallAlgebra<double>& algebra_;
  const WarmArrays& at_;
  const AdjointArrays& own_;
  int size_;
  /// f + Jᵀy and M p
  double* forces_;
  double* momenta_;
  ActiveRows active_;
  int rank_ = 0;
};

}  // namespace stiction::kernels::joint
