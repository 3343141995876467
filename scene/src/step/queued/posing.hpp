#pragma once

// The first stage: from the caller's arrays to islands with their laws and remembered impulses.

#include <limits>

#include "graph/union_find.hpp"
#include "step/contact_laws.hpp"
#include "step/flaws.hpp"
#include "step/queued/matching.hpp"
#include "step/queued/measure.hpp"

namespace stiction::step::queued {

template <class Team, class T>
class Posing {
 public:
  STICTION_HD Posing(const Team& team, const QueuedWorld& world, const QueuedArrays<T>& arrays)
      : team_(team), world_(world), arrays_(arrays) {}

  STICTION_HD void run() const {
    if (!validate()) return;
    find_groups();
    find_islands();
    match_groups(team_, world_);
    pose_contacts();
    survey();
    // Only an island that is at rest can be in balance.
    if (world_.open(team_, [](const QueuedIsland& island) { return island.is_at_rest; }) > 0) {
      measure(team_, world_);
    }
  }

 private:
  static constexpr double kLargest = std::numeric_limits<T>::max();
  static constexpr int kNone = std::numeric_limits<int>::max();

  struct FirstFlaw {
    int index = kNone;

    STICTION_HD void merge(const FirstFlaw& other) { index = std::min(index, other.index); }
  };

  [[nodiscard]] STICTION_HD ContactLaws<T> laws() const {
    return {world_.step, arrays_.given_bodies, arrays_.given_contacts};
  }

  /// Begins the Control, and ends with a barrier.
  [[nodiscard]] STICTION_HD bool validate() const {
    const int bodies = world_.body_count;
    const int given = arrays_.given_count == nullptr ? arrays_.capacity : *arrays_.given_count;
    const bool fits = given >= 0 && given <= arrays_.capacity;
    const int first = team_
                          .template reduce<FirstFlaw>(
                              fits ? bodies + given : 0,
                              [&](FirstFlaw& found, int index) {
                                const char* const flaw =
                                    index < bodies
                                        ? flaw_of(arrays_.given_bodies[index])
                                        : flaw_of(arrays_.given_contacts[index - bodies], bodies);
                                if (flaw != nullptr) found.merge({index});
                              })
                          .index;
    const bool is_sound = fits && first == kNone;
    if (team_.leads()) {
      *world_.control = {
          .report = {.status = is_sound ? Status::solved : Status::invalid_input,
                     .over_capacity = !fits,
                     .bad_body = first < bodies ? first : -1,
                     .bad_contact = first < bodies || first == kNone ? -1 : first - bodies},
          .contacts = is_sound ? given : 0};
    }
    team_.sync();
    return is_sound;
  }

  /// Looks at only a few neighbours, so that every contact can decide at once.
  [[nodiscard]] STICTION_HD bool starts_group(int index) const {
    const StepContact<T>& own = arrays_.given_contacts[index];
    const std::array<int, 2> ends = Key::ends_of(own);
    // Arrays of integers are compared by memcmp, which nvcc silently takes for unreachable.
    const auto is_alike = [&](int other) {
      const StepContact<T>& given = arrays_.given_contacts[other];
      return given.id == own.id && Key::ends_of(given)[0] == ends[0] &&
             Key::ends_of(given)[1] == ends[1];
    };
    if (index == 0 || !is_alike(index - 1)) return true;
    return index % kGroupGrain == 0 && is_alike(index - kGroupGrain);
  }

  STICTION_HD void find_groups() const {
    const int count = world_.control->contacts;
    int* const places = world_.places;
    team_.distribute(world_.body_count, [&](int index) {
      Body& body = world_.bodies[index] = {.source = index};
      laws().pose_body(body);
      world_.is_held[index] = false;
    });
    const int groups = world_.sorter.sums.number(team_, count, places,
                                                 [&](int index) { return starts_group(index); });
    if (team_.leads()) world_.control->groups = groups;
    team_.for_each(count, [&](int first) {
      if (places[first] == places[first + 1]) return;
      int end = first + 1;
      while (end < count && places[end] == places[end + 1]) ++end;
      const StepContact<T>& given = arrays_.given_contacts[first];
      const std::array<int, 2> ends = Key::ends_of(given);
      const auto moving = [&](int body) {
        return body != kGround && math::can_move(world_.bodies[body].inverse_mass) ? body : kGround;
      };
      world_.groups[places[first]] = {{.key = Key::of(given, /*of_rows=*/false),
                                       .given = ends,
                                       .bodies = {moving(ends[0]), moving(ends[1])},
                                       .constraints = {first, end - first}}};
    });
  }

  STICTION_HD void find_islands() const {
    const int bodies = world_.body_count;
    const int groups = world_.control->groups;
    int* const roots = world_.island_of;
    const kernels::UnionFind sets{roots};
    world_.sorter.fill(team_, world_.incident, bodies, 2 * groups,
                       [&](int entry) { return world_.groups[entry / 2].bodies[entry % 2]; });
    const auto for_each_link = [&](auto join) {
      team_.for_each(groups, [&](int index) {
        const auto [a, b] = world_.groups[index].bodies;
        if (a != kGround && b != kGround) join(a, b);
      });
    };
    team_.for_each(bodies, [&](int body) { roots[body] = body; });
    for_each_link([&](int a, int b) { sets.hook(a, b); });
    team_.for_each(bodies, [&](int body) { sets.flatten(body); });
    for_each_link([&](int a, int b) {
      // Most have one parent by now, and need not queue at their root to learn that.
      if (kernels::load_relaxed(roots[a]) != kernels::load_relaxed(roots[b])) sets.unite(a, b);
    });
    const int islands = world_.sorter.sums.number(team_, bodies, world_.places, [&](int body) {
      return sets.flatten(body) == body && world_.incident.size_of(body) > 0;
    });
    if (team_.leads()) world_.control->islands = islands;
    team_.distribute(islands, [&](int island) { world_.islands[island] = {.is_open = true}; });
    team_.for_each(bodies, [&](int body) {
      roots[body] = world_.incident.size_of(body) > 0 ? world_.places[roots[body]] : -1;
    });
    world_.sorter.fill(team_, world_.members, islands, bodies + groups, [&](int item) {
      if (item < bodies) return world_.island_of[item];
      Group& group = world_.groups[item - bodies];
      const int body = reference_body(group);
      return group.island = body == kGround ? -1 : world_.island_of[body];
    });
  }

  STICTION_HD void pose_contacts() const {
    team_.for_each(world_.control->groups, [&](int index) {
      Group group = world_.groups[index];
      int source = group.constraints.first;
      for (ContactConstraint& contact : world_.contacts_of(group)) {
        contact.source = source++;
        if (group.island < 0) contact.a = contact.b = kGround;
      }
      if (group.island < 0) return;
      const KeptArrays& memory = world_.memory;
      const Slice earlier = group.earlier < 0 ? Slice{} : memory.groups[group.earlier].contacts;
      laws().pose(group, world_.contacts_of(group), part(memory.contacts, earlier));
      world_.groups[index] = group;
    });
  }

  [[nodiscard]] STICTION_HD Stock stock_of_body(int index) const {
    const Body& body = world_.bodies[index];
    return {.mass = body.mass(),
            .heaviest = body.mass(),
            .most_mobility = largest_magnitude(body.inverse_mass.linear),
            .pull = largest_magnitude(minus(body.free.linear, body.before.linear)),
            .fastest = body.speed_of(body.before),
            .awake_bodies = arrays_.given_bodies[index].asleep ? 0 : 1};
  }

  [[nodiscard]] STICTION_HD Stock stock_of_group(int index) const {
    const Group& group = world_.groups[index];
    const int count = group.constraints.count;
    Stock stock{.demand = group.demand,
                .contacts = count,
                .new_contacts = group.earlier == kNoGroup ? count : 0};
    const Triple point = world_.contacts[group.constraints.first].point;
    Triple slip{};
    double pull = 0;
    for (int side = 0; side < 2; ++side) {
      const int body = group.given[side];
      if (body == kGround) continue;
      const Body& own = world_.bodies[body];
      slip = minus(velocity_at(own.before, minus(point, own.centre)), slip);
      pull = larger(largest_magnitude(minus(own.free.linear, own.before.linear)), pull);
      if (group.bodies[side] == kGround) {
        stock.driven_contacts = own.free == Motion{} ? 0 : count;
      } else if (own.mass() == 0) {
        // A body that can only turn has the mass that its contacts feel.
        stock.mass = group.mass;
      }
    }
    stock.slip = norm(slip);
    const bool is_new = group.earlier == kNoGroup;
    stock.standing = is_new ? 0 : world_.memory.groups[group.earlier].standing;
    stock.steady_contacts =
        (is_new || stock.standing > 0) && stock.slip <= kStirred * pull ? count : 0;
    return stock;
  }

  /// A blow raises the need of a structure, but does not make it shallower.
  [[nodiscard]] static STICTION_HD int standing_of(const QueuedIsland& island) {
    const Stock& stock = island.stock;
    if (stock.heaviest * stock.most_mobility >= kHardMassRatio) return kUnloadedSteps;
    if (!island.is_at_rest && 2 * stock.steady_contacts <= stock.contacts) return 0;
    const bool is_new = 2 * stock.new_contacts > stock.contacts && stock.contacts > kLargestMachine;
    const bool is_deep = stock.demand.load >= kHardLoad * smaller(stock.demand.need, stock.pull);
    return is_new || is_deep ? kUnloadedSteps : std::max(stock.standing - 1, 0);
  }

  STICTION_HD void survey() const {
    const StepView& step = world_.step;
    world_.reduce_islands(
        team_, [&](int body) { return stock_of_body(body); },
        [&](int group) { return stock_of_group(group); },
        [&](QueuedIsland& island, const Stock& stock) {
          const double divisor = larger(stock.demand.need, step.settings.least_speed);
          island.stock = stock;
          island.divisor = divisor > 0 ? divisor : 1;
          island.is_out_of_range = stock.fastest + stock.pull < kLargest ? 0 : 1;
          island.is_asleep = stock.awake_bodies == 0;
          island.is_cold = 2 * stock.new_contacts > stock.contacts &&
                           larger(stock.demand.unrest, stock.slip) <= kStirred * stock.pull;
          island.is_at_rest = !step.is_rigid() && (island.is_cold || stock.demand.is_calm());
          island.standing = standing_of(island);
        });
    world_.for_open_groups(team_, [&](const Group& group, QueuedIsland& island) {
      const double give = give_of(group, island.stock.demand, island.stock.mass, step.seconds);
      for (ContactConstraint& contact : world_.contacts_of(group)) {
        contact.give *= give;
        const double size = largest_magnitude(contact.target) + contact.compliance +
                            contact.tangent_compliance + contact.give + contact.impulse[0];
        // The solver would refuse it, and with it every other island.
        if (!(size < kLargest)) kernels::store_relaxed(island.is_out_of_range, 1);
      }
    });
  }

  const Team& team_;
  const QueuedWorld& world_;
  const QueuedArrays<T>& arrays_;
};

}  // namespace stiction::step::queued
