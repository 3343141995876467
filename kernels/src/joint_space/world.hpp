#pragma once

// What the solve and the derivative of one world of a batch share: its memory, the check of its
// input, one island after another as a System, and the float64 check of that island's impulses.
//
// The members of a team share one World. Only the leader changes it, between barriers.

#include "graph/block_pattern.hpp"
#include "joint_space/tiered_arena.hpp"
#include "joint_space/world_graph.hpp"
#include "joint_space/world_mass.hpp"

namespace stiction::kernels::joint {

template <class Real>
struct World {
  WorldInput input{};
  TieredArena memory{};
  WorldMass<Real> mass{};
  WorldGraph graph{};
  /// Of the present island. Its impulses are `at.best`.
  System<SmallAlgebra<Real>> system{};
  WarmArrays at{};
  /// The slot of each of its constraints.
  int* slots = nullptr;

  /// These have an entry for each freedom. The first two are Jᵀx and M⁻¹Jᵀx of the last check.
  double* forces = nullptr;
  double* change = nullptr;
  /// The sum of the changes of the islands that are done.
  double* total_change = nullptr;

  /// The arrays that are used most come first, and so get the near memory.
  STICTION_HD void plan_world() {
    TieredArena rest = memory;
    system.algebra.plan_world(rest, input.freedoms);
    mass.plan(rest, input.freedoms);
    for (double** array : {&forces, &change, &total_change}) rest.provide(*array, input.freedoms);
    graph.plan(rest, input);
    memory = rest;
  }

  STICTION_HD void plan_island(TieredArena& rest, int contacts, int constraints) {
    system.algebra.plan_island(rest, constraints + 2 * contacts);
    rest.provide(slots, constraints);
    system.plan(rest, contacts, constraints);
    at.plan(rest, constraints);
  }

  /// Calls `plan()` on the leader, which returns whether its arrays fit.
  template <class Team, class Plan>
  [[nodiscard]] STICTION_HD bool take_memory(const Team& team, const Plan& plan) {
    team.sync();
    if (team.leads()) fits_ = plan();
    team.sync();
    return fits_;
  }

  /// Factorises M, and finds the constraints. Returns false for a bad value, or if the world needs
  /// more memory or more precision. `plan_more(constraints)` takes the caller's own arrays.
  template <class Team, class Plan>
  [[nodiscard]] STICTION_HD bool load(const Team& team, const Plan& plan_more) {
    if (!input.has_valid_counts()) return false;
    if (!take_memory(team, [this] { return plan_world(), memory.fits(); })) return false;
    const int constraints = graph.find_constraints(team, input);
    if (constraints < 0 ||
        !mass.factor(team, input.given.mass, system.algebra, input.criteria.tolerance)) {
      return false;
    }
    const int blocks = graph.find_blocks(team, mass.first_coupled, input.freedoms);
    const auto plan = [&] {
      graph.plan_islands(memory, constraints, blocks);
      plan_more(constraints);
      return memory.fits();
    };
    if (!take_memory(team, plan) || !graph.link(team, input)) return false;
    int faults = team.template accumulate<int>(constraints, [this](int& found, int place) {
      found += input.has_valid_values(graph.slots[place]) ? 0 : 1;
    });
    faults += team.template accumulate<int>(input.freedoms, [this](int& found, int j) {
      found += std::abs(input.given.velocity[j]) <= kWidestScale ? 0 : 1;
      total_change[j] = 0;
    });
    return team.combine(faults) == 0;
  }

  /// Makes the graph's last island the system, with the caller's impulses. Returns false if it does
  /// not fit. `plan_more(memory)` takes the caller's own arrays.
  template <class Team, class Plan>
  [[nodiscard]] STICTION_HD bool gather(const Team& team, int count, const Plan& plan_more) {
    const int contacts = team.template reduce<int>(count, [this](int& found, int index) {
      found += graph.slots[graph.members[index]] < input.contacts ? 1 : 0;
    });
    const auto plan = [&] {
      TieredArena rest = memory;
      plan_island(rest, contacts, count);
      plan_more(rest);
      return rest.fits();
    };
    if (!take_memory(team, plan)) return false;
    fill_system(team);
    return true;
  }

  /// The row of J that a row of the island is.
  [[nodiscard]] STICTION_HD int given_row(int row) const {
    const int index = system.layout.constraint_of(row);
    return input.layout().first_row_of(slots[index]) + row - system.layout.first_row_of(index);
  }

  /// The divisor of the island's error.
  template <class Team>
  [[nodiscard]] STICTION_HD_RARE double find_need(const Team& team) const {
    const auto add = [this](Largest& found, int index) { found.add(system.laws[index].need()); };
    return divisor_of(team.template reduce<Largest>(system.count, add).value,
                      input.criteria.least_q);
  }

  /// One entry of Jᵀx, over the island.
  [[nodiscard]] STICTION_HD double force_on(int freedom, const Triple* x) const {
    return input.given.jacobian.visit([&](const auto* jacobian) {
      const int stride = input.freedoms;
      const int contacts = system.layout.contacts;
      const auto* column = jacobian + freedom;
      double sum = 0;
      STICTION_UNROLL(1)
      for (int index = 0; index < contacts; ++index) {
        const auto* first = column + 3 * slots[index] * stride;
        sum += math::dot(x[index], Triple{first[0], first[stride], first[2 * stride]});
      }
      column += 2 * input.contacts * stride;
      STICTION_UNROLL(2)
      for (int index = contacts; index < system.count; ++index) {
        sum += x[index][0] * column[slots[index] * stride];
      }
      return sum;
    });
  }

  /// Finds the velocities `at.u` of the island's impulses from M and J themselves, and returns
  /// their largest residual, which is right to within `accuracy` if M allows that.
  template <class Team>
  [[nodiscard]] STICTION_HD_RARE double check(const Team& team, double accuracy) const {
    team.for_each(input.freedoms, [this](int j) { forces[j] = force_on(j, at.best); });
    // An error δ of the joint velocities adds at most √(Wᵢᵢ δᵀM δ) to a row's.
    const auto add_diagonal = [this](Largest& found, int index) {
      found.add(math::largest_magnitude(system.laws[index].diagonal));
    };
    const double reach = std::sqrt(team.template reduce<Largest>(system.count, add_diagonal).value);
    const double doubt =
        reach * mass.solve(team, input.given.mass, system.algebra, forces, change, accuracy / reach,
                           [this](int j) { return exact_force_on(j); });
    for_each_row(team, [this](int index, int k, const auto* row) {
      at.u[index][k] = rate(row, change) + system.compliance[index][k] * at.best[index][k];
    });
    const auto add = [&](Largest& found, int index) {
      const ConstraintLaw& law = system.laws[index];
      const int anchor = law.bounds.scaled_by;
      const auto terms = law.error(at.best[index], at.u[index], anchor < 0 ? 0 : at.best[anchor][0],
                                   ErrorMeasure::scaled);
      at.u[index] = math::plus(at.u[index], law.q);
      found.add(terms.residual - terms.rounding + (doubt <= accuracy ? 0 : doubt));
    };
    return team.template reduce<Largest>(system.count, add).value;
  }

  template <class Team>
  STICTION_HD void keep_change(const Team& team) const {
    team.for_each(input.freedoms, [this](int j) { total_change[j] += change[j]; });
  }

  /// A row of J times `v`.
  template <class T>
  [[nodiscard]] STICTION_HD double rate(const T* row, const double* v) const {
    double sum = 0;
    STICTION_UNROLL(4)
    for (int j = 0; j < input.freedoms; ++j) sum += row[j] * v[j];
    return sum;
  }

  /// Calls `use(constraint, axis, its row of J)` for each row of the island.
  template <class Team, class Use>
  STICTION_HD void for_each_row(const Team& team, const Use& use) const {
    team.for_each(system.rows(), [&](int row) {
      const int index = system.layout.constraint_of(row);
      input.with_row(given_row(row), [&](const auto* entries) {
        use(index, row - system.layout.first_row_of(index), entries);
      });
    });
  }

 private:
  [[nodiscard]] STICTION_HD_RARE math::CompensatedSum exact_force_on(int freedom) const {
    math::CompensatedSum sum;
    STICTION_UNROLL(1)
    for (int row = 0; row < system.rows(); ++row) {
      const int index = system.layout.constraint_of(row);
      sum.add_product(input.given.jacobian[given_row(row) * input.freedoms + freedom],
                      at.best[index][row - system.layout.first_row_of(index)]);
    }
    return sum;
  }

  /// Sets a row of Y, and returns the sum of its squares.
  template <class T>
  STICTION_HD double whiten(const T* entries, int row) const {
    const SmallMatrix<Real> root = mass.root;
    const SmallMatrix<Real> y = system.algebra.y;
    const auto work = [&] {
      STICTION_UNROLL(1)
      for (int tile = 0; tile < root.tiles(); ++tile) {
        typename SmallMatrix<Real>::Tile sums{};
        STICTION_UNROLL(2)
        for (int j = 0; j < root.columns; ++j) {
          root.add_to(sums, tile, j, static_cast<Real>(entries[j]));
        }
        y.store(sums, tile, row);
      }
      return y.dot(row, y.packed(row));
    };
    return with_arrays(work, root.data, y.data);
  }

  template <class Team>
  STICTION_HD_RARE void fill_system(const Team& team) const {
    team.for_each(system.count, [this](int index) {
      const int slot = slots[index] = graph.slots[graph.members[index]];
      system.laws[index] = input.law_of(slot);
      system.compliance[index] = input.read(input.given.compliance, slot);
      at.best[index] = input.read(input.impulses, slot);
      at.dx[index] = input.read(input.given.target, slot);
      at.u[index] = at.f[index] = {};
    });
    team.for_each(input.freedoms, [this](int j) { change[j] = input.given.velocity[j]; });
    // Until the laws are whole, dx holds the targets, and f the size of the terms of q.
    for_each_row(team, [this](int index, int k, const auto* row) {
      double sum = -at.dx[index][k];
      double size = std::abs(sum);
      const double zero = graph.zero;
      bool is_zero = true;
      STICTION_UNROLL(4)
      for (int j = 0; j < input.freedoms; ++j) {
        sum += row[j] * change[j];
        size += std::abs(row[j] * change[j]);
        is_zero = is_zero && std::abs(row[j]) <= zero;
      }
      at.f[index][k] = size;
      system.laws[index].q[k] = sum;
      const int own = system.layout.first_row_of(index) + k;
      const double mobility = whiten(row, own);
      if (is_zero) system.algebra.scale(own, 0);
      system.laws[index].diagonal[k] = (is_zero ? 0 : mobility) + system.compliance[index][k];
    });
    const double rounding =
        input.in_float() ? math::kRoundingOfTerms<float> : math::kRoundingOfTerms<double>;
    team.for_each(system.count, [&](int index) {
      ConstraintLaw& law = system.laws[index];
      law.rounding = math::larger(rounding * math::largest_magnitude(at.f[index]),
                                  math::kRoundingOfCheck * math::largest_magnitude(law.q));
      int& anchor = law.bounds.scaled_by;
      if (anchor >= 0) anchor = math::index_in(slots, system.count, anchor);
    });
  }

  bool fits_ = false;
};

}  // namespace stiction::kernels::joint
