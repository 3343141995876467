#pragma once

// What makes a body or a contact unusable, on either back end.

#include "step/problem.hpp"

namespace stiction::step {

using math::all_amounts;
using math::all_finite;

STICTION_HD const char* not_two_bodies() {
  return " must join two different bodies, each kGround or an index";
}

// Each of these returns the end of a sentence about a bad element, and otherwise null.

template <class T>
STICTION_HD const char* flaw_of(const StepBody<T>& body) {
  const auto& [x, y, z] = body.inverse_mass;
  if (!all_amounts(x, y, z)) return ".inverse_mass must be finite and not negative";
  if (!math::is_semidefinite(math::as<double>(body.inverse_inertia))) {
    return ".inverse_inertia must be finite and semidefinite";
  }
  if (!all_amounts(body.size)) return ".size must be finite and not negative";
  if (all_finite(body.centre, body.velocity, body.acceleration)) return nullptr;
  return " must have a finite centre, velocity and acceleration";
}

template <class T>
STICTION_HD const char* flaw_of(const StepContact<T>& contact, int bodies) {
  if (!math::are_two_bodies(contact.a, contact.b, bodies)) {
    return not_two_bodies();
  }
  if (!all_finite(contact.normal) || contact.normal == Vector3<T>{}) {
    return ".normal must be finite and not zero";
  }
  if (!all_finite(contact.point, contact.target, contact.tangents[0], contact.tangents[1],
                  contact.warm_start, std::array{contact.gap})) {
    return " must have a finite point, gap, target, tangents and warm start";
  }
  if (all_amounts(contact.mu, contact.restitution, contact.stiffness, contact.damping,
                  contact.tangent_compliance, contact.erp)) {
    return nullptr;
  }
  return " must have a mu, restitution, stiffness, damping, tangent_compliance and erp that are "
         "finite and not negative";
}

}  // namespace stiction::step
