#pragma once

// A structure that has been struck, or starts untidy, has too many contacts in the wrong state for
// stiff springs, and sweeps would let it sway and fall. So it gets the method of multipliers
// (Hestenes 1969): each contact is softer by s about a multiplier λ,
//
//   x = Π((R + s)⁻¹ (s λ - w))
//
// and whenever Newton's method has caught up, λ becomes x and s shrinks. If that ends unsolved, its
// velocities are far nearer to the answer than those that its impulses give, and are used instead.

#include "step/mass_root.hpp"
#include "step/queued/spring_newton.hpp"

namespace stiction::step::queued {

template <class Team>
class Settling {
 public:
  /// `first_impulses` is workspace, with one for each contact.
  STICTION_HD Settling(const Team& team, const QueuedWorld& world, const BodySystem& system,
                       Triple* first_impulses)
      : team_(team), world_(world), system_(system), first_impulses_(first_impulses) {}

  STICTION_HD void run() const {
    const double share =
        smaller((Team::kOnHost ? +kSettledOnCpu : +kSettledOnGpu) / world_.control->contacts, 1.0);
    const double allowance = world_.step.settings.budget * kSettlingWork * share;
    if (allowance < kLeastSettlingWork || !open_structures()) return;
    world_.for_open_bodies(team_, [&](const Body& body, int index, const QueuedIsland& /*island*/) {
      system_.velocities[index] = body.before;
    });
    set_springs(/*is_first=*/true);
    const SpringNewton newton(team_, world_, system_);
    NewtonCost cost;
    int free_steps = 0;
    while (true) {
      const StepTaken taken = newton.step(cost.most_krylov_steps(allowance));
      cost.add(taken);
      free_steps += taken.share < kJammedShare ? 0 : 1;
      if (review() == 0 || !cost.can_pay(allowance)) break;
      set_springs(/*is_first=*/false);
    }
    finish(/*has_got_far=*/free_steps >= kFewestSettlingSteps);
    if (team_.leads()) cost.report_to(world_.control->report);
  }

 private:
  /// As speeds: what is left of the bodies' equations, and of the contacts' laws.
  struct Lag {
    double imbalance = 0;
    double violation = 0;

    STICTION_HD void merge(const Lag& other) {
      *this = {larger(other.imbalance, imbalance), larger(other.violation, violation)};
    }
  };

  /// Returns false if there are none, or if the factorisations will take all that is unsolved.
  [[nodiscard]] STICTION_HD bool open_structures() const {
    if (world_.open_unsolved(team_) <= kMostFactorised) return false;
    return world_.open(team_, [](QueuedIsland& island) {
      return island.is_settling =
                 island.is_open && island.standing > 0 && island.stock.demand.need > 0;
    }) > 0;
  }

  /// Takes the impulses for the multipliers, and leaves those of the new springs.
  STICTION_HD_RARE void set_springs(bool is_first) const {
    world_.for_open_groups(team_, [&](const Group& group, const QueuedIsland& island) {
      if (!is_first && !island.hardens) return;
      const ManifoldRates rates = BodySystem::rates_of(world_, group, system_.velocities);
      for (ContactConstraint& contact : world_.contacts_of(group)) {
        ConeSpring& spring = system_.springs[contact.source];
        if (is_first) first_impulses_[contact.source] = contact.impulse;
        const double mass =
            larger(1 / contact.diagonal, contact.impulse[0] / island.stock.demand.need);
        spring = ConeSpring::about_impulse(
            contact, rates(contact),
            is_first ? kFirstSoftness / mass : kHardening * spring.softness);
        contact.impulse = spring.impulse(0);
      }
    });
    sum_wrenches(team_, world_);
  }

  /// Closes the islands that are solved, and marks those that are to harden. Returns how many are
  /// left.
  [[nodiscard]] STICTION_HD int review() const {
    measure(team_, world_);
    const auto of_body = [&](int index) {
      if (!world_.is_open(world_.island_of[index])) return Lag{};
      const Body& body = world_.bodies[index];
      return Lag{.imbalance = body.speed_of(minus(body.velocity, system_.velocities[index]))};
    };
    const auto of_group = [&](int index) {
      Lag lag;
      for (const ContactConstraint& contact : open_contacts_of(index)) {
        lag.merge({.violation = system_.springs[contact.source].violation(contact.impulse)});
      }
      return lag;
    };
    world_.reduce_islands(team_, of_body, of_group, [](QueuedIsland& island, const Lag& lag) {
      island.hardens = lag.imbalance <= lag.violation;
    });
    return world_.open(team_, [&](const QueuedIsland& island) {
      return island.is_open && !world_.is_solved(island) && !island.has_overflowed();
    });
  }

  /// The islands that are still open get these velocities, or else their first impulses back.
  STICTION_HD void finish(bool has_got_far) const {
    const auto of_body = [&](int index) {
      return world_.is_open(world_.island_of[index])
                 ? KineticBalance::of(world_.bodies[index], system_.velocities[index])
                 : KineticBalance{};
    };
    const auto of_group = [&](int index) {
      KineticBalance offered;
      for (const ContactConstraint& contact : open_contacts_of(index)) {
        offered.excess -= larger(dot(contact.impulse, contact.target), 0.0);
      }
      return offered;
    };
    world_.reduce_islands(
        team_, of_body, of_group, [&](QueuedIsland& island, const KineticBalance& balance) {
          island.has_primal_velocities =
              has_got_far && std::isfinite(balance.excess + balance.square + island.error);
          island.shed_share = balance.shed_share();
        });
    world_.for_open_bodies(team_, [&](Body& body, int index, const QueuedIsland& island) {
      body.velocity = shed(body, system_.velocities[index], island.shed_share);
    });
    const auto has_failed = [&](const QueuedIsland& island) {
      return island.is_settling && !world_.is_done(island);
    };
    if (world_.open(team_, has_failed) == 0) return;
    world_.for_open_groups(team_, [&](const Group& group, const QueuedIsland& /*island*/) {
      for (ContactConstraint& contact : world_.contacts_of(group)) {
        contact.impulse = first_impulses_[contact.source];
      }
    });
    measure(team_, world_);
  }

  [[nodiscard]] STICTION_HD std::span<ContactConstraint> open_contacts_of(int index) const {
    const Group& group = world_.groups[index];
    return world_.contacts_of(group).first(world_.is_open(group.island) ? group.constraints.count
                                                                        : 0);
  }

  const Team& team_;
  const QueuedWorld& world_;
  const BodySystem& system_;
  Triple* first_impulses_;
};

}  // namespace stiction::step::queued
