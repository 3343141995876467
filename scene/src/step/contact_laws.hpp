#pragma once

// What the caller's bodies and contacts mean for a step, on either back end.

#include <algorithm>
#include <limits>

#include "step/contact_memory.hpp"

namespace stiction::step {

using math::as;
using math::larger;
using math::largest_magnitude;

/// The side of a cube with the same mass and mean inertia, or 0.
STICTION_HD double size_from_inertia(const math::InverseMass<double>& inverse) {
  const double turning = inverse.angular[0] + inverse.angular[1] + inverse.angular[2];
  return turning > 0 ? std::sqrt(18 * largest_magnitude(inverse.linear) / turning) : 0;
}

// The bounce belongs at the surface, but the step finds the bodies at a distance d from it. With
// the normal acceleration a, a semi-implicit Euler step conserves u² - 2ad, where u = v + ah/2. So
//
//   u'² - 2ad = e² (u² - 2ad),   v' = u' + ah/2
//
// and heights above the surface shrink by e² exactly. Without forces, v' = -e v.
STICTION_HD double bounce_speed(double before, double after, double gap, double restitution,
                                const StepView& step) {
  const double h = step.seconds;
  // Overlap beyond the last step's travel is older than this impact.
  const double d = std::max(gap, before * h);
  const bool hits = d <= 0 || d + after * h <= 0;
  if (before >= 0 || -before < step.settings.least_bounce_speed || !hits) return 0;
  const double u = (before + after) / 2;
  const double work = 2 * (after - before) / h * d;
  const double square = restitution * restitution * std::max(u * u - work, 0.0) + work;
  return std::max(std::sqrt(std::max(square, 0.0)) + (after - before) / 2, 0.0);
}

// A body moves along a chord and turns along an arc. So two that turn together at Ω, with the
// relative velocity w of their centres, part at their contact unless it slips at h/2 Ω × w. That is
// the term J̇v h/2. It fades as they turn apart, since a rolling point's path is no guide to its
// gap.
STICTION_HD Triple curvature_term(const Motion& a, const Motion& b, double seconds) {
  const Triple common = times(plus(a.angular, b.angular), 0.5);
  const Triple apart = minus(a.angular, b.angular);
  if (!(dot(apart, apart) < dot(common, common))) return {};
  const double share = 1 - std::sqrt(dot(apart, apart) / dot(common, common));
  return times(cross(common, minus(a.linear, b.linear)), share * seconds / 2);
}

/// J M⁻¹ Jᵀ for a constraint's first row, or 0 if that is only rounding.
template <class T, class Constraint>
STICTION_HD double diagonal_of(const Constraint& constraint, const StepView& step) {
  const std::array<Motion, 2> row = wrenches_of(constraint, step.bodies, {1, 0, 0});
  const std::array ends{constraint.a, constraint.b};
  double sum = 0;
  double most = 0;
  for (int side = 0; side < 2; ++side) {
    if (ends[side] == kGround) continue;
    const Body& body = step.bodies[ends[side]];
    const auto& [linear, angular] = body.inverse_mass;
    Motion response{};
    math::accelerate(response, body.inverse_mass, row[side]);
    sum += dot(row[side], response);
    most += dot(row[side].linear, row[side].linear) * (linear[0] + linear[1] + linear[2]) +
            dot(row[side].angular, row[side].angular) * (angular[0] + angular[1] + angular[2]);
    for (int other = 0; other < 2 && body.articulation >= 0; ++other) {
      if (ends[other] == kGround || step.bodies[ends[other]].articulation != body.articulation) {
        continue;
      }
      const auto pushed = step.columns_of(ends[side]);
      const auto moved = step.columns_of(ends[other]);
      for (std::size_t j = 0; j < pushed.size(); ++j) {
        sum += dot(row[side], pushed[j].response) * dot(row[other], moved[j].jacobian);
        most += std::abs(dot(pushed[j].response, pushed[j].jacobian)) * dot(row[side], row[side]);
      }
    }
  }
  return sum > kernels::kZeroDiagonal<T> * most ? sum : 0;
}

/// How far a step opens a contact by its velocity, and by a correction.
struct GapResponse {
  double opening = 0;
  double push = 0;
};

// A gap may close within the step. A spring k with a damper c removes the share hk/(hk + c) of its
// overlap. A correction leaves a slight overlap, and a sliding contact sinks into one, since many
// engines find no new points between faces that rounding has parted.
template <class T>
STICTION_HD GapResponse response_to_gap(const StepContact<T>& given, double gap, double slop,
                                        bool slides, double h) {
  const double implicit_damping = h * given.stiffness + given.damping;
  const double erp = given.stiffness > 0 ? h * given.stiffness / implicit_damping : given.erp;
  const bool pushes = !given.baumgarte && given.stiffness == 0;
  const double excess = -gap - slop / 2;
  const double push = pushes && gap < -slop ? erp * excess : std::min(excess, 0.0);
  if (implicit_damping > 0 || given.baumgarte ? gap > 0 : gap > slop) return {-gap, push};
  if (!pushes) return {-erp * gap, push};
  return {excess < 0 && slides ? erp * excess : 0, push};
}

/// ‖F(0)‖ for q, as in math::coulomb_need.
STICTION_HD double need_of(const Triple& q, double mu) {
  if (q[0] >= 0) return 0;
  const double slip = std::sqrt(q[1] * q[1] + q[2] * q[2]);
  const double approach = -(q[0] + mu * slip);
  return slip <= mu * approach ? std::sqrt(approach * approach + slip * slip)
                               : -q[0] / std::sqrt(1 + mu * mu);
}

/// The two sides of a group as they are given, also where one is kinematic.
struct Side {
  Triple centre{};
  Motion before{};
  Motion free{};
};
using Sides = std::array<Side, 2>;

template <class T>
struct ContactLaws {
  StepView step{};
  const StepBody<T>* given_bodies = nullptr;
  const StepContact<T>* given_contacts = nullptr;

  [[nodiscard]] STICTION_HD Side given_side(int body) const {
    if (body == kGround) return {};
    const StepBody<T>& given = given_bodies[body];
    const Motion before = as<double>(given.velocity);
    return {as<double>(given.centre), before,
            plus(before, times(as<double>(given.acceleration), step.seconds))};
  }

  STICTION_HD void pose_body(Body& body) const {
    const StepBody<T>& given = given_bodies[body.source];
    const Side side = given_side(body.source);
    body.inverse_mass = {as<double>(given.inverse_mass), as<double>(given.inverse_inertia)};
    body.centre = side.centre;
    body.before = side.before;
    body.free = side.free;
    body.push = {};
    body.size = given.size > 0 ? given.size : size_from_inertia(body.inverse_mass);
    body.node = -1;
  }

  [[nodiscard]] STICTION_HD Sides sides_of(const Group& group) const {
    return {given_side(group.given[0]), given_side(group.given[1])};
  }

  /// That of its smaller body, or 0 if neither tells it.
  [[nodiscard]] STICTION_HD double size_of(const Group& group) const {
    double least = 0;
    for (const int body : group.bodies) {
      const double size = body == kGround ? 0 : step.bodies[body].size;
      if (size > 0 && (least == 0 || size < least)) least = size;
    }
    return least;
  }

  /// Sets the group's size and demand, and all of its contacts but their `source`. `earlier` is
  /// what the memory has of it. The give comes later.
  STICTION_HD void pose(Group& group, std::span<ContactConstraint> contacts,
                        std::span<const KeptContact> earlier) const {
    const Sides sides = sides_of(group);
    group.size = size_of(group);
    const Triple first_point = as<double>(given_contacts[contacts[0].source].point);
    if (group.size == 0) {
      const double reach =
          norm(minus(first_point, sides[group.bodies[0] == kGround ? 1 : 0].centre));
      group.size = reach > 0 ? 2 * reach : 1;
    }
    const double slop = kSlop * group.size + kRoundingsInSlop * std::numeric_limits<T>::epsilon() *
                                                 largest_magnitude(first_point);
    for (ContactConstraint& contact : contacts) {
      const StepContact<T>& given = given_contacts[contact.source];
      contact.a = group.bodies[given.a == group.given[0] ? 0 : 1];
      contact.b = group.bodies[given.a == group.given[0] ? 1 : 0];
      contact.point = as<double>(given.point);
      contact.normal = as<double>(given.normal);
      contact.tangents = {as<double>(given.tangents[0]), as<double>(given.tangents[1])};
      if (given.tangents == decltype(given.tangents){}) {
        const auto [normal, first, second] = math::frame_of<double>(contact, {}).axes;
        contact.normal = normal;
        contact.tangents = {first, second};
      } else {
        contact.normal = math::direction(contact.normal);
      }
      contact.mu = given.mu;
      contact.bias = 0;
      contact.compression = HUGE_VAL;
      contact.remembered = contact.creep = {};
      // Until the recall is over, this says whether the point can bear a load.
      contact.impulse[0] = given.gap <= slop ? 1 : 0;
      if (group.earlier >= 0 || given.warm_start[0] <= 0) continue;
      contact.remembered =
          times(as<double>(given.warm_start), step.seconds * step.settings.warm_start);
      group.age = kColdSteps;
    }
    if (group.earlier >= 0) recall_contacts(step, group, earlier, contacts);

    const Manifold manifold = manifold_of(group, sides, slop);
    Demand demand;
    double load = 0;
    double least_diagonal = HUGE_VAL;
    for (ContactConstraint& contact : contacts) {
      demand.merge(pose_contact(contact, group, sides, manifold));
      load += contact.remembered[0];
      if (contact.diagonal > 0) least_diagonal = math::smaller(contact.diagonal, least_diagonal);
    }
    group.demand = demand;
    group.load = load / group.constraints.count;
    group.mass = 1 / least_diagonal;
  }

 private:
  /// What the points of a group share. Each motion is that of its first side against its second,
  /// seen from `centre`.
  struct Manifold {
    Triple centre{};
    Motion before{};
    Motion free{};
    bool is_driven = false;
    Motion driven{};  ///< The part of `free` that a kinematic body makes.
    Triple curvature{};
    double slop = 0;
  };

  [[nodiscard]] STICTION_HD Manifold manifold_of(const Group& group, const Sides& sides,
                                                 double slop) const {
    const Triple& centre = sides[group.bodies[0] == kGround ? 1 : 0].centre;
    const auto relative = [&](const Motion& first, const Motion& second) {
      return minus(seen_from(centre, first, sides[0].centre),
                   seen_from(centre, second, sides[1].centre));
    };
    // A kinematic body is the ground with another target, so islands need not share it.
    const auto driving = [&](int side) {
      return group.bodies[side] == kGround ? sides[side].free : Motion{};
    };
    Manifold manifold{.centre = centre,
                      .before = relative(sides[0].before, sides[1].before),
                      .free = relative(sides[0].free, sides[1].free),
                      .is_driven = driving(0) != Motion{} || driving(1) != Motion{}};
    if (manifold.is_driven) manifold.driven = relative(driving(0), driving(1));
    manifold.slop = slop;
    if (step.is_rigid()) return manifold;
    manifold.curvature = curvature_term(sides[0].before, sides[1].before, step.seconds);
    return manifold;
  }

  // An implicit step of a spring k and a damper c has the compliance 1/(h (hk + c)).
  STICTION_HD Demand pose_contact(ContactConstraint& contact, const Group& group,
                                  const Sides& sides, const Manifold& manifold) const {
    const StepContact<T>& given = given_contacts[contact.source];
    const double h = step.seconds;
    const double rate = 1 / h;
    const double slop = step.is_rigid() ? 0 : manifold.slop;
    const double sign = side_of(group, contact);
    const Triple arm = minus(contact.point, manifold.centre);
    const auto rate_at_point = [&](const Motion& relative) {
      return times(in_own_axes(contact, velocity_at(relative, arm)), sign);
    };
    const Triple before = rate_at_point(manifold.before);
    const Triple free = rate_at_point(manifold.free);
    const double gap = given.gap;
    const double implicit_damping = h * given.stiffness + given.damping;
    contact.compliance = implicit_damping > 0 ? rate / implicit_damping : 0;
    contact.tangent_compliance = given.tangent_compliance * rate;

    Triple target = as<double>(given.target);
    const double slip = std::abs(before[1] - target[1]) + std::abs(before[2] - target[2]);
    contact.is_soft = given.stiffness > 0;
    const double sag = contact.is_soft ? larger(-gap - contact.compression, 0.0) : 0;
    contact.sags = sag > manifold.slop;
    contact.compression =
        contact.is_soft ? given.damping / implicit_damping * larger(-gap - sag, 0.0) : 0;
    const auto [opening, push] =
        response_to_gap(given, gap + sag, slop, /*slides=*/slip * h > slop, h);
    contact.push = (contact.sags ? kSagRecovery * (sag - manifold.slop / 2) : push) * rate;
    const double normal = opening * rate;
    const double bounce =
        given.restitution > 0 ? bounce_speed(before[0], free[0], gap, given.restitution, step) : 0;
    target[0] += bounce > 0 ? std::max(normal, bounce) : normal;
    if (step.is_rigid()) {
      contact.give = 0;
      const Triple back = in_own_axes(contact, times(contact.creep, -kCreepRecovery * rate));
      target = plus(target, {0, back[1], back[2]});
    } else {
      contact.give = bounce > 0 ? 1 / kBounceStiffening : 1;
      target = plus(target, times(in_own_axes(contact, manifold.curvature), sign));
    }
    const Triple driven = manifold.is_driven ? rate_at_point(manifold.driven) : Triple{};
    contact.target = minus(target, driven);
    contact.driven = driven[0];

    contact.diagonal = diagonal_of<T>(contact, step);
    const bool parts = !step.is_rigid() && before[0] * h > kLeastParting * group.size;
    contact.remembered =
        contact.diagonal == 0
            ? Triple{}
            : admissible(contact, times(contact.remembered, parts ? kDoubtfulWarmStart : 1));
    contact.impulse = contact.remembered;
    const std::array arms{minus(contact.point, sides[0].centre),
                          minus(contact.point, sides[1].centre)};
    contact.rounding =
        math::kRoundingOfTerms<T> * math::size_of_terms<double>(contact, {.axes = {}, .arms = arms},
                                                                {sides[0].free, sides[1].free});
    if (contact.diagonal == 0) return {};

    const bool loaded = contact.remembered[0] > 0;
    const double need = need_of(minus(free, target), contact.mu);
    const double closing = target[0] - contact.compliance * contact.remembered[0] - before[0];
    const double impact = larger(closing, loaded || group.earlier >= 0 ? 0 : need);
    return {.need = need,
            .impact = impact,
            .unrest = loaded ? larger(std::abs(closing), slip) : impact,
            .load = contact.remembered[0] * contact.diagonal,
            .drive = implicit_damping > 0 ? 0 : contact.target[0],
            .depth = contact.push > 0 ? -gap : 0,
            .push = contact.push,
            .sags = contact.sags};
  }
};

// The give is kGive of the size under the load that a constraint is likely to bear: the last one,
// its own bodies' need, or what would stop the whole island in an impact.
STICTION_HD double give_of(const Group& group, const Demand& demand, double island_mass,
                           double seconds) {
  const double mass = group.mass > 0 ? group.mass : island_mass;
  const double load = larger(larger(group.load, mass * demand.need),
                             kImpactStiffening * island_mass * demand.impact);
  // Under a load that has all but faded, the give would overflow. It stops at the mobility.
  const double speed = kGive * group.size / seconds;
  return load > 0 ? speed / larger(load, mass * speed) : 0;
}

}  // namespace stiction::step
