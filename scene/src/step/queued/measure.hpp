#pragma once

#include "step/queued/world.hpp"

namespace stiction::step::queued {

/// Sets the wrenches and the velocities of the open islands from their impulses. It ends with a
/// barrier.
template <class Team>
STICTION_HD_RARE void sum_wrenches(const Team& team, const QueuedWorld& world) {
  world.for_open_groups(team, [&](const Group& group, const QueuedIsland& /*island*/) {
    world.group_wrenches[&group - world.groups] =
        wrenches_of(group, world.contacts_of(group), world.bodies).wrenches;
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
      // Were it let go, a contact's velocity could change by this much from each side.
      Motion imbalance = body.free;
      math::accelerate(imbalance, body.inverse_mass, body.wrench);
      return Measurement{.imbalance = 2 * body.speed_of(imbalance)};
    }
    return Measurement{{.curvature = dot(body.wrench, minus(body.velocity, body.free))},
                       body.speed_of(body.velocity)};
  };
  const auto of_group = [&](int index) { return Measurement{world.balances[index]}; };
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
