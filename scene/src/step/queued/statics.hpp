#pragma once

// The second stage balances the islands that are at rest, or have just begun so. Sweeps would need
// the square of a structure's height for that, and its fourth power to stop it bending. So Newton's
// method takes them. The usual check judges each iterate, and each island keeps the best that it
// has seen.

#include "step/queued/spring_newton.hpp"

namespace stiction::step::queued {

struct StaticsArrays {
  struct OfIsland {
    double best_error = 0;
    bool takes_part = false;
    bool has_improved = false;
  };

  BodySystem system{};
  /// Of each contact.
  Triple* best_impulses = nullptr;
  OfIsland* islands = nullptr;
};

template <class Team>
class Statics {
 public:
  STICTION_HD Statics(const Team& team, const QueuedWorld& world, const StaticsArrays& arrays)
      : team_(team), world_(world), at_(arrays) {}

  STICTION_HD void run() {
    const double budget = world_.step.settings.budget;
    MemoryHeader header = *world_.memory.header;
    header.debt = larger(header.debt - kSavedWork, 0.0);
    header.wait = std::max(header.wait - 1, 0);
    const auto is_new = [](const QueuedIsland& island) { return island.is_cold && !island.stands; };
    const double if_warm = header.wait > 0 ? 0 : +kMostWarmWork;
    allowance_ = budget * smaller(kMostSavedWork - header.debt,
                                  world_.open(team_, is_new) > 0 ? HUGE_VAL : if_warm);
    if (allowance_ >= kLeastWork) balance();
    if (!team_.leads()) return;
    header.debt += cost_.work / budget;
    if (cost_.newton_steps > 0) {
      const int longer = std::clamp(2 * header.last_wait, +kFirstWait, +kLongestWait);
      header.wait = header.last_wait = open_ > 0 ? longer : 0;
    }
    *world_.memory.header = header;
    cost_.report_to(world_.control->report);
  }

 private:
  /// The islands that are to be balanced, their contacts, and how many of them sweeps could not
  /// hold.
  struct Wanted {
    int islands = 0;
    int contacts = 0;
    int hard = 0;

    STICTION_HD void merge(const Wanted& other) {
      *this = {islands + other.islands, contacts + other.contacts, hard + other.hard};
    }
  };

  STICTION_HD void balance() {
    const auto wanted =
        team_.template reduce<Wanted>(world_.control->islands, [&](Wanted& sum, int index) {
          QueuedIsland& island = world_.islands[index];
          const bool is_settled = island.is_slow() ? island.stands : is_balanced(island);
          island.is_open = island.is_active() && island.is_at_rest && !is_settled;
          at_.islands[index] = {island.error, island.is_open, /*has_improved=*/true};
          if (island.is_open) sum.merge({1, island.stock.contacts, is_hard(island) ? 1 : 0});
        });
    // Its steps pass over the whole world, which a few bits of debris are not worth.
    const bool is_worth_it =
        wanted.hard > 0 || wanted.contacts > kLeastBalancedShare * world_.control->contacts;
    if (!is_worth_it) return;
    open_ = wanted.islands;
    keep_impulses();
    at_.system.start(team_, world_);
    const SpringNewton newton(team_, world_, at_.system);
    for (int jams = 0; open_ > 0 && cost_.can_pay(allowance_) && jams < kMostJams;) {
      jams = take_step(newton) < kJammedShare ? jams + 1 : 0;
    }
    world_.open(team_, [&](const QueuedIsland& island) { return of(island).takes_part; });
    world_.for_open_groups(team_, [&](const Group& group, const QueuedIsland& /*island*/) {
      for (ContactConstraint& contact : world_.contacts_of(group)) {
        contact.impulse = at_.best_impulses[contact.source];
      }
    });
    measure(team_, world_);
  }

  [[nodiscard]] STICTION_HD StaticsArrays::OfIsland& of(const QueuedIsland& island) const {
    return at_.islands[&island - world_.islands];
  }

  /// It is large, or bears many times its bodies' weight, or may be about to.
  [[nodiscard]] static STICTION_HD bool is_hard(const QueuedIsland& island) {
    const Stock& stock = island.stock;
    return stock.contacts > (island.is_cold ? +kLargestMachine : +kMostFactorised) ||
           stock.demand.load > kHardLoad * stock.demand.need;
  }

  /// Forces that are only just within the tolerance would never let it come to rest.
  [[nodiscard]] STICTION_HD bool is_balanced(const QueuedIsland& island) const {
    return island.stands || island.error <= kBalance * world_.step.settings.tolerance;
  }

  /// Returns the share of the step that was taken.
  STICTION_HD double take_step(const SpringNewton<Team>& newton) {
    const StepTaken taken = newton.step(cost_.most_krylov_steps(allowance_));
    cost_.add(taken);
    measure(team_, world_);
    team_.for_each(world_.control->islands, [&](int index) {
      const QueuedIsland& island = world_.islands[index];
      StaticsArrays::OfIsland& own = at_.islands[index];
      own.has_improved = island.is_open && (island.stands || island.error < own.best_error);
      if (own.has_improved) own.best_error = island.error;
    });
    keep_impulses();
    // One that has overflowed would spoil the sums that all islands share.
    open_ = world_.open(team_, [&](const QueuedIsland& island) {
      return island.is_open && !is_balanced(island) && !island.has_overflowed();
    });
    return taken.share;
  }

  STICTION_HD_RARE void keep_impulses() const {
    world_.for_open_groups(team_, [&](const Group& group, const QueuedIsland& island) {
      if (!of(island).has_improved) return;
      for (const ContactConstraint& contact : world_.contacts_of(group)) {
        at_.best_impulses[contact.source] = contact.impulse;
      }
    });
  }

  const Team& team_;
  const QueuedWorld& world_;
  const StaticsArrays& at_;
  /// These are the same in every thread.
  double allowance_ = 0;
  NewtonCost cost_;
  int open_ = 0;
};

}  // namespace stiction::step::queued
