#pragma once

// The residuals that certify an answer. They are float64, and share nothing with the row update.

#include <array>
#include <cmath>

#include "math/scalar.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction::kernels::math {

/// ρ, which turns an impulse into a velocity.
STICTION_HD double impulse_scale(double diagonal, ErrorMeasure measure) {
  return measure == ErrorMeasure::scaled && diagonal > 0 ? diagonal : 1;
}

// ρz - clamp(ρz - w, ρ lower, ρ upper) = clamp(w, ρ(z - upper), ρ(z - lower))
//
// The left side would round w away beside a huge z, and look solved. A NaN w stays NaN.
STICTION_HD double bounded_residual(double z, double w, double lower, double upper, double rho) {
  const double least = rho * (z - upper);
  const double most = rho * (z - lower);
  if (w < least) return least;
  return w > most ? most : w;
}

#include "math/coulomb_residual.inl"

}  // namespace stiction::kernels::math
