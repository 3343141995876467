#pragma once

// The velocities v of the open islands, their contacts as springs, and the multilevel solve of
//
//   (M + JᵀG J) dv = Jᵀx - M (v - v_free)

#include "multilevel/solver.hpp"
#include "step/queued/cone_spring.hpp"
#include "step/queued/measure.hpp"

namespace stiction::step::queued {

namespace multilevel = kernels::multilevel;

struct BodySystem {
  multilevel::Solver solver{};
  /// These two have an entry for each body: v and dv.
  Motion* velocities = nullptr;
  Motion* steps = nullptr;
  /// One for each contact.
  ConeSpring* springs = nullptr;

  /// Such stiff springs turn the least noise in the velocities into wild impulses, so a slow island
  /// starts from none. It sets the springs and their impulses, and ends with a barrier.
  template <class Team>
  STICTION_HD_RARE void start(const Team& team, const QueuedWorld& world) const {
    world.for_open_bodies(team, [&](const Body& body, int index, const QueuedIsland& island) {
      velocities[index] = island.is_slow() ? Motion{} : body.before;
    });
    world.for_open_groups(team, [&](const Group& group, const QueuedIsland& /*island*/) {
      const ManifoldRates rates = rates_of(world, group, velocities);
      for (ContactConstraint& contact : world.contacts_of(group)) {
        springs[contact.source] = ConeSpring::of(contact, rates(contact));
        contact.impulse = springs[contact.source].impulse(0);
      }
    });
    sum_wrenches(team, world);
  }

  /// v += share dv
  template <class Team>
  STICTION_HD void advance(const Team& team, const QueuedWorld& world, double share) const {
    world.for_open_bodies(team,
                          [&](const Body& /*body*/, int index, const QueuedIsland& /*island*/) {
                            velocities[index] = plus(velocities[index], times(steps[index], share));
                          });
  }

  /// The bodies have the wrenches Jᵀx. Finds dv and the springs' changes, and returns the Krylov
  /// steps that it took.
  template <class Team>
  [[nodiscard]] STICTION_HD_RARE int solve(const Team& team, const QueuedWorld& world,
                                           int most_steps) const {
    const int bodies = world.body_count;
    team.for_each(bodies, [&](int index) {
      const Body& body = world.bodies[index];
      const bool is_open = world.is_open(world.island_of[index]);
      solver.couplings()[index] =
          is_open ? multilevel::Coupling{{index, kGround}, body.centre, mass_of(body)}
                  : multilevel::Coupling{};
      solver.centres()[index] = body.centre;
      solver.right()[index] = is_open ? imbalance(world, index) : Motion{};
    });
    team.for_each(world.control->groups, [&](int index) {
      const Group& group = world.groups[index];
      solver.couplings()[bodies + index] =
          world.is_open(group.island) ? coupling_of(world, group) : multilevel::Coupling{};
    });
    const int depth = solver.prepare(team, bodies, bodies + world.control->groups);
    const int taken = solver.solve(team, depth, steps, kKrylovReduction, most_steps);
    world.for_open_groups(team, [&](const Group& group, const QueuedIsland& /*island*/) {
      const ManifoldRates rates = rates_of(world, group, steps);
      for (const ContactConstraint& contact : world.contacts_of(group)) {
        springs[contact.source].change = rates(contact);
      }
    });
    return taken;
  }

  /// These two are for a body of an open island, after a solve.
  [[nodiscard]] STICTION_HD const multilevel::Stiffness& mass(int body) const {
    return solver.couplings()[body].stiffness;
  }
  [[nodiscard]] STICTION_HD Motion imbalance(const QueuedWorld& world, int index) const {
    const Body& body = world.bodies[index];
    return minus(body.wrench, mass(index).times(minus(velocities[index], body.free)));
  }

  static STICTION_HD ManifoldRates rates_of(const QueuedWorld& world, const Group& group,
                                            const Motion* motions) {
    return {group, world.bodies, [motions](int body) { return motions[body]; }};
  }

 private:
  /// A locked axis gets a very large mass.
  static STICTION_HD multilevel::Stiffness mass_of(const Body& body) {
    const auto& [linear, angular] = body.inverse_mass;
    const double area = body.size > 0 ? body.size * body.size : 1;
    const double least = kLockedMobility * larger(math::largest_magnitude(linear),
                                                  area * (angular[0] + angular[1] + angular[2]));
    multilevel::Stiffness inverse;
    const auto at = [&](int i, int j) -> double& {
      return inverse.entries[multilevel::Stiffness::place(i, j)];
    };
    for (int k = 0; k < 3; ++k) {
      at(k, k) = linear[k] + least;
      at(3 + k, 3 + k) = angular[k] + least / area;
    }
    at(4, 3) = angular[3];
    at(5, 3) = angular[4];
    at(5, 4) = angular[5];
    return inverse.inverse();
  }

  [[nodiscard]] STICTION_HD multilevel::Coupling coupling_of(const QueuedWorld& world,
                                                             const Group& group) const {
    const int first = reference_body(group);
    multilevel::Coupling sum{{first, first == group.bodies[0] ? group.bodies[1] : kGround},
                             world.contacts[group.constraints.first].point};
    double unbalanced = 0;
    for (const int body : group.bodies) {
      if (body == kGround) continue;
      const Motion& own = solver.right()[body];
      unbalanced = larger(norm(own.linear) + norm(own.angular) / group.size, unbalanced);
    }
    for (const ContactConstraint& contact : world.contacts_of(group)) {
      const Triple arm = minus(contact.point, sum.point);
      springs[contact.source].linearise(unbalanced, [&](double weight, const Triple& own) {
        const Triple direction = in_world_axes(contact, own);
        sum.stiffness.add(weight, {direction, cross(arm, direction)});
      });
    }
    return sum;
  }
};

}  // namespace stiction::step::queued
