#pragma once

// The maths of one contact or row, under the same names for both.

#include <algorithm>

#include "step/problem.hpp"

namespace stiction::step {

STICTION_HD Triple velocity_at(const Motion& motion, const Triple& arm) {
  return plus(motion.linear, cross(motion.angular, arm));
}

/// A motion about `centre` as one about `point`.
STICTION_HD Motion seen_from(const Triple& point, const Motion& motion, const Triple& centre) {
  return {velocity_at(motion, minus(point, centre)), motion.angular};
}

/// The first of a group's bodies that moves.
STICTION_HD int reference_body(const Group& group) {
  return group.bodies[group.bodies[0] == kGround ? 1 : 0];
}

/// 1 if a constraint has its bodies in the order of its group, and otherwise -1.
template <class Constraint>
STICTION_HD double side_of(const Group& group, const Constraint& constraint) {
  return constraint.a == group.bodies[0] ? 1 : -1;
}

STICTION_HD Triple in_own_axes(const Contact<double>& contact, const Triple& v) {
  return {dot(contact.normal, v), dot(contact.tangents[0], v), dot(contact.tangents[1], v)};
}

STICTION_HD Triple in_world_axes(const Contact<double>& contact, const Triple& x) {
  return plus(times(contact.normal, x[0]),
              plus(times(contact.tangents[0], x[1]), times(contact.tangents[1], x[2])));
}

/// J v, for one of the bodies' motions.
STICTION_HD Triple rate_of(const ContactConstraint& contact, const Body* bodies,
                           Motion Body::*motion) {
  const auto at_point = [&](int body) {
    if (body == kGround) return Triple{};
    return velocity_at(bodies[body].*motion, minus(contact.point, bodies[body].centre));
  };
  return in_own_axes(contact, minus(at_point(contact.a), at_point(contact.b)));
}

STICTION_HD Triple rate_of(const RowConstraint& row, const Body* bodies, Motion Body::*motion) {
  return {(row.a == kGround ? 0 : dot(row.jacobian_a, bodies[row.a].*motion)) +
              (row.b == kGround ? 0 : dot(row.jacobian_b, bodies[row.b].*motion)),
          0, 0};
}

/// Jᵀx, on `a` and on `b`. That on the ground means nothing.
STICTION_HD std::array<Motion, 2> wrenches_of(const ContactConstraint& contact, const Body* bodies,
                                              const Triple& x) {
  const auto arm = [&](int body) {
    return body == kGround ? Triple{} : minus(contact.point, bodies[body].centre);
  };
  const Triple force = in_world_axes(contact, x);
  return {Motion{force, cross(arm(contact.a), force)},
          Motion{math::opposite(force), cross(force, arm(contact.b))}};
}

STICTION_HD std::array<Motion, 2> wrenches_of(const RowConstraint& row, const Body* /*bodies*/,
                                              const Triple& x) {
  return {times(row.jacobian_a, x[0]), times(row.jacobian_b, x[0])};
}

/// J v for the contacts of one group, which share the motion of its bodies against each other.
class ManifoldRates {
 public:
  STICTION_HD ManifoldRates(const Group& group, const Body* bodies, Motion Body::*motion)
      : ManifoldRates(group, bodies, [=](int body) { return bodies[body].*motion; }) {}

  /// `motion_of(body)` gives a twist.
  template <class MotionOf>
  STICTION_HD ManifoldRates(const Group& group, const Body* bodies, const MotionOf& motion_of)
      : group_(group), centre_(bodies[reference_body(group)].centre) {
    const auto of = [&](int body) {
      return body == kGround ? Motion{} : seen_from(centre_, motion_of(body), bodies[body].centre);
    };
    relative_ = minus(of(group.bodies[0]), of(group.bodies[1]));
  }

  STICTION_HD Triple operator()(const ContactConstraint& contact) const {
    const Triple velocity = velocity_at(relative_, minus(contact.point, centre_));
    return times(in_own_axes(contact, velocity), side_of(group_, contact));
  }

 private:
  const Group& group_;
  Triple centre_;
  Motion relative_{};
};

template <class Constraint>
void add_wrenches(const Constraint& constraint, Body* bodies, const Triple& x) {
  if (x == Triple{}) return;
  const auto [on_a, on_b] = wrenches_of(constraint, bodies, x);
  if (constraint.a != kGround) {
    bodies[constraint.a].wrench = plus(bodies[constraint.a].wrench, on_a);
  }
  if (constraint.b != kGround) {
    bodies[constraint.b].wrench = plus(bodies[constraint.b].wrench, on_b);
  }
}

STICTION_HD Triple target_of(const ContactConstraint& contact) { return contact.target; }
STICTION_HD Triple target_of(const RowConstraint& row) { return {row.target, 0, 0}; }

/// Without the give.
STICTION_HD Triple compliance_of(const ContactConstraint& contact) {
  return {contact.compliance, contact.tangent_compliance, contact.tangent_compliance};
}
STICTION_HD Triple compliance_of(const RowConstraint& row) { return {row.compliance, 0, 0}; }

STICTION_HD double leverage_of(const ContactConstraint& /*contact*/) { return 1; }
STICTION_HD double leverage_of(const RowConstraint& row) { return row.leverage; }

/// The u of its law, from J v.
template <class Constraint>
STICTION_HD Triple misfit_of(const Constraint& constraint, const Triple& rate) {
  const Triple compliance = compliance_of(constraint);
  Triple u = minus(rate, target_of(constraint));
  for (int k = 0; k < 3; ++k) {
    u[k] += compliance[k] * constraint.impulse[k] +
            constraint.give * (constraint.impulse[k] - constraint.remembered[k]);
  }
  return u;
}

inline std::array<double, 2> bounds_of(const RowConstraint& row, const Problem& problem) {
  if (row.scaled_by < 0) return {row.lower, row.upper};
  return math::RowBounds{row.lower, row.upper, 0}.scaled(
      problem.contacts[row.scaled_by].impulse[0]);
}

/// An impulse near `x` that the law admits. A contact keeps its normal one.
STICTION_HD Triple admissible(const ContactConstraint& contact, Triple x) {
  if (!(x[0] > 0)) return {};
  const double square = x[1] * x[1] + x[2] * x[2];
  const double radius = contact.mu * x[0];
  if (square <= radius * radius) return x;
  const double shrink = radius / std::sqrt(square);
  return {x[0], shrink * x[1], shrink * x[2]};
}

inline Triple admissible(const ContactConstraint& contact, const Problem& /*problem*/,
                         const Triple& x) {
  return admissible(contact, x);
}

inline Triple admissible(const RowConstraint& row, const Problem& problem, const Triple& x) {
  const auto [lower, upper] = bounds_of(row, problem);
  return {std::clamp(x[0], lower, upper), 0, 0};
}

/// ‖F‖, as in docs/library.md.
STICTION_HD double residual_of(const ContactConstraint& contact, Triple u) {
  if (contact.impulse == Triple{} && u[0] >= 0) return 0;
  const double mu = contact.mu;
  const Triple scaled = times(contact.impulse, contact.diagonal + contact.compliance);
  u[0] += mu * std::sqrt(u[1] * u[1] + u[2] * u[2]);
  const Triple z = minus(scaled, u);
  const bool sticks = z[0] >= 0 && z[1] * z[1] + z[2] * z[2] <= mu * mu * z[0] * z[0] && mu > 0;
  return norm(sticks ? u : minus(scaled, math::project_on_cone(z, mu)));
}

inline double residual_of(const RowConstraint& row, const Problem& problem, const Triple& u) {
  return std::abs(math::bounded_residual(row.impulse[0], u[0], bounds_of(row, problem),
                                         row.diagonal + row.compliance));
}

}  // namespace stiction::step
