#include "step/memory.hpp"

#include <algorithm>

#include "cpu/flatten.hpp"
#include "step/constants.hpp"
#include "step/constraint.hpp"
#include "step/joint_geometry.hpp"
#include "step/kept_factors.hpp"
#include "step/parallel.hpp"

namespace stiction::step {
namespace {

// A mesh may give a pair thousands of points. Each is sought among this many near its old place.
constexpr int kMostCandidates = 64;

const Motion& reference_jacobian(const Group& group, const RowConstraint& row) {
  return row.a == reference_body(group) ? row.jacobian_a : row.jacobian_b;
}

/// The impulse in a contact's own axes, whose tangents need not be of unit length.
Triple components_of(const ContactConstraint& contact, const Triple& impulse) {
  const auto& [first, second] = contact.tangents;
  const auto along = [&](const Triple& tangent) {
    const double square = dot(tangent, tangent);
    return square > 0 ? dot(tangent, impulse) / square : 0;
  };
  return {dot(contact.normal, impulse), along(first), along(second)};
}

// The least change that adds a torque is p = w × r, at the arms r from the middle of the points.
// Only those that bear a load take part. The impulses are still in world axes.
void add_torque(std::span<ContactConstraint> contacts, const Triple& torque) {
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
void recall_contacts(std::span<const StepMemory::OfContact> earlier, const Group& group,
                     Problem& problem) {
  const std::span<ContactConstraint> contacts = part(problem.contacts, group.constraints);
  const Triple centre = problem.bodies[reference_body(group)].centre;
  const double near = kSamePoint * kSamePoint * group.size * group.size;
  const double scale = problem.seconds * problem.settings.warm_start;
  const int count = group.constraints.count;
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

void recall_rows(std::span<const StepMemory::OfRow> earlier, const Group& group, Problem& problem) {
  const std::span<RowConstraint> rows = part(problem.rows, group.constraints);
  for (std::size_t k = 0; k < std::min(rows.size(), earlier.size()); ++k) {
    const Motion& now = reference_jacobian(group, rows[k]);
    const Motion& old = earlier[k].jacobian;
    if (rows.size() == earlier.size()) rows[k].earlier_error = std::abs(earlier[k].error);
    const double product = dot(now, old);
    if (product > 0 && product * product > kSameRow * kSameRow * dot(now, now) * dot(old, old)) {
      rows[k].remembered[0] = earlier[k].force * problem.seconds * problem.settings.warm_start;
    }
  }
}

// A fixed number of sweeps leaves some slip in contacts that should stick, and a pile would spread
// by it. So that is undone like an overlap. The target already takes back a share.
Triple creep_after(const Problem& problem, const Island& island, const ContactConstraint& contact,
                   const Triple& rate) {
  const Triple& x = contact.impulse;
  const double radius = contact.mu * x[0];
  if (!(radius > 0) || contact.tangent_compliance > 0) return {};
  Triple slip = minus(rate, contact.target);
  slip[0] = 0;
  const Triple creep = plus(times(contact.creep, 1 - kCreepRecovery),
                            times(in_world_axes(contact, slip), problem.seconds));
  // It is never more than the fall of one step. The sweeps' error also drives light contacts to
  // their bound, but a real slide outruns that error.
  const double length = norm(creep);
  const double most = island.pull * problem.seconds;
  const bool sticks = x[1] * x[1] + x[2] * x[2] < kSticking * kSticking * radius * radius;
  if (sticks) return length > most ? times(creep, most / length) : creep;
  const double by_error = island.error * island.divisor * problem.seconds / kCreepRecovery;
  return length < std::min(by_error, most) ? creep : Triple{};
}

/// The share of an island's impulses that the next step is to start from.
double trust_in(Problem& problem, const Island& island, bool of_rows) {
  if (problem.is_rigid()) return 1;
  // In a loop of joints the stress of an impact would stay for good, and break them at the next
  // one.
  const bool was_hit = island.demand.impact > kStirred * island.pull;
  if (of_rows && island.has_joint_loop && was_hit) return island.pull / island.demand.impact;
  if (problem.is_solved(island) || island.is_done) return 1;
  // Such a stress has no bound, and its springs would later throw the bodies.
  if (island.is_overloaded && island.has_pressed_contacts && island.error > kGlaringError) return 0;
  const bool is_crushed = !problem.may_factorise() && island.mass_ratio >= kHardMassRatio;
  if (!of_rows && is_crushed && island.error > kGlaringError) return kCrushingWarmStart;
  const bool sways = (of_rows || !problem.may_factorise()) && island.error > kGlaringError;
  if (sways || (island.is_overloaded && (island.is_squeezed || island.history.yields))) {
    return kDoubtfulWarmStart;
  }
  return island.is_overloaded ? kOverloadedWarmStart : 1;
}

STICTION_FLATTEN void remember_contacts(const Problem& problem, const Group& group, double scale,
                                        StepMemory& memory) {
  const Triple centre = problem.bodies[reference_body(group)].centre;
  const std::span<const ContactConstraint> contacts = part(problem.contacts, group.constraints);
  const std::span<StepMemory::OfContact> kept = part(memory.contacts, group.constraints);
  for (std::size_t k = 0; k < contacts.size(); ++k) {
    const ContactConstraint& contact = contacts[k];
    kept[k] = {minus(contact.point, centre),
               times(in_world_axes(contact, contact.impulse), side_of(group, contact) * scale)};
  }
  if (!problem.is_rigid()) return;
  const ManifoldRates rates(group, problem.bodies.data(), &Body::velocity);
  for (std::size_t k = 0; k < contacts.size(); ++k) {
    const ContactConstraint& contact = contacts[k];
    kept[k].creep =
        times(creep_after(problem, problem.islands[group.island], contact, rates(contact)),
              side_of(group, contact));
  }
}

}  // namespace

void find_earlier(const StepMemory& memory, int index, double seconds, Group& group) {
  const auto matches = [&](int old) { return memory.groups[old].key == group.key; };
  const bool in_place = index < std::ssize(memory.groups) && matches(index);
  const int found = in_place ? index : memory.table.find(group.key, matches);
  if (found < 0 || memory.groups[found].island < 0) return;
  group.earlier = found;
  group.age = memory.groups[found].age;
  group.tension = memory.groups[found].tension * seconds;
}

STICTION_FLATTEN void recall(const StepMemory& memory, const Group& group, Problem& problem) {
  const Slice earlier = memory.groups[group.earlier].constraints;
  if (group.key.of_rows) return recall_rows(part(memory.rows, earlier), group, problem);
  recall_contacts(part(memory.contacts, earlier), group, problem);
}

void recall(const StepMemory& memory, const Group& oldest, Island& island, Problem& problem) {
  const int earlier = memory.groups[oldest.earlier].island;
  island.history = memory.islands[earlier];
  if (!island.history.factors) return;
  problem.for_each_group(island, [&](const Group& group) {
    if (group.earlier < 0 || memory.groups[group.earlier].island != earlier) return;
    for (int side = 0; side < 2; ++side) {
      if (group.bodies[side] == kGround) continue;
      problem.bodies[group.bodies[side]].node = memory.groups[group.earlier].nodes[side];
    }
  });
  if (!island.history.factors->fits(part(problem.bodies, island.span.bodies))) {
    island.history.factors.reset();
  }
}

void remember(Problem& problem, StepMemory& memory) {
  memory.groups.resize(problem.groups.size());
  memory.contacts.resize(problem.contacts.size());
  memory.rows.resize(problem.rows.size());
  for_each_index(
      static_cast<int>(problem.groups.size()), problem.threads,
      [&](int index) {
        const Group& group = problem.groups[index];
        StepMemory::OfGroup& own = memory.groups[index];
        own = {group.key, group.constraints, group.island, std::min(group.age, 1 << 30) + 1,
               kTensionMemory * group.tension / problem.seconds};
        if (group.island < 0) return;
        for (int side = 0; side < 2; ++side) {
          own.nodes[side] =
              group.bodies[side] == kGround ? -1 : problem.bodies[group.bodies[side]].node;
        }
        const double scale =
            trust_in(problem, problem.islands[group.island], group.key.of_rows) / problem.seconds;
        if (!group.key.of_rows) return remember_contacts(problem, group, scale, memory);
        for (int k = own.constraints.first; k < own.constraints.first + own.constraints.count;
             ++k) {
          const RowConstraint& row = problem.rows[k];
          memory.rows[k] = {reference_jacobian(group, row), row.impulse[0] * scale, row.error};
        }
      },
      kGroupsPerThread);
  memory.islands.resize(problem.islands.size());
  for (std::size_t index = 0; index < problem.islands.size(); ++index) {
    memory.islands[index] = problem.islands[index].history;
  }
}

}  // namespace stiction::step
