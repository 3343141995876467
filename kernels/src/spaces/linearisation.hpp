#pragma once

// A space is one island of an operator, in the unknowns in which its linear systems are factorised.
// Every method that factorises asks the same of it: the change dx of the impulses that meets a
// Linearisation at each constraint, where du = W dx. Every space has:
//
//   island, pattern                  its laws, and the pattern of its matrix
//   plan(memory, op, members, ...)   takes its arrays, on one thread; false if they do not fit
//   fill(team, op, state, interruption)
//   multiply(team, x, take)          calls take(constraint, its rows of W x)
//   is_symmetric(team)               whether W is
//   assemble(team, lines, values, interruption)    its matrix; returns whether that is symmetric
//   reduce(team, lines, f, dx, y)    the right side y of that matrix. It may begin dx
//   expand(team, y, dx, du)          from the solution y
//
// Vectors have three entries for each constraint, of which a bounded row uses the first.

#include "operators/law.hpp"

namespace stiction::kernels::math {

using Triple = Vector3<double>;

STICTION_HD Triple each_times(const Triple& a, const Triple& b) {
  return {a[0] * b[0], a[1] * b[1], a[2] * b[2]};
}

/// A constraint's law, to first order. In the axes of its normal, of a tangent t and of the tangent
/// across that, a contact has the equations
///
///   a₀ dx₀ + b₀ du₀         = f₀
///   a₁ dx₁ + b₁ du₁ - k dx₀ = f₁
///   a₂ dx₂ + b₂ du₂         = f₂
///
/// A bounded row has the first, less k times the dx of the impulse that scales its bounds. Every a
/// is positive, and no b is negative.
struct Linearisation {
  Triple a{1, 1, 1};
  Triple b{};
  std::array<double, 2> t{1, 0};
  double k = 0;

  [[nodiscard]] STICTION_HD Triple to_own_axes(const Triple& v) const {
    return {v[0], t[0] * v[1] + t[1] * v[2], t[0] * v[2] - t[1] * v[1]};
  }

  [[nodiscard]] STICTION_HD Triple from_own_axes(const Triple& v) const {
    return {v[0], t[0] * v[1] - t[1] * v[2], t[1] * v[1] + t[0] * v[2]};
  }

  /// The matrix that has this diagonal in these axes, and `below` under its first entry.
  [[nodiscard]] STICTION_HD Block matrix(const Triple& diagonal, double below) const {
    const double mixed = t[0] * t[1] * (diagonal[1] - diagonal[2]);
    return {{{diagonal[0], 0, 0},
             {below * t[0], t[0] * t[0] * diagonal[1] + t[1] * t[1] * diagonal[2], mixed},
             {below * t[1], mixed, t[1] * t[1] * diagonal[1] + t[0] * t[0] * diagonal[2]}}};
  }

  // With du = du' + C dx, a contact's equations give dx = x̂ - G du'.

  /// Of the diagonal of A + B C.
  [[nodiscard]] STICTION_HD Triple inverse_pivots(const Triple& compliance) const {
    const Triple pivots = plus(a, each_times(b, compliance));
    return {1 / pivots[0], 1 / pivots[1], 1 / pivots[2]};
  }

  /// G
  [[nodiscard]] STICTION_HD Block gain(const Triple& inverse) const {
    return matrix(each_times(b, inverse), k * b[0] * inverse[0] * inverse[1]);
  }

  /// x̂
  [[nodiscard]] STICTION_HD Triple change_at_rest(const Triple& inverse, const Triple& f) const {
    Triple own = each_times(f, inverse);
    own[1] += k * own[0] * inverse[1];
    return from_own_axes(own);
  }
};

STICTION_HD Triple times(const Block& matrix, const Triple& v) {
  return {dot(matrix[0], v), dot(matrix[1], v), dot(matrix[2], v)};
}

/// The length of a contact's tangent part. Scaled values need no guard against overflow.
STICTION_HD double slip_of(const Triple& v) { return std::sqrt(v[1] * v[1] + v[2] * v[2]); }

}  // namespace stiction::kernels::math
