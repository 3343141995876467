#pragma once

// The residuals that certify an answer. They are float64, and share nothing with the row update.

#include <array>
#include <cmath>

#include "stiction/kernels/internal/host_device.hpp"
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

// With a = ρr, û = u + μ‖u_t‖e_n and v = a - û, the residual is a - Π_K(v).
//
// Since v = Π_K(v) + Π_K°(v), it is also û + Π_K°(v), in which û survives a huge a. Between the
// cone K and its polar K°, Π_K°(v) = (v·d) d with the unit vector d = (-μ, v_t/‖v_t‖)/√(1 + μ²).
STICTION_HD std::array<double, 3> coulomb_residual(const std::array<double, 3>& r,
                                                   std::array<double, 3> u, double mu, double rho) {
  u[0] += mu * std::hypot(u[1], u[2]);
  const std::array<double, 3> a{rho * r[0], rho * r[1], rho * r[2]};
  const std::array<double, 3> v{a[0] - u[0], a[1] - u[1], a[2] - u[2]};
  const double tangent = std::hypot(v[1], v[2]);
  if (mu * tangent <= -v[0]) return a;
  if (tangent <= mu * v[0]) return u;
  const double length = std::hypot(1.0, mu);
  const double depth = (tangent - mu * v[0]) / length / length;
  return {u[0] - mu * depth, u[1] + depth * (v[1] / tangent), u[2] + depth * (v[2] / tangent)};
}

}  // namespace stiction::kernels::math
