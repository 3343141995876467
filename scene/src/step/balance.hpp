#pragma once

// The float64 check of a group, on either back end.

#include "step/constraint.hpp"

namespace stiction::step {

/// Jᵀx of a manifold. Its contacts are summed about one point, and then shifted.
STICTION_HD GroupWrenches wrenches_of(const Group& group,
                                      std::span<const ContactConstraint> contacts,
                                      const Body* bodies) {
  const Triple centre = bodies[reference_body(group)].centre;
  Motion on_first{};
  for (const ContactConstraint& contact : contacts) {
    const Triple force = times(in_world_axes(contact, contact.impulse), side_of(group, contact));
    on_first = plus(on_first, {force, cross(minus(contact.point, centre), force)});
  }
  GroupWrenches sums{on_first, times(on_first, -1.0)};
  if (group.bodies[0] != kGround && group.bodies[1] != kGround) {
    const Triple shift = minus(centre, bodies[group.bodies[1]].centre);
    sums[1].angular = plus(sums[1].angular, cross(shift, sums[1].linear));
  }
  return sums;
}

/// What the check gathers over constraints. The last two are as in an Island.
struct Balance {
  double worst = 0;  ///< Residual.
  double curvature = 0;
  std::array<double, 2> excess_work{};

  /// A stalled motor or press does less than it offers, and must not leave the rest to others.
  template <class Constraint>
  STICTION_HD void add(const Constraint& constraint, const Triple& rate, double residual,
                       bool is_forced, bool may_stall) {
    worst = math::larger(residual - constraint.rounding, worst);
    const Triple& x = constraint.impulse;
    const Triple compliance = compliance_of(constraint);
    const double stored = compliance[0] * x[0] * x[0] + compliance[1] * (x[1] * x[1] + x[2] * x[2]);
    const double done = dot(x, rate) + stored;
    const double offered = is_forced ? HUGE_VAL : dot(x, target_of(constraint));
    curvature += stored;
    const double most = may_stall ? math::larger(done, 0.0) : HUGE_VAL;
    excess_work[0] += done - math::smaller(offered - x[0] * constraint.bias, most);
    excess_work[1] += done - math::smaller(offered, most);
  }

  /// The overlaps of a rigid island are one spring, whose work may surface at any of its contacts.
  STICTION_HD void add(const Group& group, std::span<const ContactConstraint> contacts,
                       const Body* bodies, bool is_rigid) {
    const ManifoldRates rates(group, bodies, &Body::velocity);
    for (const ContactConstraint& contact : contacts) {
      if (contact.diagonal == 0) continue;
      const Triple rate = rates(contact);
      add(contact, rate, residual_of(contact, misfit_of(contact, rate)), /*is_forced=*/false,
          /*may_stall=*/!is_rigid || contact.driven != 0);
    }
  }

  STICTION_HD void merge(const Balance& other) {
    worst = math::larger(other.worst, worst);
    curvature += other.curvature;
    for (int k = 0; k < 2; ++k) excess_work[k] += other.excess_work[k];
  }
};

/// A solved island that is no faster stands still.
STICTION_HD double standstill_speed(const StepSettings& settings, const Demand& demand) {
  return kStandstill * settings.tolerance * demand.need;
}

/// The factor on an island's impulses that leaves them no excess of work; see step/energy.cpp.
STICTION_HD double safe_share(double excess, double curvature) {
  return excess > 0 && curvature > 0 ? math::larger(1 - excess / curvature, 0.0) : 1;
}

}  // namespace stiction::step
