#pragma once

// An operator is a view of one problem, or a batch of them, in the back end's memory. It stands for
// W = J M⁻¹ Jᵀ + C or for W itself, and works in float64 on the caller's own data. Its constraints
// are the contacts, of three rows each, and then the bounded rows. Every operator has:
//
//   allocate(arena, form)            the operator of a form, with its workspace
//   worlds(), world(index)           one world of a batch, as an operator of its own
//   contacts(), constraints()
//   validate(team)                   validates the problem
//   nodes(), link(team, islands), then node_of(constraint, islands)   the graph of its islands
//   prepare(team)                    must come before the next four
//   law(constraint, state)
//   apply<Value>(team, islands, x, map, take)               W x; see below
//   for_each_block(constraint, visit), most_entries(constraint)       a line of W
//   impulse(row)                     the caller's warm start and answer
//   deliver(team, islands)           any other answer that follows from the last product
//
// `apply` calls `take(value, constraint, its rows of W x)` for each constraint that is open, and
// returns as Team::accumulate does. `map` is applied to every factor of W.

#include <cmath>

#include "graph/islands.hpp"
#include "math/residual.hpp"
#include "stiction/kernels/internal/zero_rows.hpp"

namespace stiction::kernels::math {

/// Three rows of W by three columns, of which a bounded row uses the first.
using Block = std::array<Vector3<double>, 3>;

/// How constraints are numbered as rows.
struct RowLayout {
  int contacts = 0;

  [[nodiscard]] STICTION_HD int width_of(int constraint) const {
    return constraint < contacts ? 3 : 1;
  }
  [[nodiscard]] STICTION_HD int first_row_of(int constraint) const {
    return constraint + 2 * (constraint < contacts ? constraint : contacts);
  }
  [[nodiscard]] STICTION_HD int constraint_of(int row) const {
    return row < 3 * contacts ? row / 3 : row - 2 * contacts;
  }

  /// A constraint's entries of a vector, padded with zeros.
  template <class X>
  [[nodiscard]] STICTION_HD Vector3<double> read(const X* x, int constraint) const {
    x += first_row_of(constraint);
    if (constraint < contacts) return {x[0], x[1], x[2]};
    return {x[0], 0, 0};
  }

  template <class X>
  STICTION_HD void write(X* x, int constraint, const Vector3<double>& values) const {
    x += first_row_of(constraint);
    for (int k = 0; k < 3; ++k) {
      if (k < width_of(constraint)) x[k] = static_cast<X>(values[k]);
    }
  }
};

/// All that a method must know of one constraint, apart from the rest of W.
struct ConstraintLaw {
  Vector3<double> q{};
  double mu = 0;
  RowBounds bounds{};
  Vector3<double> diagonal{};
  /// The part of its residual that the caller's precision accounts for.
  double rounding = 0;
  bool is_contact = false;
  /// It moves nothing, and so has no impulse and no error.
  bool idle = false;
  /// Its row is zero, and its q is only rounding.
  bool void_drive = false;

  /// `anchor` is the impulse that scales the bounds.
  [[nodiscard]] STICTION_HD ErrorTerms<double> error(const Vector3<double>& x,
                                                     const Vector3<double>& product, double anchor,
                                                     ErrorMeasure measure) const {
    const Vector3<double> u = plus(product, q);
    ErrorTerms<double> terms =
        is_contact ? contact_error(x, u, q, mu, diagonal[0], measure)
                   : row_error(x[0], u[0], q[0], bounds, anchor, diagonal[0], measure);
    terms.rounding = larger(terms.rounding, rounding);
    return terms;
  }

  [[nodiscard]] STICTION_HD double need() const {
    if (is_contact) return coulomb_need(q, mu);
    return std::abs(bounded_residual(0, q[0], bounds.scaled(0),
                                     impulse_scale(diagonal[0], ErrorMeasure::scaled)));
  }

  /// Whether the first entry of q is to count as 0, since it would drive the impulse of a row that
  /// is `zero` but for rounding on without bound.
  [[nodiscard]] STICTION_HD bool has_no_drive(bool zero) const {
    const bool unbounded =
        is_contact ? q[0] <= 0 : std::isinf(q[0] > 0 ? bounds.lower : bounds.upper);
    return void_drive || (zero && unbounded);
  }

  /// For a matrix of precision T. A zero row may have a q of rounding, which no impulse is to
  /// answer. Its island tells no size for a velocity, and another's must not loosen the test, so
  /// that size is at most 1.
  template <class T>
  STICTION_HD void allow_for_rounding(const SolveState& state) {
    constexpr double kRoomForDrift = 32;
    rounding = kRoundingOfTerms<T> * largest_magnitude(q);
    if (diagonal[0] > kZeroDiagonal<T> * state.largest_diagonal) return;
    const double speed = diagonal[0] > 0 ? kRoomForDrift : smaller(state.largest_need, 1.0);
    void_drive = std::abs(q[0]) <= std::sqrt(kZeroDiagonal<T>) * speed;
    if (void_drive) rounding += std::abs(q[0]);
  }
};

/// What an operator finds out about a problem before its solve.
struct Validation {
  Fault fault{};
  /// These two are only for a matrix.
  double largest_diagonal = 0;
  double largest_need = 0;

  STICTION_HD void add(const ConstraintLaw& law) { merge({{}, law.diagonal[0], law.need()}); }

  STICTION_HD void merge(const Validation& other) {
    fault.merge(other.fault);
    largest_diagonal = larger(other.largest_diagonal, largest_diagonal);
    largest_need = larger(other.largest_need, largest_need);
  }
};

/// One world of an operator. One that does not fit its arrays is empty.
template <class Operator>
struct WorldOf {
  Operator op;
  Offsets first{};
  bool fits = true;
};

}  // namespace stiction::kernels::math
