#pragma once

// The three laws behind one interface, so that a schedule is written once for all of them.
//
// A law covers a unit of kRows rows, and holds that unit's constants. With g = (W x) for the unit,
// its push is gain g + drift. A default-constructed law never moves, and pads a band.

#include <array>
#include <cmath>
#include <limits>

#include "math/scalar.hpp"
#include "stiction/kernels/internal/dense.hpp"
#include "stiction/kernels/internal/zero_rows.hpp"

namespace stiction::kernels::math {

/// The largest diagonal entry that counts as zero.
template <class T>
STICTION_HD T zero_diagonal(const SolveState& state) {
  return static_cast<T>(kZeroDiagonal<T> * state.largest_diagonal);
}

template <class T, int kCount>
struct Steps {
  using Scalar = T;
  using Rows = std::array<T, kCount>;
  static constexpr int kRows = kCount;

  Rows gain{};
  Rows drift{};
  T weight = 0;  // turns a change of impulse into the velocity error that caused it

  /// The row whose impulse scales this unit's bounds, or -1. Its impulse is the `anchor` below.
  [[nodiscard]] STICTION_HD static constexpr int link() { return -1; }
  static constexpr bool kLinked = false;

  /// gain = -ω/W_ii and drift = gain q for the unit's first row.
  ///
  /// A row whose diagonal is at most `zero` has no step. If W is semidefinite the whole row is
  /// zero, so its velocity is q, and it goes straight to the bound that q drives it to, if there is
  /// one. A row of rounding does so only where the bound is too near for its column to matter.
  STICTION_HD void load_first_row(const DenseProblem<T>& problem, int row, T zero, T lower,
                                  T upper) {
    const T diagonal = problem.at(row, row);
    const T step = problem.relaxation / diagonal;
    const T q = problem.q[row];
    if (diagonal > zero && step > 0 && std::isfinite(step)) {
      gain[0] = -step;
      drift[0] = -step * q;
      weight = 1 / step;
      return;
    }
    weight = 1;
    const T bound = q > 0 ? lower : upper;
    const T reach = diagonal > 0 ? std::abs(bound) * std::sqrt(diagonal) * std::sqrt(zero) : 0;
    if (q == 0 || !std::isfinite(bound) || reach > T(kZeroDiagonal<T>) * std::abs(q)) return;
    drift[0] = q > 0 ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
  }
};

/// x ≥ 0
template <class T>
struct Unilateral : Steps<T, 1> {
  using Rows = std::array<T, 1>;

  STICTION_HD static Unilateral load(const DenseProblem<T>& problem, int row, T zero) {
    const bool closed = problem.is_closed(row);
    Unilateral law;
    law.load_first_row(problem, row, zero, 0, std::numeric_limits<T>::infinity());
    return closed ? Unilateral{} : law;
  }

  [[nodiscard]] STICTION_HD Rows change(const Rows& push, const Rows& x, T /*anchor*/) const {
    return {unilateral_change(push[0], x[0])};
  }

  [[nodiscard]] STICTION_HD Rows apply(const Rows& change, const Rows& x, T /*anchor*/) const {
    return {x[0] + change[0]};
  }
};

/// lower ≤ x ≤ upper, where each bound is a constant or a multiple of |anchor|.
template <class T>
struct Bounded : Steps<T, 1> {
  using Rows = std::array<T, 1>;
  static constexpr bool kLinked = true;

  struct Bound {
    T constant = 0;
    T slope = 0;

    // An infinite bound stays a constant, since ∞ × 0 has no value.
    STICTION_HD static Bound of(T value, bool scaled) {
      return scaled && std::isfinite(value) ? Bound{0, value} : Bound{value, 0};
    }
    [[nodiscard]] STICTION_HD T at(T anchor) const { return slope * std::abs(anchor) + constant; }
  };

  Bound lower{};
  Bound upper{};
  int scaled_by = -1;

  STICTION_HD static Bounded load(const DenseProblem<T>& problem, int row, T zero) {
    const bool closed = problem.is_closed(row);
    Bounded law;
    law.load_first_row(problem, row, zero, problem.lower[row], problem.upper[row]);
    law.scaled_by = problem.scaled_by != nullptr ? problem.scaled_by[row] : -1;
    law.lower = Bound::of(problem.lower[row], law.scaled_by >= 0);
    law.upper = Bound::of(problem.upper[row], law.scaled_by >= 0);
    return closed ? Bounded{} : law;
  }

  [[nodiscard]] STICTION_HD int link() const { return scaled_by; }

  [[nodiscard]] STICTION_HD Rows change(const Rows& push, const Rows& x, T anchor) const {
    return {bounded_change(push[0], x[0], lower.at(anchor), upper.at(anchor))};
  }

  /// Clamps again, since x + (bound - x) can round to just outside the bound.
  [[nodiscard]] STICTION_HD Rows apply(const Rows& change, const Rows& x, T anchor) const {
    return {smaller(larger(x[0] + change[0], lower.at(anchor)), upper.at(anchor))};
  }
};

/// ‖x_t‖ ≤ μ x_n
template <class T>
struct Coulomb : Steps<T, 3> {
  using Rows = std::array<T, 3>;

  std::array<T, 2> coupling{};
  T mu = 0;

  // s = ω/λ, where λ = (a + b)/2 + √(((a - b)/2)² + c²) is the larger eigenvalue of the symmetric
  // part [a c; c b] of W_tt. Tangents that cannot move take the normal's step.
  STICTION_HD static Coulomb load(const DenseProblem<T>& problem, int row, T zero) {
    const bool closed = problem.is_closed(row / 3);
    Coulomb law;
    law.load_first_row(problem, row, zero, 0, std::numeric_limits<T>::infinity());
    const T a = problem.at(row + 1, row + 1);
    const T b = problem.at(row + 2, row + 2);
    const T c = (problem.at(row + 1, row + 2) + problem.at(row + 2, row + 1)) / 2;
    const T lambda = (a + b) / 2 + std::hypot((a - b) / 2, c);
    const T step = problem.relaxation / lambda;
    const T gain = lambda > zero && step > 0 && std::isfinite(step) ? -step : law.gain[0];
    for (int t = 1; t < 3; ++t) {
      law.gain[t] = gain;
      law.drift[t] = gain * problem.q[row + t];
      law.coupling[t - 1] = gain * problem.at(row + t, row);
    }
    law.mu = problem.mu[row / 3];
    return closed ? Coulomb{} : law;
  }

  [[nodiscard]] STICTION_HD Rows change(const Rows& push, const Rows& x, T /*anchor*/) const {
    return coulomb_change(push, x, coupling, mu);
  }

  [[nodiscard]] STICTION_HD Rows apply(const Rows& change, const Rows& x, T /*anchor*/) const {
    return {x[0] + change[0], x[1] + change[1], x[2] + change[2]};
  }
};

/// A unit's share of SolveState::step, squared.
template <class L>
STICTION_HD double squared_step(const L& law, const typename L::Rows& before,
                                const typename L::Rows& after, double scale) {
  double sum = 0;
  for (int k = 0; k < L::kRows; ++k) {
    const double step = static_cast<double>(after[k] - before[k]) * law.weight * scale;
    sum += step * step;
  }
  return sum;
}

/// Updates the unit that starts at `row` of x, given its rows of W x. Returns its squared step.
template <class L, class T = typename L::Scalar>
STICTION_HD double update_unit(const L& law, const typename L::Rows& product, T* x, int row,
                               double scale) {
  typename L::Rows push{};
  typename L::Rows before{};
  for (int k = 0; k < L::kRows; ++k) {
    push[k] = law.gain[k] * product[k] + law.drift[k];
    before[k] = x[row + k];
  }
  const T anchor = law.link() >= 0 ? x[law.link()] : T(0);
  const typename L::Rows after = law.apply(law.change(push, before, anchor), before, anchor);
  for (int k = 0; k < L::kRows; ++k) x[row + k] = after[k];
  return squared_step(law, before, after, scale);
}

/// Calls `visit` with a value of the problem's law type.
template <class T, class Visitor>
decltype(auto) with_law(const DenseProblem<T>& problem, Visitor visit) {
  if (problem.law == Law::unilateral) return visit(Unilateral<T>{});
  if (problem.law == Law::bounded) return visit(Bounded<T>{});
  return visit(Coulomb<T>{});
}

}  // namespace stiction::kernels::math
