#pragma once

// The stages around the three solves by ContactSolver: sweeps for the islands that are unsolved,
// factorisations if those leave only a few contacts, and sweeps that remove overlaps. Each takes a
// BodyProblem of all bodies and only its own contacts.

#include "step/export.hpp"
#include "step/queued/holding.hpp"
#include "step/queued/matching.hpp"

namespace stiction::step::queued {

template <class Team, class T>
class Finishing {
 public:
  STICTION_HD Finishing(const Team& team, const QueuedWorld& world, const QueuedArrays<T>& arrays)
      : team_(team), world_(world), arrays_(arrays) {}

  STICTION_HD void before_sweeps() const {
    if (world_.control->is_refused()) return;
    if (world_.open_unsolved(team_) == 0) return number_none();
    hold_quiet_bodies(team_, world_);
    export_open_islands();
  }

  STICTION_HD void before_factorising() const {
    if (world_.control->is_refused()) return;
    take_impulses(world_.control->report.sweeps);
    const int count = world_.open_unsolved(team_);
    count > 0 && count <= kMostFactorised ? export_open_islands() : number_none();
  }

  STICTION_HD void before_correcting(bool has_factorised) const {
    if (world_.control->is_refused()) return;
    QueuedStepReport& report = world_.control->report;
    take_impulses(has_factorised ? report.factorisations : report.sweeps);
    guard_energy();
    world_.open(team_, [](const QueuedIsland& island) { return island.stands; });
    world_.for_open_bodies(team_, [](Body& body, int /*index*/, const QueuedIsland& /*island*/) {
      body.velocity = {};
    });
    remember(team_, world_);
    export_correction();
  }

  STICTION_HD void write_output() const {
    if (world_.control->is_refused()) {
      if (team_.leads()) *arrays_.report = world_.control->report;
      return;
    }
    team_.distribute(world_.body_count, [&](int index) { write_body(index); });
    const bool wants_forces = arrays_.impulses != nullptr || arrays_.contact_forces != nullptr;
    team_.distribute(wants_forces ? arrays_.capacity : 0, [&](int index) { write_contact(index); });
    write_report();
  }

 private:
  struct ReportSums {
    double error = 0;
    int awake = 0;
    int unsolved = 0;
    int standing = 0;
    int overflowed = 0;

    STICTION_HD void merge(const ReportSums& other) {
      *this = {larger(other.error, error), awake + other.awake, unsolved + other.unsolved,
               standing + other.standing, overflowed + other.overflowed};
    }
  };

  [[nodiscard]] STICTION_HD int island_of(const ContactConstraint& contact) const {
    const int body = contact.a == kGround ? contact.b : contact.a;
    return body == kGround ? -1 : world_.island_of[body];
  }

  STICTION_HD void number_none() const {
    if (team_.leads()) world_.control->swept = {};
  }

  /// Numbers the contacts of the open islands that the next solve takes.
  template <class Takes>
  STICTION_HD void number(const Takes& takes) const {
    const int count =
        world_.sorter.sums.number(team_, world_.control->contacts, world_.places, [&](int index) {
          const ContactConstraint& contact = world_.contacts[index];
          return world_.is_open(island_of(contact)) && world_.moves_any({contact.a, contact.b}) &&
                 takes(contact);
        });
    if (team_.leads()) world_.control->swept = {{0, world_.body_count}, {0, count}};
  }

  template <class Work>
  STICTION_HD void for_each_numbered(const Work& work) const {
    team_.for_each(world_.control->contacts, [&](int index) {
      const int place = world_.places[index];
      if (place < world_.places[index + 1]) work(world_.contacts[index], place);
    });
  }

  [[nodiscard]] STICTION_HD bool is_free(int body) const {
    return world_.is_open(world_.island_of[body]) && !world_.is_held[body];
  }

  STICTION_HD_RARE void export_open_islands() const {
    number([](const ContactConstraint& /*contact*/) { return true; });
    team_.distribute(world_.body_count, [&](int index) {
      const Body& body = world_.bodies[index];
      arrays_.swept_bodies[index] = is_free(index) ? exported<T>(body, body.free) : RigidBody<T>{};
    });
    for_each_numbered([&](const ContactConstraint& contact, int place) {
      arrays_.swept_contacts[place] = exported<T>(contact, 0);
      for (int k = 0; k < 3; ++k) {
        arrays_.swept_impulses[3 * place + k] = static_cast<T>(contact.impulse[k]);
      }
    });
  }

  STICTION_HD_RARE void take_impulses(int& iterations) const {
    if (world_.control->swept.bodies.count == 0) return;
    if (team_.leads()) iterations = static_cast<int>(world_.control->sweeps.iterations);
    for_each_numbered([&](ContactConstraint& contact, int place) {
      const T* x = arrays_.swept_impulses + 3 * place;
      contact.impulse = {x[0], x[1], x[2]};
    });
    measure(team_, world_);
    release_overloaded_bodies(team_, world_);
  }

  /// As in step/energy.cpp. An island that has overflowed gets no impulses at all.
  STICTION_HD void guard_energy() const {
    const auto factor_of = [&](const QueuedIsland& island) {
      const Balance& balance = island.measured.balance;
      if (island.has_overflowed()) return 0.0;
      return world_.is_done(island) ? 1.0 : safe_share(balance.excess_work[0], balance.curvature);
    };
    const auto gains = [&](const QueuedIsland& island) { return factor_of(island) < 1; };
    if (world_.open(team_, gains) == 0) return;
    world_.for_open_groups(team_, [&](const Group& group, const QueuedIsland& island) {
      if (!world_.moves_any(group.bodies)) return;
      const double factor = factor_of(island);
      for (ContactConstraint& contact : world_.contacts_of(group)) {
        contact.impulse = factor > 0 ? times(contact.impulse, factor) : Triple{};
      }
    });
    world_.for_open_bodies(team_, [&](Body& body, int index, const QueuedIsland& island) {
      if (world_.is_held[index]) return;
      const double factor = factor_of(island);
      const Motion change = factor > 0 ? times(minus(body.velocity, body.free), factor) : Motion{};
      body.velocity = plus(body.free, change);
    });
  }

  [[nodiscard]] STICTION_HD RigidBody<T> weighed_by_load(int index) const {
    const Body& body = world_.bodies[index];
    if (!is_free(index)) return {};
    RigidBody<T> own = exported<T>(body, {});
    if (world_.step.is_rigid()) return own;
    double load = 0;
    for (int at = world_.incident.starts[index]; at < world_.incident.starts[index + 1]; ++at) {
      const Group& group = world_.groups[world_.incident.items[at] / 2];
      load = larger(group.load * group.constraints.count, load);
    }
    weigh(own, body.mass() * world_.islands[world_.island_of[index]].stock.demand.need, load);
    return own;
  }

  STICTION_HD void export_correction() const {
    const auto overlaps = [](const QueuedIsland& island) {
      return island.stock.demand.push > 0 && !island.has_overflowed();
    };
    const auto takes = [&](const ContactConstraint& contact) {
      return takes_part_in_correction(contact, world_.islands[island_of(contact)].stock.demand,
                                      world_.step.is_rigid());
    };
    if (world_.open(team_, overlaps) == 0) return number_none();
    number(takes);
    team_.distribute(world_.body_count,
                     [&](int index) { arrays_.swept_bodies[index] = weighed_by_load(index); });
    for_each_numbered([&](const ContactConstraint& contact, int place) {
      arrays_.swept_contacts[place] = exported_for_correction<T>(contact, world_.bodies, 0);
      for (int k = 0; k < 3; ++k) arrays_.swept_impulses[3 * place + k] = 0;
    });
  }

  [[nodiscard]] STICTION_HD bool is_awake(int island) const {
    return island >= 0 && !world_.islands[island].is_asleep;
  }

  [[nodiscard]] STICTION_HD Twist<T> correction_of(int index) const {
    const int island = world_.island_of[index];
    const Status status = world_.control->sweeps.status;
    if (!world_.is_open(island) || status == Status::invalid_input || status == Status::diverged) {
      return {};
    }
    const StepSettings& settings = world_.step.settings;
    const bool is_deep = world_.islands[island].stock.demand.depth >= settings.deep_overlap;
    Motion push = times(as<double>(arrays_.swept_velocities[index]), world_.step.seconds);
    if (is_deep) push.angular = times(push.angular, settings.deep_turn_share);
    return as<T>(push);
  }

  STICTION_HD void write_body(int index) const {
    const Body& body = world_.bodies[index];
    const int island = is_awake(world_.island_of[index]) ? world_.island_of[index] : -1;
    const Motion& alone = arrays_.given_bodies[index].asleep ? body.before : body.free;
    if (arrays_.velocities != nullptr) {
      arrays_.velocities[index] = as<T>(world_.is_active(island) ? body.velocity : alone);
    }
    if (arrays_.corrections != nullptr) arrays_.corrections[index] = correction_of(index);
    if (arrays_.islands != nullptr) arrays_.islands[index] = island;
  }

  /// One that is not in use gets zeros.
  STICTION_HD void write_contact(int index) const {
    const ContactConstraint& contact = world_.contacts[index];
    const bool acts = index < world_.control->contacts && world_.is_active(island_of(contact));
    for (int k = 0; k < 3 && arrays_.impulses != nullptr; ++k) {
      arrays_.impulses[3 * index + k] = acts ? static_cast<T>(contact.impulse[k]) : 0;
    }
    if (arrays_.contact_forces == nullptr) return;
    arrays_.contact_forces[index] = as<T>(
        acts ? times(in_world_axes(contact, contact.impulse), 1 / world_.step.seconds) : Triple{});
  }

  STICTION_HD void write_report() const {
    const auto all =
        team_.template reduce<ReportSums>(world_.control->islands, [&](ReportSums& sum, int index) {
          const QueuedIsland& island = world_.islands[index];
          if (island.is_asleep) return;
          sum.merge({island.error, 1, world_.is_solved(island) ? 0 : 1, island.stands ? 1 : 0,
                     island.has_overflowed() ? 1 : 0});
        });
    if (!team_.leads()) return;
    QueuedStepReport report = world_.control->report;
    if (all.unsolved > 0) report.status = Status::iteration_limit;
    if (world_.step.is_rigid()) report.status = Status::unchecked;
    if (all.overflowed > 0) report.status = Status::diverged;
    report.error = all.error;
    report.islands = all.awake;
    report.unsolved_islands = all.unsolved;
    report.standing_islands = all.standing;
    *arrays_.report = report;
  }

  const Team& team_;
  const QueuedWorld& world_;
  const QueuedArrays<T>& arrays_;
};

}  // namespace stiction::step::queued
