#pragma once

// What makes a body, articulation, contact, row or world unusable.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "math/bodies/jacobian.hpp"

namespace stiction::kernels::math {

/// 0 if every value is finite, and otherwise NaN. Sums of these need no branch.
template <class T, std::size_t kSize>
STICTION_HD T taint(const std::array<T, kSize>& values) {
  T sum = 0;
  for (const T value : values) sum += value * 0;
  return sum;
}

template <class T>
STICTION_HD T taint(const Twist<T>& twist) {
  return taint(twist.linear) + taint(twist.angular);
}

template <class... Values>
STICTION_HD bool all_finite(const Values&... values) {
  return (taint(values) + ...) == 0;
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
  return all_finite(body.centre, body.velocity) ? Kind::none : Kind::body_motion;
}

/// Whether a slice lies in an array of `size` elements, clear of the first `taken`.
STICTION_HD bool lies(Slice slice, std::int64_t taken, int size) {
  return slice.count >= 0 && slice.first >= (slice.count > 0 ? taken : 0) &&
         slice.first <= size - slice.count;
}

template <class T>
STICTION_HD bool articulation_fits(const BodyForm<T>& form, int index) {
  const Articulation own = form.articulations[index];
  const Articulation before = index > 0 ? form.articulations[index - 1] : Articulation{};
  const auto end = [](Slice slice) {
    return std::max<std::int64_t>(std::int64_t{slice.first} + slice.count, 0);
  };
  return own.links.count > 0 && lies(own.links, end(before.links), form.body_count) &&
         own.freedoms.count > 0 && lies(own.freedoms, end(before.freedoms), form.freedom_count) &&
         own.first_column >= 0 &&
         std::int64_t{own.links.count} * own.freedoms.count <= form.column_count - own.first_column;
}

template <class T>
STICTION_HD bool can_move(const InverseMass<T>& inverse_mass) {
  const std::array<T, 6>& turn = inverse_mass.angular;
  return inverse_mass.linear[0] + inverse_mass.linear[1] + inverse_mass.linear[2] + turn[0] +
             turn[1] + turn[2] >
         0;
}

// The diagonal of G M⁻¹ Gᵀ cannot be negative, which catches most responses that belong to no M.
template <class T>
STICTION_HD Fault::Kind flaw_of(const Link<T>& link) {
  constexpr double kRounding = 1e-4;
  std::array<double, 6> diagonal{};
  for (int j = 0; j < link.freedoms.count; ++j) {
    const auto g = std::bit_cast<std::array<T, 6>>(link.columns[j].jacobian);
    const auto r = std::bit_cast<std::array<T, 6>>(link.columns[j].response);
    if (!all_finite(g, r)) return Fault::Kind::link_columns;
    for (int k = 0; k < 6; ++k) {
      const double term = static_cast<double>(g[k]) * r[k];
      diagonal[k] += term + kRounding * std::abs(term);
    }
  }
  bool usable = true;
  for (const double entry : diagonal) usable = usable && entry >= 0;
  return usable ? Fault::Kind::none : Fault::Kind::link_columns;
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
  if (!all_finite(contact.point, contact.target, contact.tangents[0], contact.tangents[1])) {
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
  if (!(all_finite(row.jacobian_a, row.jacobian_b) && std::isfinite(row.target))) {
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

STICTION_HD Reach furthest(const Reach& a, const Reach& b) {
  return {std::max(a.bodies, b.bodies), std::max(a.contacts, b.contacts), std::max(a.rows, b.rows),
          std::max(a.freedoms, b.freedoms)};
}

/// Whether a world lies within the arrays, and clear of the `earlier` ones.
template <class T>
STICTION_HD bool fits(const BodyForm<T>& form, const World& world, const Reach& earlier = {}) {
  return lies(world.bodies, earlier.bodies, form.body_count) &&
         lies(world.contacts, earlier.contacts, form.contact_count) &&
         lies(world.rows, earlier.rows, form.row_count) &&
         lies(world.articulations, 0, form.articulation_count) &&
         lies(world.freedoms, earlier.freedoms, form.freedom_count);
}

/// A world outside the arrays reaches nowhere, so that it spoils no later one.
template <class T>
STICTION_HD Reach reach_of(const BodyForm<T>& form, int index) {
  const World world = form.world(index);
  if (!fits(form, world)) return {};
  const auto end = [](Slice slice) { return slice.count > 0 ? slice.first + slice.count : 0; };
  return {end(world.bodies), end(world.contacts), end(world.rows), end(world.freedoms)};
}

}  // namespace stiction::kernels::math
