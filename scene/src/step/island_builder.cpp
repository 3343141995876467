#include "step/island_builder.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "graph/union_find.hpp"
#include "step/parallel.hpp"

namespace stiction::step {
namespace {

constexpr std::array kSlices{&World::bodies, &World::contacts, &World::rows, &World::articulations,
                             &World::freedoms};

// The states of a root before it has its island.
constexpr int kAsleep = -2;
constexpr int kAwake = -1;

// An island gets threads of its own if the step has fewer than this many times its constraints.
constexpr int kMostThreadedIslands = 4;

int threads_of(const Island& island, int all_constraints, int most) {
  if (island.constraints() <= all_constraints / kMostThreadedIslands) return 1;
  return std::clamp(island.constraints() / kItemsPerThread, 1, most);
}

/// Hands out the next places of a slice whose count is being counted up again.
int take(Slice& slice, int count) {
  return slice.first + std::exchange(slice.count, slice.count + count);
}

}  // namespace

template <class T>
void IslandBuilder::build(const Input<T>& input, Problem& problem, KeyTable& table) {
  if (is_unchanged(input, problem.threads)) {
    problem.islands.clear();
    for (const auto& [span, groups, threads] : extents_) {
      problem.islands.push_back({.span = span, .groups = groups, .threads = threads});
    }
  } else {
    is_reusable_ = false;
    rebuild(input, problem);
    is_reusable_ = input.articulations.empty();
  }
  table = table_;
}

// Most of a build is one thread's work, and at rest it would only find the same again.
template <class T>
bool IslandBuilder::is_unchanged(const Input<T>& input, int threads) const {
  if (!is_reusable_ || !input.articulations.empty() || input.bodies.size() != roles_.size() ||
      std::ssize(input.contacts) != contacts_ || contacts_ + input.rows.size() != sources_.size()) {
    return false;
  }
  std::atomic<bool> is_same = true;
  const auto require = [&](bool holds) {
    if (!holds) is_same.store(false, std::memory_order_relaxed);
  };
  for_each_index(
      static_cast<int>(runs_.size()), threads,
      [&](int index) {
        const Run& run = runs_[index];
        const auto belongs = [&](const auto& element) {
          return Key::of(element, run.key.of_rows) == run.key && Key::ends_of(element) == run.ends;
        };
        const auto [first, count] = run.elements;
        require(run.key.of_rows
                    ? std::ranges::all_of(input.rows.subspan(first - contacts_, count), belongs)
                    : std::ranges::all_of(input.contacts.subspan(first, count), belongs));
      },
      kGroupsPerThread);
  for_each_index(
      is_same ? static_cast<int>(roles_.size()) : 0, threads,
      [&](int body) { require(role_of(input.bodies[body]) == roles_[body]); }, kBodiesPerThread);
  return is_same;
}

template <class T>
IslandBuilder::Role IslandBuilder::role_of(const StepBody<T>& body) {
  return {math::can_move<T>({body.inverse_mass, body.inverse_inertia}), body.asleep};
}

template <class T>
void IslandBuilder::rebuild(const Input<T>& input, Problem& problem) {
  contacts_ = static_cast<int>(input.contacts.size());
  of_constraints_.resize(input.contacts.size() + input.rows.size());
  sources_.resize(of_constraints_.size());
  runs_.clear();
  find_runs(input.contacts, /*of_rows=*/false, problem.threads);
  find_runs(input.rows, /*of_rows=*/true, problem.threads);
  find_groups();
  roles_.resize(input.bodies.size());
  for_each_index(
      static_cast<int>(roles_.size()), problem.threads,
      [&](int body) { roles_[body] = role_of(input.bodies[body]); }, kBodiesPerThread);
  join(input.articulations);
  count(input.articulations, problem);
  place_bodies(input.articulations, problem);
  place_constraints(problem);
  extents_.clear();
  for (const Island& island : problem.islands) {
    extents_.push_back({island.span, island.groups, island.threads});
  }
  if (std::ranges::any_of(extents_, [](const Extent& one) { return one.threads > 1; })) {
    list_incident_groups(problem);
  }
}

template <class Element>
void IslandBuilder::find_runs(std::span<const Element> elements, bool of_rows, int threads) {
  const auto count = static_cast<int>(elements.size());
  const int offset = of_rows ? contacts_ : 0;
  starts_run_.resize(count);
  for_each_index(count, threads, [&](int index) {
    const Element& now = elements[index];
    const Element& last = elements[std::max(index - 1, 0)];
    starts_run_[index] = index == 0 || now.id != last.id || now.a != last.a || now.b != last.b;
  });
  const auto earlier = static_cast<int>(runs_.size());
  for (int index = 0; index < count; ++index) {
    if (starts_run_[index] != 0) runs_.push_back({.elements = {offset + index, 0}});
    ++runs_.back().elements.count;
  }
  for_each_index(static_cast<int>(runs_.size()) - earlier, threads, [&](int index) {
    Run& run = runs_[earlier + index];
    const Element& element = elements[run.elements.first - offset];
    run.ends = Key::ends_of(element);
    run.key = Key::of(element, of_rows);
  });
}

void IslandBuilder::find_groups() {
  table_.clear(runs_.size());
  groups_.clear();
  for (Run& run : runs_) {
    const auto matches = [&](int index) {
      return groups_[index].key == run.key && groups_[index].given == run.ends;
    };
    run.group = table_.find_or_add(run.key, matches, static_cast<int>(groups_.size()));
    if (run.group == std::ssize(groups_)) groups_.push_back({.key = run.key, .given = run.ends});
    groups_[run.group].constraints.count += run.elements.count;
  }
}

void IslandBuilder::join(std::span<const Articulation> articulations) {
  parents_.resize(roles_.size());
  for (int body = 0; body < std::ssize(parents_); ++body) {
    parents_[body] = roles_[body].can_move ? body : kGround;
  }
  for (const Articulation& whole : articulations) {
    std::ranges::fill(part(parents_, whole.links), whole.links.first);
  }
  for (const GroupPlace& group : groups_) {
    const auto [a, b] = group.given;
    if (std::min(a, b) == kGround || std::min(parents_[a], parents_[b]) == kGround) continue;
    kernels::UnionFind{parents_.data()}.unite(a, b);
  }
  // A parent comes before its children.
  for (int& parent : parents_) parent = parent == kGround ? kGround : parents_[parent];
}

void IslandBuilder::count(std::span<const Articulation> articulations, Problem& problem) {
  islands_.assign(parents_.size(), kAsleep);
  for (int body = 0; body < std::ssize(parents_); ++body) {
    if (parents_[body] != kGround && !roles_[body].is_asleep) islands_[parents_[body]] = kAwake;
  }
  problem.islands.clear();
  const auto root_of = [this](int body) { return body == kGround ? kGround : parents_[body]; };
  for (GroupPlace& group : groups_) {
    const int root = std::max(root_of(group.given[0]), root_of(group.given[1]));
    if (root == kGround || islands_[root] == kAsleep) continue;
    if (islands_[root] == kAwake) {
      islands_[root] = static_cast<int>(problem.islands.size());
      problem.islands.emplace_back();
    }
    Island& island = problem.islands[group.island = islands_[root]];
    (group.key.of_rows ? island.span.rows : island.span.contacts).count += group.constraints.count;
    ++island.groups.count;
  }
  for (const int root : parents_) {
    if (root != kGround && islands_[root] >= 0) ++problem.islands[islands_[root]].span.bodies.count;
  }
  for (const Articulation& whole : articulations) {
    const int island = islands_[parents_[whole.links.first]];
    if (island < 0) continue;
    ++problem.islands[island].span.articulations.count;
    problem.islands[island].span.freedoms.count += whole.freedoms.count;
  }

  World all;
  Slice groups;
  for (Island& island : problem.islands) {
    island.threads = threads_of(island, static_cast<int>(sources_.size()), problem.threads);
    for (const auto slice : kSlices) {
      island.span.*slice = {take(all.*slice, (island.span.*slice).count), 0};
    }
    island.groups = {take(groups, island.groups.count), 0};
  }
  problem.bodies.resize(all.bodies.count);
  problem.contacts.resize(all.contacts.count);
  problem.rows.resize(all.rows.count);
  problem.articulations.resize(all.articulations.count);
  problem.joint_changes.assign(all.freedoms.count, 0);
  problem.joint_pushes.assign(all.freedoms.count, 0);
  problem.groups.resize(groups_.size());
  problem.groups_by_island.resize(groups.count);
}

void IslandBuilder::place_bodies(std::span<const Articulation> articulations, Problem& problem) {
  places_.resize(parents_.size());
  for (int body = 0; body < std::ssize(parents_); ++body) {
    const int island = parents_[body] == kGround ? -1 : islands_[parents_[body]];
    places_[body] = island < 0 ? kGround : take(problem.islands[island].span.bodies, 1);
    if (island < 0) continue;
    problem.bodies[places_[body]].source = body;
    problem.bodies[places_[body]].articulation = -1;
  }
  for (const Articulation& whole : articulations) {
    const int island = island_of_body(whole.links.first);
    if (island < 0) continue;
    World& span = problem.islands[island].span;
    const int place = take(span.articulations, 1);
    const Slice links{places_[whole.links.first], whole.links.count};
    problem.articulations[place] = {
        links,
        {take(span.freedoms, whole.freedoms.count), whole.freedoms.count},
        whole.first_column};
    for (Body& link : part(problem.bodies, links)) link.articulation = place;
  }
}

void IslandBuilder::place_constraints(Problem& problem) {
  for (int index = 0; index < std::ssize(groups_); ++index) {
    GroupPlace& group = groups_[index];
    const int count = std::exchange(group.constraints.count, 0);
    if (group.island < 0) continue;
    Island& island = problem.islands[group.island];
    group.bodies = {place_of_body(group.given[0]), place_of_body(group.given[1])};
    group.constraints.first =
        take(group.key.of_rows ? island.span.rows : island.span.contacts, count);
    problem.groups_by_island[take(island.groups, 1)] = index;
  }
  for (Run& run : runs_) {
    GroupPlace& group = groups_[run.group];
    if (group.island >= 0) run.place = take(group.constraints, run.elements.count);
  }
  for_each_index(static_cast<int>(runs_.size()), problem.threads, [&](int index) {
    const Run& run = runs_[index];
    const std::span<int> places = part(of_constraints_, run.elements);
    if (run.place < 0) return static_cast<void>(std::ranges::fill(places, -1));
    const int first = run.place + (run.key.of_rows ? contacts_ : 0);
    for (int k = 0; k < run.elements.count; ++k) {
      places[k] = run.place + k;
      sources_[first + k] = run.elements.first + k;
    }
  });
}

void IslandBuilder::list_incident_groups(Problem& problem) const {
  const auto for_each_end = [this](const auto& visit) {
    for (int entry = 2 * static_cast<int>(groups_.size()) - 1; entry >= 0; --entry) {
      const GroupPlace& group = groups_[entry / 2];
      if (group.island >= 0 && group.bodies[entry % 2] != kGround) {
        visit(group.bodies[entry % 2], entry);
      }
    }
  };
  std::vector<int>& starts = problem.incident_starts;
  starts.assign(problem.bodies.size() + 1, 0);
  for_each_end([&](int body, int /*entry*/) { ++starts[body]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  problem.incident.resize(starts.back());
  for_each_end([&](int body, int entry) { problem.incident[--starts[body]] = entry; });
  problem.group_wrenches.resize(groups_.size());
}

template void IslandBuilder::build(const Input<float>&, Problem&, KeyTable&);
template void IslandBuilder::build(const Input<double>&, Problem&, KeyTable&);

}  // namespace stiction::step
