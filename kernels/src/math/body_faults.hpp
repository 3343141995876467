#pragma once

// What makes a body, contact, row or world unusable.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "math/body_jacobian.hpp"

namespace stiction::kernels::math {

template <class T, std::size_t kSize>
STICTION_HD bool all_finite(const std::array<T, kSize>& values) {
  bool finite = true;
  for (const T value : values) finite = finite && std::isfinite(value);
  return finite;
}

template <class T>
STICTION_HD bool all_finite(const Twist<T>& twist) {
  return all_finite(twist.linear) && all_finite(twist.angular);
}

template <class... Values>
STICTION_HD bool all_amounts(Values... values) {
  return ((values >= 0 && std::isfinite(values)) && ...);
}

// A symmetric matrix is semidefinite if no principal minor is negative. They are taken at unit
// trace, with room for the rounding of a singular tensor that was rotated in float.
STICTION_HD bool is_semidefinite(std::array<double, 6> m) {
  constexpr double kRounding = 1e-5;
  const double trace = m[0] + m[1] + m[2];
  if (!(trace > 0)) {
    return m[0] == 0 && m[1] == 0 && m[2] == 0 && m[3] == 0 && m[4] == 0 && m[5] == 0;
  }
  const double unit = 1 / trace;
  for (double& entry : m) entry *= unit;
  const Vector3<double> x{m[0], m[3], m[4]};
  const Vector3<double> y{m[3], m[1], m[5]};
  const Vector3<double> z{m[4], m[5], m[2]};
  const std::array<double, 7> minors{
      m[0], m[1], m[2], cross(y, z)[0], cross(z, x)[1], cross(x, y)[2], dot(x, cross(y, z))};
  bool semidefinite = true;
  for (const double value : minors) semidefinite = semidefinite && value >= -kRounding;
  return semidefinite;
}

template <class T>
STICTION_HD Fault::Kind flaw_of(const RigidBody<T>& body) {
  using Kind = Fault::Kind;
  const Vector3<T>& linear = body.inverse_mass;
  if (!all_amounts(linear[0], linear[1], linear[2])) return Kind::inverse_mass;
  if (!is_semidefinite(as<double>(body.inverse_inertia))) return Kind::inverse_inertia;
  return all_finite(body.centre) && all_finite(body.velocity) ? Kind::none : Kind::body_motion;
}

STICTION_HD bool are_two_bodies(int a, int b, int body_count) {
  return a != b && std::min(a, b) >= kGround && std::max(a, b) < body_count;
}

template <class T>
STICTION_HD Fault::Kind flaw_of(const BodyForm<T>& form, const Contact<T>& contact) {
  using Kind = Fault::Kind;
  if (!are_two_bodies(contact.a, contact.b, form.body_count)) return Kind::contact_bodies;
  const Vector3<double> normal = as<double>(contact.normal);
  const double square = dot(normal, normal);
  if (!(square > 0 && std::isfinite(square))) return Kind::contact_normal;
  if (!(all_finite(contact.point) && all_finite(contact.target) &&
        all_finite(contact.tangents[0]) && all_finite(contact.tangents[1]))) {
    return Kind::contact_vectors;
  }
  const bool usable = all_amounts(contact.mu, contact.compliance, contact.tangent_compliance);
  return usable ? Kind::none : Kind::contact_material;
}

template <class T>
STICTION_HD Fault::Kind flaw_of(const BodyForm<T>& form, const BoundedRow<T>& row) {
  using Kind = Fault::Kind;
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  if (!are_two_bodies(row.a, row.b, form.body_count)) return Kind::row_bodies;
  if (!(all_finite(row.jacobian_a) && all_finite(row.jacobian_b) && std::isfinite(row.target))) {
    return Kind::row_terms;
  }
  if (!all_amounts(row.compliance)) return Kind::row_compliance;
  if (!(row.lower <= row.upper && row.lower != kInfinity && row.upper != -kInfinity)) {
    return Kind::row_bounds;
  }
  if (row.scaled_by == -1) return Kind::none;
  if (row.scaled_by < 0 || row.scaled_by >= form.contact_count) return Kind::row_scaled_by;
  // Sharing its bodies keeps the contact out of the row's colour, so that reading it is no race.
  const Contact<T>& anchor = form.contacts[row.scaled_by];
  const bool shared =
      (anchor.a == row.a && anchor.b == row.b) || (anchor.a == row.b && anchor.b == row.a);
  return shared ? Kind::none : Kind::row_scaled_by;
}

/// How far into each array some worlds reach.
struct Reach {
  int bodies = 0;
  int contacts = 0;
  int rows = 0;
};

STICTION_HD Reach furthest(const Reach& a, const Reach& b) {
  return {std::max(a.bodies, b.bodies), std::max(a.contacts, b.contacts), std::max(a.rows, b.rows)};
}

/// Whether a world lies within the arrays, and clear of the `earlier` ones.
template <class T>
STICTION_HD bool fits(const BodyForm<T>& form, const World& world, const Reach& earlier = {}) {
  const auto lies = [](Slice slice, int taken, int size) {
    return slice.count >= 0 && slice.first >= (slice.count > 0 ? taken : 0) &&
           slice.first <= size - slice.count;
  };
  return lies(world.bodies, earlier.bodies, form.body_count) &&
         lies(world.contacts, earlier.contacts, form.contact_count) &&
         lies(world.rows, earlier.rows, form.row_count);
}

/// A world outside the arrays reaches nowhere, so that it spoils no later one.
template <class T>
STICTION_HD Reach reach_of(const BodyForm<T>& form, const World& world) {
  if (!fits(form, world)) return {};
  const auto end = [](Slice slice) { return slice.count > 0 ? slice.first + slice.count : 0; };
  return {end(world.bodies), end(world.contacts), end(world.rows)};
}

}  // namespace stiction::kernels::math
