#pragma once

// Newton's method for the velocities that minimise
//
//   ½ ‖v - v_free‖²_M + the energy of the contacts' springs
//
// It takes a few steps where few contacts change their state, and crawls where many must.

#include "step/queued/body_system.hpp"

namespace stiction::step::queued {

/// What one step has cost, and the share of it that was taken.
struct StepTaken {
  int krylov_steps = 0;
  double work = 0;
  double share = 0;
};

/// What some steps have cost together.
struct NewtonCost {
  double work = 0;
  int newton_steps = 0;
  int krylov_steps = 0;

  STICTION_HD void add(const StepTaken& taken) {
    ++newton_steps;
    krylov_steps += taken.krylov_steps;
    work += kWorkOfNewtonStep + taken.krylov_steps + taken.work;
  }

  [[nodiscard]] STICTION_HD bool can_pay(double allowance) const {
    return work + kWorkOfNewtonStep < allowance;
  }

  [[nodiscard]] STICTION_HD int most_krylov_steps(double allowance) const {
    return static_cast<int>(smaller<double>(allowance - work, kMostKrylovSteps));
  }

  STICTION_HD void report_to(QueuedStepReport& report) const {
    report.newton_steps += newton_steps;
    report.krylov_steps += krylov_steps;
  }
};

template <class Team>
class SpringNewton {
 public:
  STICTION_HD SpringNewton(const Team& team, const QueuedWorld& world, const BodySystem& system)
      : team_(team), world_(world), system_(system) {}

  /// Leaves the iterate's impulses in the contacts, which must be measured before the next step.
  [[nodiscard]] STICTION_HD StepTaken step(int most_krylov_steps) const {
    StepTaken taken{system_.solve(team_, world_, most_krylov_steps)};
    taken.share = search_line(taken.work);
    system_.advance(team_, world_, taken.share);
    load_impulses(taken.share);
    return taken;
  }

 private:
  struct Slope {
    /// Of the energy along the step: its first derivative, and the masses' part of the second.
    double first = 0;
    double inertia = 0;

    STICTION_HD void merge(const Slope& other) {
      first += other.first;
      inertia += other.inertia;
    }
  };

  STICTION_HD void load_impulses(double share) const {
    world_.for_open_groups(team_, [&](const Group& group, const QueuedIsland& /*island*/) {
      for (ContactConstraint& contact : world_.contacts_of(group)) {
        ConeSpring& spring = system_.springs[contact.source];
        spring.advance(share);
        contact.impulse = spring.impulse(0);
      }
    });
  }

  // Along the step d, the slope of the energy is φ'(α) = φ'(0) + α dᵀM d - (x(α) - x(0))·J d.
  [[nodiscard]] STICTION_HD double slope_at(const Slope& start, double share) const {
    const auto add = [&](double& sum, int index) {
      const Group& group = world_.groups[index];
      if (!world_.is_open(group.island)) return;
      for (const ConeSpring& spring : part(system_.springs, group.constraints)) {
        sum += dot(minus(spring.impulse(share), spring.impulse(0)), spring.change);
      }
    };
    return start.first + share * start.inertia -
           team_.template reduce<double>(world_.control->groups, add);
  }

  /// The slope rises steeply wherever a contact closes, so secants alternate with halving.
  [[nodiscard]] STICTION_HD double search_line(double& work) const {
    const auto start = team_.template reduce<Slope>(world_.body_count, [&](Slope& sum, int index) {
      if (!world_.is_open(world_.island_of[index])) return;
      const Motion& step = system_.steps[index];
      sum.merge({-dot(step, system_.imbalance(world_, index)),
                 dot(step, system_.mass(index).times(step))});
    });
    if (!(start.first < 0)) return 0;
    const double flat = -kFlatSlope * start.first;
    std::array<double, 2> shares{0, 1};
    std::array<double, 2> slopes{start.first, 0};
    double share = 1;
    for (int trial = 0; trial < kMostTrials; ++trial) {
      const double slope = slope_at(start, share);
      work += kWorkOfTrial;
      if (slope <= flat && (trial == 0 || slope >= -flat)) return share;
      shares[slope < 0 ? 0 : 1] = share;
      slopes[slope < 0 ? 0 : 1] = slope;
      const double secant =
          shares[0] + (shares[1] - shares[0]) * slopes[0] / (slopes[0] - slopes[1]);
      share = trial % 2 == 0 || shares[0] == 0 ? secant : std::sqrt(shares[0] * shares[1]);
    }
    return shares[0];
  }

  const Team& team_;
  const QueuedWorld& world_;
  const BodySystem& system_;
};

}  // namespace stiction::step::queued
