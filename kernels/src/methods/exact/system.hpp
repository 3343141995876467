#pragma once

// The methods that factorise are written against a system, which is their linear solver:
//
//   island()                            the laws, in the units of spaces/scaled_island.hpp
//   multiply(team, x, u, weight)        u = W x + weight q
//   is_symmetric(team)                  whether W is
//   factor(team, lines)                 false if the equations are singular
//   solve(team, lines, f, dx, du)       `du` may be null

#include "spaces/scaled_island.hpp"

namespace stiction::kernels::math {

/// The system of any space, by any factorisation.
template <class Space, class Factors>
struct LinearSystem {
  Space space{};
  Factors factors{};
  double* values = nullptr;
  double* unknowns = nullptr;

  /// Once the space has its plan.
  template <class Memory>
  STICTION_HD void plan(Memory& memory) {
    memory.provide(values, space.pattern.values());
    memory.provide(unknowns, space.pattern.rows());
    factors.plan(memory, space.pattern);
  }

  [[nodiscard]] STICTION_HD const ScaledIsland& island() const { return space.island; }

  template <class Team>
  STICTION_HD_RARE void multiply(const Team& team, const Triple* x, Triple* u,
                                 double weight) const {
    space.multiply(team, x, [&](int index, const Triple& product) {
      const ScaledLaw& law = island().laws[index];
      u[index] = plus(plus(product, times(x[index], law.softness)), times(law.q, weight));
    });
  }

  template <class Team>
  [[nodiscard]] STICTION_HD_RARE bool is_symmetric(const Team& team) const {
    return space.is_symmetric(team);
  }

  template <class Team>
  [[nodiscard]] STICTION_HD_RARE bool factor(const Team& team, const Linearisation* lines) const {
    const bool symmetric = space.assemble(team, lines, values, factors.interruption());
    return factors.factor(team, space.pattern, values, symmetric);
  }

  template <class Team>
  STICTION_HD_RARE void solve(const Team& team, const Linearisation* lines, const Triple* f,
                              Triple* dx, Triple* du) const {
    space.reduce(team, lines, f, dx, unknowns);
    factors.solve(team, unknowns);
    space.expand(team, unknowns, dx, du);
  }
};

/// u = W x + q
template <class Team, class System>
STICTION_HD void find_velocities(const Team& team, const System& system, const Triple* x,
                                 Triple* u) {
  system.multiply(team, x, u, 1);
}

/// The arrays that the methods use in turn, with an entry for each constraint.
struct Iterates {
  /// What a method keeps of one constraint must fit in this.
  using Own = std::array<double, 24>;

  Triple* x = nullptr;
  Triple* u = nullptr;
  Triple* f = nullptr;
  Triple* dx = nullptr;
  Triple* du = nullptr;
  Triple* best = nullptr;
  Triple* stress = nullptr;
  Linearisation* lines = nullptr;
  Own* own = nullptr;

  template <class Memory>
  STICTION_HD void plan(Memory& memory, int constraints) {
    for (Triple** array : {&x, &u, &f, &dx, &du, &best, &stress}) {
      memory.provide(*array, constraints);
    }
    memory.provide(lines, constraints);
    memory.provide(own, constraints);
  }

  template <class State>
  [[nodiscard]] STICTION_HD State* states() const {
    static_assert(sizeof(State) <= sizeof(Own));
    return reinterpret_cast<State*>(own);
  }
};

/// Sums, and a largest value, that are taken in one pass.
template <int kCount>
struct Totals {
  std::array<double, kCount> sums{};
  double largest = 0;

  STICTION_HD void merge(const Totals& other) {
    for (int k = 0; k < kCount; ++k) sums[k] += other.sums[k];
    largest = larger(other.largest, largest);
  }
};

}  // namespace stiction::kernels::math
