#pragma once

// Bullet's vectors beside the plain arrays of a problem of bodies.

#include <LinearMath/btVector3.h>

#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "stiction/step/elements.hpp"

namespace stiction::solver {

using Real = btScalar;

template <class Element>
std::span<Element> part(std::vector<Element>& array, Slice slice) {
  return std::span(array).subspan(slice.first, slice.count);
}

inline Vector3<Real> plain(const btVector3& v) { return {v.x(), v.y(), v.z()}; }
inline btVector3 bullet(const Vector3<Real>& v) { return {v[0], v[1], v[2]}; }

inline Real dot(const Twist<Real>& a, const Twist<Real>& b) {
  return bullet(a.linear).dot(bullet(b.linear)) + bullet(a.angular).dot(bullet(b.angular));
}

inline btVector3 velocity_at(const Twist<Real>& twist, const Vector3<Real>& centre,
                             const btVector3& at) {
  return bullet(twist.linear) + bullet(twist.angular).cross(at - bullet(centre));
}

/// 0 if every value is finite, and otherwise NaN. Sums of these test many values with one branch.
template <std::size_t kSize>
Real taint(const std::array<Real, kSize>& values) {
  Real sum = 0;
  for (const Real value : values) sum += value * 0;
  return sum;
}

inline Real taint(const Twist<Real>& twist) { return taint(twist.linear) + taint(twist.angular); }

/// Bullet writes an absent bound as the largest number.
inline Real bound(Real given) {
  constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
  return std::abs(given) >= SIMD_INFINITY ? std::copysign(kInfinity, given) : given;
}

/// Turns the bounds and the compliance of a row from impulses into forces.
inline void express_in_forces(StepRow<Real>& row, Real time_step) {
  row.lower /= time_step;
  row.upper /= time_step;
  row.compliance *= time_step;
}

inline bool is_sound(const StepRow<Real>& row) {
  const bool admits_a_number = row.lower < row.upper || row.lower - row.upper == 0;
  return taint(row.jacobian_a) + taint(row.jacobian_b) == 0 &&
         std::isfinite(row.target + row.compliance + row.error) && row.compliance >= 0 &&
         admits_a_number;
}

/// J M⁻¹ Jᵀ for one body's part of a row.
inline Real mobility_along(const RigidBody<Real>& body, const Twist<Real>& row) {
  const auto& [xx, yy, zz, xy, xz, yz] = body.inverse_inertia;
  const auto& [x, y, z] = row.angular;
  return bullet(body.inverse_mass).dot(bullet(row.linear) * bullet(row.linear)) + xx * x * x +
         yy * y * y + zz * z * z + 2 * (xy * x * y + xz * x * z + yz * y * z);
}

}  // namespace stiction::solver
