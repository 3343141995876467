#pragma once

// A few dozen sweeps leave a tall structure as soft as rubber. Were all of it swept because one end
// has been hit, all of it would sway and fall. So a body that stands still on balanced forces is
// held, as if it were ground, until a disturbance comes near. Beside bodies that move it takes up
// some imbalance too, as the structure behind it would. Its island still counts as unsolved.

#include "exec/atomic.hpp"
#include "step/queued/measure.hpp"

namespace stiction::step::queued {

/// As a speed: what a body may take up beside others that move.
STICTION_HD double most_imbalance(const QueuedWorld& world, int index) {
  double load = 0;
  for (int at = world.incident.starts[index]; at < world.incident.starts[index + 1]; ++at) {
    const Group& group = world.groups[world.incident.items[at] / 2];
    load += group.load * group.constraints.count;
  }
  return kHeldImbalance * load * math::largest_magnitude(world.bodies[index].inverse_mass.linear);
}

/// How near to a disturbance it counts as. It has the velocity that its present impulses give it.
STICTION_HD int distance_of_still_body(const QueuedWorld& world, int index,
                                       const QueuedIsland& island) {
  const Body& body = world.bodies[index];
  const double noise = world.step.settings.tolerance * island.stock.pull;
  double blow = 0;
  bool borders = false;
  bool is_stirred = false;
  for (int at = world.incident.starts[index]; at < world.incident.starts[index + 1]; ++at) {
    const int entry = world.incident.items[at];
    const Group& group = world.groups[entry / 2];
    const int other = group.bodies[1 - entry % 2];
    if (other != kGround && world.bodies[other].before != Motion{}) {
      borders = true;
      blow = larger(group.demand.impact * world.bodies[other].mass(), blow);
    } else {
      is_stirred = is_stirred || group.demand.unrest > noise || group.demand.push > 0;
      if (group.demand.impact > kStirred * island.stock.pull) return 0;
    }
  }
  const double most = most_imbalance(world, index);
  if (blow * math::largest_magnitude(body.inverse_mass.linear) > most) return 0;
  const bool bears_it = body.speed_of(body.velocity) <= (borders ? most : noise);
  // Its neighbours stay held, or the sag of what is swept would let go of one stretch after
  // another.
  return bears_it && !is_stirred ? kReachOfImpact + 1 : kReachOfImpact;
}

/// For the open islands. It ends with a barrier.
template <class Team>
STICTION_HD void hold_quiet_bodies(const Team& team, const QueuedWorld& world) {
  // A smaller island is factorised.
  const auto may_be_held = [&](int index) {
    const int island = world.island_of[index];
    return world.is_open(island) && world.islands[island].stock.contacts > kMostFactorised &&
           world.bodies[index].before == Motion{};
  };
  const auto count = [&](int& sum, int index) { sum += may_be_held(index) ? 1 : 0; };
  if (world.step.is_rigid() || team.template reduce<int>(world.body_count, count) == 0) return;

  sum_wrenches(team, world);
  int* const distances = world.places;
  world.for_open_bodies(team, [&](const Body& body, int index, const QueuedIsland& island) {
    if (body.before != Motion{}) {
      const bool is_fast = body.speed_of(body.before) > kStirred * island.stock.pull;
      distances[index] = is_fast ? 0 : kReachOfImpact + 1;
    } else {
      distances[index] = distance_of_still_body(world, index, island);
    }
  });
  for (int distance = 0; distance < kReachOfImpact; ++distance) {
    world.for_open_groups(team, [&](const Group& group, const QueuedIsland& /*island*/) {
      const std::array<int, 2> ends = group.bodies;
      for (int side = 0; side < 2 && ends[0] != kGround && ends[1] != kGround; ++side) {
        if (kernels::load_relaxed(distances[ends[side]]) != distance) continue;
        kernels::lower_to(distances[ends[1 - side]], distance + 1);
      }
    });
  }
  team.for_each(world.body_count, [&](int index) {
    world.is_held[index] = may_be_held(index) && distances[index] > kReachOfImpact;
  });
}

/// After a measurement. Where the held bodies have taken up more momentum than friction could pass
/// on to the ground, those that bear too much of it are let go. It ends with a barrier.
template <class Team>
STICTION_HD void release_overloaded_bodies(const Team& team, const QueuedWorld& world) {
  const auto release = [&](int& count, int index) {
    if (!world.is_held[index]) return;
    const Measurement& island = world.islands[world.island_of[index]].measured;
    if (norm(island.absorbed) <= island.grip) return;
    const Body& body = world.bodies[index];
    if (body.speed_of(imbalance_of(body)) <= most_imbalance(world, index)) return;
    world.is_held[index] = false;
    ++count;
  };
  if (team.template reduce<int>(world.body_count, release) > 0) measure(team, world);
}

}  // namespace stiction::step::queued
