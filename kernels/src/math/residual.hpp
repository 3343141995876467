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

/// A row's bounds, of which the finite ones may be multiples of another row's impulse.
struct ScaledBounds {
  double lower = 0;
  double upper = 0;
  bool scaled = false;

  /// An infinite bound stays as it is, since ∞ × 0 has no value.
  [[nodiscard]] STICTION_HD std::array<double, 2> at(double anchor) const {
    const double factor = scaled ? std::abs(anchor) : 1;
    return {std::isfinite(lower) ? lower * factor : lower,
            std::isfinite(upper) ? upper * factor : upper};
  }
};

/// `anchor` is the impulse that scales the bounds.
STICTION_HD ErrorTerms<double> row_error(double z, double w, double q, const ScaledBounds& bounds,
                                         double anchor, double diagonal, ErrorMeasure measure) {
  const double rho = impulse_scale(diagonal, measure);
  const bool scaled = measure == ErrorMeasure::scaled;
  return {.residual = std::abs(bounded_residual(z, w, bounds.at(anchor), rho)),
          .reference = std::abs(scaled ? bounded_residual(0, q, bounds.at(0), rho) : q),
          .rounding = kRoundingOfCheck * std::abs(q)};
}

#include "math/coulomb_residual.inl"

}  // namespace stiction::kernels::math
