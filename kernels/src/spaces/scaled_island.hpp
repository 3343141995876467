#pragma once

// An island in units in which its largest need and the first diagonal entry of each constraint are
// near 1, so that the methods can have constants. With a factor s for each constraint, and c for
// the whole:
//
//   W' = s W s,   q' = s q / c,   x = c s x',   u = c u' / s
//
// The factors are powers of two, and round nothing.

#include <cmath>
#include <limits>

#include "exec/summation.hpp"
#include "exec/team.hpp"
#include "graph/block_pattern.hpp"
#include "spaces/linearisation.hpp"

namespace stiction::kernels::math {

/// The constraints of an island, in ascending order.
struct Members {
  const int* constraints = nullptr;
  int count = 0;
};

struct ScaledLaw {
  Triple q{};
  double mu = 0;
  /// Its `scaled_by` counts the island's constraints.
  RowBounds bounds{};
  /// Of W', or 1 for 0. A tangent with one of its own would turn the friction away from the slip.
  double normal_diagonal = 1;
  double tangent_diagonal = 1;
  /// s, or 0 for a constraint that is idle.
  double factor = 0;
  /// A compliance beyond its own, for a constraint that cannot be met.
  double softness = 0;
  bool zero_row = true;
  /// These three are those of the error. The last turns u' into a share of its divisor.
  double rho = 0;
  double rounding = 0;
  double velocity_unit = 0;

  /// With the impulses of the island.
  [[nodiscard]] STICTION_HD std::array<double, 2> bounds_at(const Triple* x) const {
    return bounds.scaled(bounds.scaled_by >= 0 ? x[bounds.scaled_by][0] : 0);
  }
};

/// The power of two that is nearest to 1/√value, within a factor of √2.
STICTION_HD double binary_inverse_root(double value) {
  int exponent = 0;
  std::frexp(value, &exponent);
  return std::ldexp(1.0, -(exponent >> 1));
}

struct ScaledIsland {
  /// What an iterate leaves to be desired.
  struct Score {
    double error = 0;
    /// The error that the impulses would make if they all counted as residuals.
    double size = 0;
  };

  Members members{};
  int contacts = 0;
  ScaledLaw* laws = nullptr;
  double* unit = nullptr;  ///< c
  ErrorMeasure measure = ErrorMeasure::scaled;
  bool in_float = false;

  [[nodiscard]] STICTION_HD int constraints() const { return members.count; }
  [[nodiscard]] STICTION_HD int width_of(int index) const { return index < contacts ? 3 : 1; }
  [[nodiscard]] STICTION_HD int index_of(int constraint) const {
    return index_in(members.constraints, members.count, constraint);
  }

  template <class Memory, class Operator>
  STICTION_HD void plan(Memory& memory, const Operator& op, const Members& given,
                        const SolveState& state) {
    members = given;
    contacts = index_of(op.contacts());
    if (members.constraints[contacts] < op.contacts()) ++contacts;
    measure = state.criteria.measure;
    in_float = sizeof(typename Operator::Scalar) == sizeof(float);
    memory.provide(laws, members.count);
    memory.provide(unit, 1);
  }

  /// `usual` stands in for a diagonal entry of W that is zero.
  template <class Team, class Operator>
  STICTION_HD void fill(const Team& team, const Operator& op, const SolveState& state,
                        double usual) const {
    const auto needs = team.template reduce<Needs>(constraints(), [&](Needs& found, int index) {
      const ConstraintLaw law = op.law(members.constraints[index], state);
      laws[index] = law.idle ? ScaledLaw{.bounds = {0, law.is_contact ? kNoBound<double> : 0}}
                             : scaled_by_diagonal(op, law, state, usual);
      if (law.idle) return;
      const double need = law.void_drive ? 0 : law.need();
      found.largest = larger(need, found.largest);
      found.largest_scaled = larger(need * laws[index].factor, found.largest_scaled);
      if (measure == ErrorMeasure::plain) found.q.add(length(law.q));
    });
    const double root = needs.largest_scaled > 0 ? binary_inverse_root(needs.largest_scaled) : 1;
    const double inverse_unit = root * root;
    const double divisor = larger(measure == ErrorMeasure::scaled ? needs.largest : needs.q.value(),
                                  state.criteria.least_q);
    if (team.leads()) *unit = 1 / inverse_unit;
    team.for_each(constraints(), [&](int index) {
      ScaledLaw& law = laws[index];
      if (law.factor == 0) return;
      const double speed = law.factor * inverse_unit;
      law.q = times(law.q, speed);
      law.rounding *= speed;
      law.velocity_unit = 1 / speed / (divisor > 0 ? divisor : 1);
      const int anchor = law.bounds.scaled_by;
      const double ratio = (anchor >= 0 ? laws[anchor].factor : inverse_unit) / law.factor;
      for (double* bound : {&law.bounds.lower, &law.bounds.upper}) {
        if (std::isfinite(*bound)) *bound *= ratio;
      }
    });
  }

  /// The caller's impulses, in these units.
  template <class Team, class Operator>
  STICTION_HD void read(const Team& team, const Operator& op, Triple* x) const {
    team.for_each(constraints(), [&](int index) {
      const int row = RowLayout{op.contacts()}.first_row_of(members.constraints[index]);
      x[index] = {};
      for (int k = 0; k < width_of(index) && laws[index].factor > 0; ++k) {
        x[index][k] = op.impulse(row + k) / impulse_unit(index);
      }
    });
  }

  template <class Team, class Operator>
  STICTION_HD void write(const Team& team, const Operator& op, const Triple* x) const {
    team.for_each(constraints(), [&](int index) {
      const int row = RowLayout{op.contacts()}.first_row_of(members.constraints[index]);
      for (int k = 0; k < width_of(index); ++k) {
        op.impulse(row + k) =
            static_cast<typename Operator::Scalar>(x[index][k] * impulse_unit(index));
      }
    });
  }

  [[nodiscard]] STICTION_HD double impulse_unit(int index) const {
    return *unit * laws[index].factor;
  }

  /// What is left of a constraint's impulse in the caller's precision.
  [[nodiscard]] STICTION_HD Triple rounded(int index, Triple x) const {
    const double own = impulse_unit(index);
    for (int k = 0; k < 3 && own > 0; ++k) {
      const double given = x[k] * own;
      const bool overflows = in_float && !(std::abs(given) <= std::numeric_limits<float>::max());
      x[k] = overflows ? kNoBound<double> : (in_float ? static_cast<float>(given) : given) / own;
    }
    return x;
  }

  /// The error that a check will find, but for rounding. `u` holds the velocities of `x`.
  template <class Team>
  [[nodiscard]] STICTION_HD Score score(const Team& team, const Triple* x, const Triple* u) const {
    const auto terms = team.template reduce<Terms>(constraints(), [&](Terms& found, int index) {
      const ScaledLaw& law = laws[index];
      const double own = law.velocity_unit * residual(index, x, u[index]);
      found.merge({own * own, own - law.velocity_unit * law.rounding,
                   law.velocity_unit * largest_magnitude(x[index])});
    });
    if (std::isnan(terms.squares)) return {kNoBound<double>, kNoBound<double>};
    return {measure == ErrorMeasure::scaled ? terms.excess : std::sqrt(terms.squares), terms.size};
  }

 private:
  struct Needs {
    double largest = 0;
    double largest_scaled = 0;
    EuclideanNorm q{};

    STICTION_HD void merge(const Needs& other) {
      largest = larger(other.largest, largest);
      largest_scaled = larger(other.largest_scaled, largest_scaled);
      q.merge(other.q);
    }
  };

  struct Terms {
    double squares = 0;
    double excess = 0;
    double size = 0;

    STICTION_HD void merge(const Terms& other) {
      squares += other.squares;
      excess = larger(other.excess, excess);
      size = larger(other.size, size);
    }
  };

  template <class Operator>
  [[nodiscard]] STICTION_HD ScaledLaw scaled_by_diagonal(const Operator& op,
                                                         const ConstraintLaw& law,
                                                         const SolveState& state,
                                                         double usual) const {
    const double first = law.diagonal[0];
    const bool zero = !(first > kZeroDiagonal<typename Operator::Scalar> * state.largest_diagonal);
    const double factor = binary_inverse_root(zero ? usual : first);
    const double tangent = larger(law.diagonal[1], law.diagonal[2]) * factor * factor;
    ScaledLaw own{.q = law.q,
                  .mu = law.mu,
                  .bounds = law.is_contact ? RowBounds{0, kNoBound<double>} : law.bounds,
                  .normal_diagonal = zero ? 1 : first * factor * factor,
                  .tangent_diagonal = tangent > 0 ? tangent : 1,
                  .factor = factor,
                  .zero_row = zero,
                  .rho = impulse_scale(first, measure) * factor * factor,
                  .rounding = larger(law.rounding, kRoundingOfCheck * length(law.q))};
    if (own.bounds.scaled_by >= 0) {
      own.bounds.scaled_by = index_of(RowLayout{op.contacts()}.constraint_of(own.bounds.scaled_by));
    }
    if (law.has_no_drive(zero && first > 0)) own.q[0] = 0;
    return own;
  }

  /// ‖F‖ of one constraint. What it loses beside a huge impulse, Score::size accounts for.
  [[nodiscard]] STICTION_HD double residual(int index, const Triple* x, Triple u) const {
    const ScaledLaw& law = laws[index];
    if (index >= contacts) {
      return std::abs(bounded_residual(x[index][0], u[0], law.bounds_at(x), law.rho));
    }
    if (measure == ErrorMeasure::plain) {
      return length(coulomb_residual(x[index], u, law.mu, law.rho));
    }
    u[0] += law.mu * slip_of(u);
    const Triple impulse = times(x[index], law.rho);
    const Triple miss = minus(impulse, project_on_cone(minus(impulse, u), law.mu));
    return std::sqrt(dot(miss, miss));
  }
};

}  // namespace stiction::kernels::math
