#pragma once

// A queued step's problem in float64, and its memory, as arrays on the device. Unlike in a Problem,
// bodies and contacts keep the caller's order. Every stage is written over a team, and reads its
// counts from the Control.

#include "exec/sorter.hpp"
#include "exec/team.hpp"
#include "step/balance.hpp"
#include "step/contact_memory.hpp"
#include "step/queued/constants.hpp"
#include "stiction/step/queued_step.hpp"

namespace stiction::step::queued {

using kernels::Buckets;
using kernels::Nothing;
using math::larger;
using math::smaller;

/// Sums over an island's bodies and groups, before its solve.
struct Stock {
  Demand demand{};
  double mass = 0;
  double heaviest = 0;
  double most_mobility = 0;  ///< The inverse of the least mass.
  /// The most that the forces add to a body's speed in a step, and the most speed that one has.
  double pull = 0;
  double fastest = 0;
  /// The largest speed of two bodies against each other where they meet.
  double slip = 0;
  int contacts = 0;
  int new_contacts = 0;
  int driven_contacts = 0;
  /// Those that hardly move, and are new or were part of a structure. The second is the most steps
  /// for which one of them still counts as that.
  int steady_contacts = 0;
  int standing = 0;
  int awake_bodies = 0;

  STICTION_HD void merge(const Stock& other) {
    demand.merge(other.demand);
    mass += other.mass;
    heaviest = larger(other.heaviest, heaviest);
    most_mobility = larger(other.most_mobility, most_mobility);
    steady_contacts += other.steady_contacts;
    standing = std::max(other.standing, standing);
    pull = larger(other.pull, pull);
    fastest = larger(other.fastest, fastest);
    slip = larger(other.slip, slip);
    contacts += other.contacts;
    new_contacts += other.new_contacts;
    driven_contacts += other.driven_contacts;
    awake_bodies += other.awake_bodies;
  }
};

/// Sums over an island's bodies and groups, from a check.
struct Measurement {
  Balance balance{};
  double fastest = 0;
  /// What the bodies that are held could add to a residual.
  double imbalance = 0;
  /// The momentum that they take up, and the friction that the ground has for them.
  Triple absorbed{};
  double grip = 0;

  STICTION_HD void merge(const Measurement& other) {
    balance.merge(other.balance);
    imbalance = larger(other.imbalance, imbalance);
    absorbed = plus(absorbed, other.absorbed);
    grip += other.grip;
    fastest = larger(other.fastest, fastest);
  }
};

struct QueuedIsland {
  Stock stock{};
  Measurement measured{};
  double divisor = 1;
  double error = HUGE_VAL;
  /// Not 0 if the caller's precision cannot hold its problem. It then gets no impulses.
  int is_out_of_range = 0;
  bool is_asleep = false;
  /// It is calm, or else cold: most of its contacts are new, and nothing in it is fast.
  bool is_at_rest = false;
  bool is_cold = false;
  /// For so many more steps it counts as a structure: one that holds together under loads that
  /// sweeps could not bear.
  int standing = 0;
  /// These four are of settling.hpp. The share keeps those velocities from adding energy.
  bool is_settling = false;
  bool hardens = false;
  bool has_primal_velocities = false;
  double shed_share = 0;
  /// The running stage works on it.
  bool is_open = false;
  /// It is solved, and so slow that its velocities are zero.
  bool stands = false;

  [[nodiscard]] STICTION_HD bool is_active() const { return !is_asleep && is_out_of_range == 0; }

  /// Nothing drives it, and its forces could have given it its speed in a few steps.
  [[nodiscard]] STICTION_HD bool is_slow() const {
    return stock.driven_contacts == 0 && stock.fastest <= (kColdSteps + 1) * stock.pull;
  }
  [[nodiscard]] STICTION_HD bool has_overflowed() const { return !is_asleep && error == HUGE_VAL; }
};

/// What the stages of a step hand on to each other.
struct Control {
  QueuedStepReport report{};
  int contacts = 0;
  int groups = 0;
  int islands = 0;
  /// How much of the exported arrays the next solve takes, and how that has ended.
  World swept{};
  Result sweeps{};

  [[nodiscard]] STICTION_HD bool is_refused() const {
    return report.status == Status::invalid_input;
  }
};

/// With all bytes zero, it knows nothing.
struct MemoryHeader {
  int groups = 0;
  int slots = 0;  ///< A power of two.
  /// The part of kMostSavedWork that has been spent.
  double debt = 0;
  /// Steps until Newton's method is tried again, and how long the last such wait was.
  int wait = 0;
  int last_wait = 0;
};

struct KeptGroup {
  Key key{};
  /// There are none if it was in no island that was awake.
  Slice contacts{};
  int standing = 0;  ///< Its island's.
};

/// What one step hands on to the next. A step reads it first and rewrites it last, so a captured
/// graph needs only the one copy.
struct KeptArrays {
  MemoryHeader* header = nullptr;
  /// The first group under each key, or -1, by linear probing.
  int* table = nullptr;
  KeptGroup* groups = nullptr;
  KeptContact* contacts = nullptr;
};

struct QueuedWorld {
  StepView step{};
  int body_count = 0;
  Control* control = nullptr;
  KeptArrays memory{};
  kernels::Sorter sorter{};

  Body* bodies = nullptr;
  ContactConstraint* contacts = nullptr;
  Group* groups = nullptr;
  QueuedIsland* islands = nullptr;
  /// Of each body, or -1.
  int* island_of = nullptr;
  /// Of each body; see holding.hpp.
  bool* is_held = nullptr;
  /// Of each body: twice a group, plus the body's side of it.
  Buckets incident{};
  /// Of each island: its bodies, and then its groups, which are numbered on from the last body.
  Buckets members{};

  // The rest is scratch.
  GroupWrenches* group_wrenches = nullptr;
  Balance* balances = nullptr;
  std::byte* tiles = nullptr;
  /// One more than there are bodies or contacts.
  int* places = nullptr;

  [[nodiscard]] STICTION_HD std::span<ContactConstraint> contacts_of(const Group& group) const {
    return part(contacts, group.constraints);
  }

  /// Whether one of two bodies is neither the ground nor held.
  [[nodiscard]] STICTION_HD bool moves_any(const std::array<int, 2>& ends) const {
    return (ends[0] != kGround && !is_held[ends[0]]) || (ends[1] != kGround && !is_held[ends[1]]);
  }

  [[nodiscard]] STICTION_HD bool is_open(int island) const {
    return island >= 0 && islands[island].is_open;
  }

  [[nodiscard]] STICTION_HD bool is_active(int island) const {
    return island >= 0 && islands[island].is_active();
  }

  [[nodiscard]] STICTION_HD bool is_solved(const QueuedIsland& island) const {
    return !step.is_rigid() && island.error <= step.settings.tolerance;
  }

  [[nodiscard]] STICTION_HD bool is_done(const QueuedIsland& island) const {
    return is_solved(island) || island.has_primal_velocities;
  }

  /// Calls `work(body, index, its island)` in the open islands, and ends with a barrier.
  template <class Team, class Work>
  STICTION_HD void for_open_bodies(const Team& team, const Work& work) const {
    team.for_each(body_count, [&](int index) {
      if (is_open(island_of[index])) work(bodies[index], index, islands[island_of[index]]);
    });
  }

  /// The same with `work(group, its island)`.
  template <class Team, class Work>
  STICTION_HD void for_open_groups(const Team& team, const Work& work) const {
    team.for_each(control->groups, [&](int index) {
      Group& group = groups[index];
      if (is_open(group.island)) work(group, islands[group.island]);
    });
  }

  /// Opens the islands that `opens(island)` chooses, closes the rest, and returns how many are
  /// open.
  template <class Team, class Opens>
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  STICTION_HD int open(const Team& team, const Opens& opens) const {
    return team.template reduce<int>(control->islands, [&](int& count, int index) {
      QueuedIsland& island = islands[index];
      island.is_open = island.is_active() && opens(island);
      count += island.is_open ? 1 : 0;
    });
  }

  /// Opens the islands that are not done, and returns how many contacts they have.
  template <class Team>
  [[nodiscard]] STICTION_HD int open_unsolved(const Team& team) const {
    return team.template reduce<int>(control->islands, [&](int& sum, int index) {
      QueuedIsland& island = islands[index];
      island.is_open = island.is_active() && !is_done(island);
      sum += island.is_open ? island.stock.contacts : 0;
    });
  }

  /// Calls `take(island, value)` for each open island, with what `of_body(index)` and
  /// `of_group(index)` give for its members. It ends with a barrier.
  template <class Team, class OfBody, class OfGroup, class Take>
  STICTION_HD void reduce_islands(const Team& team, OfBody of_body, OfGroup of_group,
                                  Take take) const {
    using Value = decltype(of_body(0));
    static_assert(sizeof(Value) <= sizeof(Stock), "The tiles are sized for a Stock.");
    const auto add = [&](Value& value, int item) {
      value.merge(item < body_count ? of_body(item) : of_group(item - body_count));
    };
    members.reduce(team, control->islands, reinterpret_cast<Value*>(tiles), add,
                   [&](int island, const Value& value) {
                     if (islands[island].is_open) take(islands[island], value);
                   });
  }
};

/// The caller's arrays, and the BodyProblem that is exported for ContactSolver.
template <class T>
struct QueuedArrays {
  const StepBody<T>* given_bodies = nullptr;
  const StepContact<T>* given_contacts = nullptr;
  const int* given_count = nullptr;
  int capacity = 0;

  RigidBody<T>* swept_bodies = nullptr;
  Contact<T>* swept_contacts = nullptr;
  T* swept_impulses = nullptr;
  Twist<T>* swept_velocities = nullptr;

  /// Each of these but the report may be null.
  Twist<T>* velocities = nullptr;
  Twist<T>* corrections = nullptr;
  Vector3<T>* contact_forces = nullptr;
  T* impulses = nullptr;
  int* islands = nullptr;
  QueuedStepReport* report = nullptr;
};

}  // namespace stiction::step::queued
