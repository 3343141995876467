#pragma once

// A step's elements as those of a BodyProblem in the precision T, on either back end. `shift` is
// added to the indices of the bodies.

#include "step/constraint.hpp"

namespace stiction::step {

using math::as;

STICTION_HD int shifted(int body, int shift) { return body == kGround ? kGround : body + shift; }

template <class T>
STICTION_HD RigidBody<T> exported(const Body& body, const Motion& velocity) {
  return {as<T>(body.inverse_mass.linear), as<T>(body.inverse_mass.angular), as<T>(body.centre),
          as<T>(velocity)};
}

/// The give becomes a compliance, and a part of the target.
template <class T>
STICTION_HD Contact<T> exported(const ContactConstraint& contact, int shift) {
  return {.a = shifted(contact.a, shift),
          .b = shifted(contact.b, shift),
          .point = as<T>(contact.point),
          .normal = as<T>(contact.normal),
          .mu = static_cast<T>(contact.mu),
          .target = as<T>(plus(contact.target, times(contact.remembered, contact.give))),
          .compliance = static_cast<T>(contact.compliance + contact.give),
          .tangent_compliance = static_cast<T>(contact.tangent_compliance + contact.give),
          .tangents = {as<T>(contact.tangents[0]), as<T>(contact.tangents[1])}};
}

template <class T>
BoundedRow<T> exported(const RowConstraint& row, int shift) {
  return {.a = shifted(row.a, shift),
          .b = shifted(row.b, shift),
          .jacobian_a = as<T>(row.jacobian_a),
          .jacobian_b = as<T>(row.jacobian_b),
          .target = static_cast<T>(row.target + row.give * row.remembered[0]),
          .compliance = static_cast<T>(row.compliance + row.give),
          .lower = static_cast<T>(row.lower),
          .upper = static_cast<T>(row.upper)};
}

/// A light body under a heavy one would take all of a correction, and hand it back in the next
/// sweep. So each counts as heavy as the load that it bears.
template <class T>
STICTION_HD void weigh(RigidBody<T>& body, double own_load, double load) {
  if (!(own_load > 0 && load > own_load)) return;
  const auto share = static_cast<T>(own_load / load);
  for (T& entry : body.inverse_mass) entry *= share;
  for (T& entry : body.inverse_inertia) entry *= share;
}

/// Those that touch keep a correction from making new overlaps.
STICTION_HD bool takes_part_in_correction(const ContactConstraint& contact, const Demand& island,
                                          bool is_rigid) {
  const bool holds = contact.is_soft ? island.sags : !is_rigid && contact.compliance == 0;
  return contact.push > 0 || (holds && contact.push > -island.push);
}

/// It has no friction, and only makes up what the bodies' parting lacks.
template <class T>
STICTION_HD Contact<T> exported_for_correction(const ContactConstraint& contact, const Body* bodies,
                                               int shift) {
  const double parting = rate_of(contact, bodies, &Body::velocity)[0] + contact.driven;
  Contact<T> own = exported<T>(contact, shift);
  own.mu = 0;
  own.target = {static_cast<T>(contact.push - math::larger(parting, 0.0)), 0, 0};
  own.compliance = contact.is_soft ? 0 : static_cast<T>(contact.compliance);
  return own;
}

}  // namespace stiction::step
