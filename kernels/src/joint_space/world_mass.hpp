#pragma once

// The mass matrix of one world of a batch. Its factors may be in float. Iterative refinement then
// makes a solve as exact as the check needs it, against the caller's own M.

#include <limits>

#include "joint_space/exact_sums.hpp"
#include "joint_space/small_algebra.hpp"
#include "joint_space/warm_newton.hpp"
#include "joint_space/world_input.hpp"

namespace stiction::kernels::joint {

template <class Real>
struct WorldMass {
  /// Z, with M⁻¹ = Z Zᵀ.
  SmallMatrix<Real> root{};
  /// For each freedom, the first that M couples it with.
  int* first_coupled = nullptr;
  bool is_symmetric = true;
  bool sums_exactly = false;

  template <class Memory>
  STICTION_HD void plan(Memory& memory, int freedoms) {
    root.plan(memory, freedoms, freedoms);
    memory.provide(first_coupled, freedoms);
  }

  /// Returns false unless M is within range, symmetric and, in this precision, positive definite.
  template <class Team>
  [[nodiscard]] STICTION_HD_RARE bool factor(const Team& team, const Reals& mass,
                                             const SmallAlgebra<Real>& algebra, double tolerance) {
    const SmallMatrix<Real> a = algebra.factors;
    const int size = a.columns;
    const auto asymmetry = team.template reduce<Largest>(size, [&](Largest& found, int i) {
      found.add(mass.visit([&](const auto* given) { return load_row(given, a, i); }));
    });
    if (asymmetry.value > kMostAsymmetry * kMostAsymmetry) return false;
    if (team.leads()) is_symmetric = asymmetry.value == 0;
    Real* const inverses = algebra.inverse_pivots;
    if (!eliminate(team, a, /*inverts=*/true, inverses)) return false;

    // M = L D Lᵀ gives Z = L⁻ᵀ/√D.
    team.for_each(size, [&](int j) { inverses[j] = std::sqrt(inverses[j]); });
    // Pivots alone would miss a freedom that several others nearly replace together.
    const SmallMatrix<Real> z = root;
    const auto largest = team.template reduce<Largest>(size, [&](Largest& found, int i) {
      z.packed(i)[z.packs - 1] = {};
      Real inverse = 0;
      STICTION_UNROLL(1)
      for (int j = 0; j < size; ++j) {
        const Real entry = z[i][j] = j < i ? 0 : inverses[j] * (j == i ? 1 : a[j][i]);
        inverse += entry * entry;
      }
      const double diagonal = mass[i * (size + 1)];
      found.add(is_fair_scale(diagonal) ? inverse * diagonal : HUGE_VAL);
    });
    if (team.leads()) sums_exactly = needs_exact_sums(largest.value, tolerance);
    team.sync();
    return largest.value < 1 / (kLeastPivot * std::numeric_limits<Real>::epsilon());
  }

  /// v = M⁻¹ forces. Returns an estimate of √(δᵀM δ) for the error δ of v, which it tries to bring
  /// below `enough`. `exact_force(i)` gives an entry of the forces with its rounding error.
  template <class Team, class ExactForce>
  STICTION_HD_RARE double solve(const Team& team, const Reals& mass,
                                const SmallAlgebra<Real>& algebra, const double* forces, double* v,
                                double enough, const ExactForce exact_force) const {
    const int size = root.columns;
    Real* const work = algebra.work;
    team.for_each(size, [&](int i) {
      work[i] = static_cast<Real>(forces[i]);
      v[i] = 0;
    });
    double last = 0;
    for (int round = 0;; ++round) {
      const double change = add_response(team, algebra, v);
      // The error shrinks by about the same factor in each round.
      const double left = round == 0 ? change : change * math::smaller(change / last, 1.0);
      const bool stalls = round > 0 && !(change < last / 2);
      if ((round > 0 && left <= enough) || stalls || round == kMostRefinements) return left;
      last = change;
      team.for_each(size, [&](int i) {
        work[i] = static_cast<Real>(mass.visit([&](const auto* given) {
          if (!sums_exactly) return forces[i] - times(given, i, v);
          const auto entry = [=](int j) {
            return 0.5 * given[i * size + j] + 0.5 * given[j * size + i];
          };
          return exact_residual(exact_force(i), entry, size, v);
        }));
      });
    }
  }

  /// Row i of the symmetric part of M times v. Neighbouring lanes read neighbouring entries.
  template <class T>
  [[nodiscard]] STICTION_HD double times(const T* given, int i, const double* v) const {
    const int size = root.columns;
    double sum = 0;
    STICTION_UNROLL(4)
    for (int j = 0; j < size; ++j) sum += given[j * size + i] * v[j];
    if (is_symmetric) return sum;
    STICTION_UNROLL(4)
    for (int j = 0; j < size; ++j) sum += given[i * size + j] * v[j];
    return sum / 2;
  }

 private:
  /// v += Z Zᵀ work. Returns the length of Zᵀ work.
  template <class Team>
  STICTION_HD double add_response(const Team& team, const SmallAlgebra<Real>& algebra,
                                  double* v) const {
    const SmallMatrix<Real> z = root;
    const SmallMatrix<Real> whitened = algebra.whitened;
    const Real* const work = algebra.work;
    const auto respond = [&] {
      multiply_transposed(team, z, z.columns, work, whitened);
      return team.template reduce<double>(z.columns, [&](double& sum, int i) {
        const double own = whitened[0][i];
        sum += own * own;
        v[i] += z.dot(i, whitened.packed(0));
      });
    };
    return std::sqrt(with_arrays(respond, z.data, whitened.data, work));
  }

  /// Returns the square of the row's asymmetry, which is NaN for a value that is not finite.
  template <class T>
  STICTION_HD double load_row(const T* given, const SmallMatrix<Real>& a, int i) const {
    const int size = a.columns;
    a.packed(i)[a.packs - 1] = {};
    int first = i;
    bool is_even = true;
    STICTION_UNROLL(4)
    for (int j = size - 1; j >= 0; --j) {
      const T own = given[i * size + j];
      const T mirror = given[j * size + i];
      a[i][j] = static_cast<Real>(own / 2 + mirror / 2);
      if (j < i && (own != 0 || mirror != 0)) first = j;
      is_even = is_even && own - mirror == 0;
    }
    first_coupled[i] = first;
    if (is_even) return 0;
    Largest asymmetry;
    STICTION_UNROLL(1)
    for (int j = 0; j < size; ++j) {
      const T difference = given[i * size + j] - given[j * size + i];
      if (difference == 0) continue;
      asymmetry.add(
          std::abs(difference / given[i * (size + 1)] * (difference / given[j * (size + 1)])));
    }
    return asymmetry.value;
  }
};

}  // namespace stiction::kernels::joint
