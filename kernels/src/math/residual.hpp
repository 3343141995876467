#pragma once

// The residuals that certify an answer. They are float64, and share nothing with the row update.

#include <array>
#include <cmath>
#include <limits>

#include "math/scalar.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction::kernels::math {

/// The share of a constraint's own q that the arithmetic of a check may add to its residual.
inline constexpr double kRoundingOfCheck = 1e-14;

/// The share of the terms of a velocity that four roundings to T may add to it.
template <class T>
inline constexpr double kRoundingOfTerms = 2 * std::numeric_limits<T>::epsilon();

/// What one constraint adds to the error. Each is a length, in units of velocity.
template <class V>
struct ErrorTerms {
  V residual;
  /// What residuals are relative to: the residual without any impulse, or q for `plain`.
  V reference;
  /// The part of the residual that `scaled` puts down to rounding.
  V rounding;
};

/// ρ, which turns an impulse into a velocity.
STICTION_HD double impulse_scale(double diagonal, ErrorMeasure measure) {
  return measure == ErrorMeasure::scaled && diagonal > 0 ? diagonal : 1;
}

// ρz - clamp(ρz - w, ρ lower, ρ upper) = clamp(w, ρ(z - upper), ρ(z - lower))
//
// The left side would round w away beside a huge z, and look solved. A NaN w stays NaN.
STICTION_HD double bounded_residual(double z, double w, const std::array<double, 2>& bounds,
                                    double rho) {
  const double least = rho * (z - bounds[1]);
  const double most = rho * (z - bounds[0]);
  if (w < least) return least;
  return w > most ? most : w;
}

struct RowBounds {
  double lower = 0;
  double upper = 0;
  int scaled_by = -1;  ///< The row whose |impulse| multiplies the finite bounds, or -1.

  /// With that impulse. An infinite bound stays as it is, since ∞ × 0 has no value.
  [[nodiscard]] STICTION_HD std::array<double, 2> scaled(double anchor) const {
    const double factor = scaled_by >= 0 ? std::abs(anchor) : 1;
    return {std::isfinite(lower) ? lower * factor : lower,
            std::isfinite(upper) ? upper * factor : upper};
  }

  [[nodiscard]] STICTION_HD std::array<double, 2> at(const double* x) const {
    return scaled(scaled_by >= 0 ? x[scaled_by] : 0);
  }
};

/// The nearest point of the Coulomb cone ‖x_t‖ ≤ μ x_n.
STICTION_HD Vector3<double> project_on_cone(const Vector3<double>& x, double mu) {
  const double tangent = std::sqrt(x[1] * x[1] + x[2] * x[2]);
  if (mu * tangent <= -x[0]) return {};
  if (tangent <= mu * x[0]) return x;
  const double normal = (x[0] + mu * tangent) / (1 + mu * mu);
  const double shrink = mu * normal / tangent;
  return {normal, shrink * x[1], shrink * x[2]};
}

/// `anchor` is the impulse that scales the bounds.
STICTION_HD ErrorTerms<double> row_error(double z, double w, double q, const RowBounds& bounds,
                                         double anchor, double diagonal, ErrorMeasure measure) {
  const double rho = impulse_scale(diagonal, measure);
  const bool scaled = measure == ErrorMeasure::scaled;
  return {.residual = std::abs(bounded_residual(z, w, bounds.scaled(anchor), rho)),
          .reference = std::abs(scaled ? bounded_residual(0, q, bounds.scaled(0), rho) : q),
          .rounding = kRoundingOfCheck * std::abs(q)};
}

#include "math/coulomb_residual.inl"

}  // namespace stiction::kernels::math
