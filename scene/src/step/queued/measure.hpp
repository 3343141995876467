#pragma once

#include "step/queued/world.hpp"

namespace stiction::step::queued {

/// Sets the wrenches and the velocities of the open islands from their impulses. It ends with a
/// barrier.
template <class Team>
STICTION_HD_RARE void sum_wrenches(const Team& team, const QueuedWorld& world) {
  world.for_open_groups(team, [&](const Group& group, const QueuedIsland& /*island*/) {
    world.group_wrenches[&group - world.groups] =
        wrenches_of(group, world.contacts_of(group), world.bodies);
  });
  world.incident.sum<Nothing>(
      team, world.body_count, [&](int body) { return world.is_open(world.island_of[body]); },
      [&](int entry) { return world.group_wrenches[entry / 2][entry % 2]; },
      [&](Nothing& /*unused*/, int index, const Motion& wrench) {
        Body& body = world.bodies[index];
        body.wrench = wrench;
        math::accelerate(body.velocity = body.free, body.inverse_mass, wrench);
        if (world.is_held[index]) body.velocity = {};
      });
  team.sync();
}

/// The velocity that a held body's forces and impulses would give it.
STICTION_HD Motion imbalance_of(const Body& body) {
  Motion velocity = body.free;
  math::accelerate(velocity, body.inverse_mass, body.wrench);
  return velocity;
}

/// The float64 check. It goes on to find each open island's error, and whether it stands.
template <class Team>
STICTION_HD_RARE void measure(const Team& team, const QueuedWorld& world) {
  sum_wrenches(team, world);
  world.for_open_groups(team, [&](const Group& group, const QueuedIsland& /*island*/) {
    Balance balance;
    balance.add(group, world.contacts_of(group), world.bodies, world.step.is_rigid());
    world.balances[&group - world.groups] =
        world.moves_any(group.bodies) ? balance : Balance{balance.worst};
  });
  const auto of_body = [&](int index) {
    const Body& body = world.bodies[index];
    if (world.is_held[index]) {
      // Were it let go, a contact's velocity could change by its speed from each side.
      const Motion imbalance = imbalance_of(body);
      return Measurement{.imbalance = 2 * body.speed_of(imbalance),
                         .absorbed = times(imbalance.linear, body.mass())};
    }
    return Measurement{{.curvature = dot(body.wrench, minus(body.velocity, body.free))},
                       body.speed_of(body.velocity)};
  };
  const auto of_group = [&](int index) {
    Measurement own{world.balances[index]};
    const Group& group = world.groups[index];
    if (std::min(group.bodies[0], group.bodies[1]) == kGround && !world.moves_any(group.bodies)) {
      for (const ContactConstraint& contact : world.contacts_of(group)) {
        own.grip += contact.mu * contact.impulse[0];
      }
    }
    return own;
  };
  world.reduce_islands(
      team, of_body, of_group, [&](QueuedIsland& island, const Measurement& found) {
        island.measured = found;
        const bool is_finite = std::isfinite(found.balance.worst + found.balance.curvature);
        island.error =
            is_finite ? (found.balance.worst + found.imbalance) / island.divisor : HUGE_VAL;
        island.stands = world.is_solved(island) &&
                        found.fastest + found.imbalance <=
                            standstill_speed(world.step.settings, island.stock.demand);
      });
}

}  // namespace stiction::step::queued
