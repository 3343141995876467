#pragma once

// What the caller's bodies, contacts and rows mean as J and M⁻¹, in float64.

#include <array>
#include <cmath>

#include "math/body_blocks.hpp"

namespace stiction::kernels::math {

template <class To, class From, std::size_t kSize>
STICTION_HD std::array<To, kSize> as(const std::array<From, kSize>& from) {
  std::array<To, kSize> to{};
  for (std::size_t k = 0; k < kSize; ++k) to[k] = static_cast<To>(from[k]);
  return to;
}

template <class To, class From>
STICTION_HD Twist<To> as(const Twist<From>& from) {
  return {as<To>(from.linear), as<To>(from.angular)};
}

template <class T>
STICTION_HD std::array<int, 2> bodies_of(const BodyForm<T>& form, int constraint) {
  const int row = constraint - form.contact_count;
  if (row >= 0) return {form.rows[row].a, form.rows[row].b};
  return {form.contacts[constraint].a, form.contacts[constraint].b};
}

template <class T>
STICTION_HD Mobility<double> given_mobility(const BodyForm<T>& form, int body) {
  if (body == kGround) return {};
  const RigidBody<T>& given = form.bodies[body];
  return {as<double>(given.inverse_mass), as<double>(given.inverse_inertia)};
}

struct ContactFrame {
  std::array<Vector3<double>, 3> axes;
  std::array<Vector3<double>, 2> arms;

  /// Jᵀ for an impulse `p` in world axes. For an axis, that is its row of J.
  [[nodiscard]] STICTION_HD Twists<double> spread(const Vector3<double>& p) const {
    return {{{p, cross(arms[0], p)}, {opposite(p), cross(p, arms[1])}}};
  }

  /// J v
  [[nodiscard]] STICTION_HD Vector3<double> rows_of(const Twists<double>& v) const {
    const Vector3<double> relative = relative_velocity(v, arms);
    return {dot(axes[0], relative), dot(axes[1], relative), dot(axes[2], relative)};
  }
};

// The default tangents are x and y, turned along the shortest arc that takes s z to the normal n,
// where s is the sign of n_z. The second is multiplied by s, so that t_1 × t_2 = n:
//
//   t_1 = x - n_x h,   t_2 = s (y - n_y h),   h = (n + s z)/(1 + |n_z|)
template <class T>
STICTION_HD ContactFrame frame_of(const BodyForm<T>& form, const Contact<T>& contact) {
  const auto arm = [&](int body) {
    if (body == kGround) return Vector3<double>{};
    return minus(as<double>(contact.point), as<double>(form.bodies[body].centre));
  };
  Vector3<double> n = as<double>(contact.normal);
  n = times(n, 1 / std::sqrt(dot(n, n)));
  Vector3<double> t1 = as<double>(contact.tangents[0]);
  Vector3<double> t2 = as<double>(contact.tangents[1]);
  if (dot(t1, t1) + dot(t2, t2) == 0) {
    const double s = n[2] < 0 ? -1 : 1;
    const Vector3<double> h = times(Vector3<double>{n[0], n[1], n[2] + s}, 1 / (1 + s * n[2]));
    t1 = minus<double>({1, 0, 0}, times(h, n[0]));
    t2 = times(minus<double>({0, 1, 0}, times(h, n[1])), s);
  }
  return {{n, t1, t2}, {arm(contact.a), arm(contact.b)}};
}

template <class T>
STICTION_HD Twists<double> jacobian_of(const BoundedRow<T>& row) {
  return {as<double>(row.jacobian_a), as<double>(row.jacobian_b)};
}

/// M⁻¹Jᵀ for one row of a contact or a bounded row.
template <class T, class Constraint>
STICTION_HD Twists<double> response_of(const BodyForm<T>& form, const Constraint& constraint,
                                       const Twists<double>& jacobian) {
  Twists<double> response{};
  accelerate(response[0], given_mobility(form, constraint.a), jacobian[0]);
  accelerate(response[1], given_mobility(form, constraint.b), jacobian[1]);
  return response;
}

/// A column of a contact's own block of J M⁻¹ Jᵀ.
template <class T>
STICTION_HD Vector3<double> own_column(const BodyForm<T>& form, const Contact<T>& contact,
                                       const ContactFrame& frame, int column) {
  return frame.rows_of(response_of(form, contact, frame.spread(frame.axes[column])));
}

/// A constraint whose first row moves no body, as between two static ones, has no impulse and no
/// error. `diagonal` is that row's J M⁻¹ Jᵀ.
STICTION_HD bool is_idle(double diagonal) { return diagonal <= 0; }

}  // namespace stiction::kernels::math
