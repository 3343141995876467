#pragma once

// What a manifold hands on to the next step, on either back end.

#include <algorithm>

#include "step/constraint.hpp"
#include "step/moments.hpp"

namespace stiction::step {

/// The arm is from the centre of the group's first body that moves, and the force is on its
/// first.
struct KeptContact {
  Triple arm{};
  Triple force{};
  Triple creep{};
  /// The most that a soft contact's spring is compressed, or infinite if its overlap tells.
  double compression = HUGE_VAL;
};

/// A mesh may give a pair thousands of points. Each is sought among this many near its old place.
inline constexpr int kMostCandidates = 64;

/// The impulse in a contact's own axes, whose tangents need not be of unit length.
STICTION_HD Triple components_of(const ContactConstraint& contact, const Triple& impulse) {
  const auto& [first, second] = contact.tangents;
  const auto along = [&](const Triple& tangent) {
    const double square = dot(tangent, tangent);
    return square > 0 ? dot(tangent, impulse) / square : 0;
  };
  return {dot(contact.normal, impulse), along(first), along(second)};
}

// The least change that adds a torque is p = w × r, at the arms r from the middle of the points.
// Only those that bear a load take part. The impulses are still in world axes.
STICTION_HD void add_torque(std::span<ContactConstraint> contacts, const Triple& torque) {
  const auto bears = [](const ContactConstraint& contact) { return contact.impulse[0] > 0; };
  Triple middle{};
  double count = 0;
  for (const ContactConstraint& contact : contacts) {
    if (!bears(contact)) continue;
    middle = plus(middle, contact.point);
    ++count;
  }
  if (count < 2) return;
  middle = times(middle, 1 / count);
  std::array<Triple, 3> moments{};
  for (const ContactConstraint& contact : contacts) {
    const Triple arm = bears(contact) ? minus(contact.point, middle) : Triple{};
    for (int i = 0; i < 3; ++i) moments[i] = plus(moments[i], times(arm, arm[i]));
  }
  const Triple twist = solve_with_moments(moments, torque);
  for (ContactConstraint& contact : contacts) {
    if (!bears(contact)) continue;
    contact.remembered = plus(contact.remembered, cross(twist, minus(contact.point, middle)));
  }
}

// Between faces at rest, an engine may pick other points in each step. Each old force goes to the
// nearest new point, and where some points have stayed, the torque of the others is restored.
STICTION_HD void recall_contacts(const StepView& step, const Group& group,
                                 std::span<const KeptContact> earlier,
                                 std::span<ContactConstraint> contacts) {
  const Triple centre = step.bodies[reference_body(group)].centre;
  const double near = kSamePoint * kSamePoint * group.size * group.size;
  const double scale = step.seconds * step.settings.warm_start;
  const int count = group.constraints.count;
  double deepest = earlier.empty() ? HUGE_VAL : 0;
  for (const KeptContact& old : earlier) deepest = math::larger(old.compression, deepest);
  for (ContactConstraint& contact : contacts) contact.compression = deepest;
  Triple lost_torque{};
  int stayed = 0;
  for (int old = 0; old < std::ssize(earlier); ++old) {
    const Triple point = plus(centre, earlier[old].arm);
    const auto distance_to = [&](int k) {
      const Triple offset = minus(contacts[k].point, point);
      return dot(offset, offset);
    };
    int nearest = std::min(old, count - 1);
    double least = distance_to(nearest);
    const int first = std::max(nearest - kMostCandidates / 2, 0);
    for (int k = first; least > near && k < std::min(first + kMostCandidates, count); ++k) {
      if (distance_to(k) < least) least = distance_to(nearest = k);
    }
    const Triple impulse = times(earlier[old].force, scale);
    contacts[nearest].remembered = plus(contacts[nearest].remembered, impulse);
    if (least <= near) {
      ++stayed;
      contacts[nearest].compression = earlier[old].compression;
      contacts[nearest].creep = times(earlier[old].creep, side_of(group, contacts[nearest]));
    } else {
      lost_torque = plus(lost_torque, cross(minus(point, contacts[nearest].point), impulse));
    }
  }
  if (stayed > 0 && lost_torque != Triple{}) add_torque(contacts, lost_torque);
  for (ContactConstraint& contact : contacts) {
    contact.remembered = components_of(contact, times(contact.remembered, side_of(group, contact)));
  }
}

/// What the memory needs to know of a group's island.
struct Keeping {
  /// Turns an impulse into the force that is kept.
  double scale = 0;
  double pull = 0;
  double error = 0;
  double divisor = 1;
};

// An unfinished solve lets a soft contact sink in without its force. If the spring took that sag
// for compression, it would hold energy that no work has given it. So it keeps the compression e
// that its impulses account for, by its law x/h = k e' + c (e' - e)/h.
STICTION_HD double compression_after(const StepView& step, const Keeping& island,
                                     const ContactConstraint& contact) {
  const double sound = step.is_rigid() ? kGlaringError : step.settings.tolerance;
  if (island.error <= sound && !contact.sags) return HUGE_VAL;
  return contact.compression + step.seconds * contact.compliance * contact.impulse[0];
}

// A fixed number of sweeps leaves some slip in contacts that should stick, and a pile would spread
// by it. So that is undone like an overlap. The target already takes back a share.
STICTION_HD Triple creep_after(const StepView& step, const Keeping& island,
                               const ContactConstraint& contact, const Triple& rate) {
  const Triple& x = contact.impulse;
  const double radius = contact.mu * x[0];
  if (!(radius > 0) || contact.tangent_compliance > 0) return {};
  Triple slip = minus(rate, contact.target);
  slip[0] = 0;
  const Triple creep = plus(times(contact.creep, 1 - kCreepRecovery),
                            times(in_world_axes(contact, slip), step.seconds));
  // It is never more than the fall of one step. The sweeps' error also drives light contacts to
  // their bound, but a real slide outruns that error.
  const double length = norm(creep);
  const double most = island.pull * step.seconds;
  const bool sticks = x[1] * x[1] + x[2] * x[2] < kSticking * kSticking * radius * radius;
  if (sticks) return length > most ? times(creep, most / length) : creep;
  const double by_error = island.error * island.divisor * step.seconds / kCreepRecovery;
  return length < std::min(by_error, most) ? creep : Triple{};
}

STICTION_HD void keep_contacts(const StepView& step, const Group& group,
                               std::span<const ContactConstraint> contacts, const Keeping& island,
                               std::span<KeptContact> kept) {
  const Triple centre = step.bodies[reference_body(group)].centre;
  for (std::size_t k = 0; k < contacts.size(); ++k) {
    const ContactConstraint& contact = contacts[k];
    kept[k] = {minus(contact.point, centre), times(in_world_axes(contact, contact.impulse),
                                                   side_of(group, contact) * island.scale)};
    if (contact.is_soft) kept[k].compression = compression_after(step, island, contact);
  }
  if (!step.is_rigid()) return;
  const ManifoldRates rates(group, step.bodies, &Body::velocity);
  for (std::size_t k = 0; k < contacts.size(); ++k) {
    const ContactConstraint& contact = contacts[k];
    kept[k].creep =
        times(creep_after(step, island, contact, rates(contact)), side_of(group, contact));
  }
}

}  // namespace stiction::step
