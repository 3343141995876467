#include "solver/island_layout.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "graph/union_find.hpp"
#include "policy/constants.hpp"

namespace stiction::solver {
namespace {

using policy::kLargeIsland;

/// Islands of one class share a batch, and so a limit on their sweeps.
int size_class(int constraints) {
  if (constraints >= kLargeIsland) return constraints;
  return std::max(policy::kSmallIsland, static_cast<int>(std::bit_ceil<unsigned>(constraints)));
}

/// Lengthens `span` by the counts of `part`.
void extend(World& span, const World& part) {
  for (const auto slice : kSlices) (span.*slice).count += (part.*slice).count;
}

/// An empty world where `span` ends.
World after(const World& span) {
  World next;
  for (const auto slice : kSlices) (next.*slice).first = (span.*slice).first + (span.*slice).count;
  return next;
}

}  // namespace

void IslandLayout::plan(const BodyTable& table, std::span<Edge> edges, Islands islands) {
  join(table, edges);
  count(table, edges);
  line_up(islands);
  assign_places(table, edges);
}

void IslandLayout::clear() {
  order_.clear();
  islands_.clear();
  worlds_.clear();
  batch_of_.clear();
  batches_.clear();
  whole_ = {};
}

// Bullet's own islands join all bodies whose bounding boxes overlap, and need not exist at all.
void IslandLayout::join(const BodyTable& table, std::span<const Edge> edges) {
  parents_.resize(table.size());
  for (int member = 0; member < table.size(); ++member) {
    parents_[member] = table[member].moves() ? table[member].leader : kGround;
  }
  const auto moves = [this](int member) { return member >= 0 && parents_[member] != kGround; };
  for (const Edge& edge : edges) {
    if (edge.contacts + edge.rows == 0 || !moves(edge.a) || !moves(edge.b)) continue;
    kernels::UnionFind{parents_.data()}.unite(edge.a, edge.b);
  }
}

// Leaves each member's root in parents_, and each edge's in its `world`.
void IslandLayout::count(const BodyTable& table, std::span<Edge> edges) {
  components_.assign(table.size(), {});
  for (int member = 0; member < table.size(); ++member) {
    if (parents_[member] == kGround) continue;
    parents_[member] = parents_[parents_[member]];  // A parent comes before its children.
    Component& island = components_[parents_[member]];
    ++island.tally.bodies.count;
    island.awake = island.awake || table[member].awake;
    if (table.is(member, Member::Kind::link) && table[member].leader == member) {
      ++island.tally.articulations.count;
      island.tally.freedoms.count += table[member].columns.count;
    }
  }
  const auto root = [this](int member) { return member >= 0 ? parents_[member] : kGround; };
  for (Edge& edge : edges) {
    edge.world = edge.contacts + edge.rows > 0 ? std::max(root(edge.a), root(edge.b)) : -1;
    if (edge.world < 0) continue;
    components_[edge.world].tally.contacts.count += edge.contacts;
    components_[edge.world].tally.rows.count += edge.rows;
  }
}

void IslandLayout::line_up(Islands islands) {
  clear();
  for (int root = 0; root < std::ssize(components_); ++root) {
    if (components_[root].awake && components_[root].constraints() > 0) order_.push_back(root);
  }
  const bool apart = islands == Islands::apart;
  const auto rank = [this](int root) {
    return std::pair(size_class(components_[root].constraints()), root);
  };
  if (apart) {
    std::sort(order_.begin(), order_.end(), [&](int a, int b) { return rank(a) < rank(b); });
  }

  for (const int root : order_) {
    Component& island = components_[root];
    const World start = after(whole_);
    const int size = rank(root).first;
    if (worlds_.empty() || apart) {
      if (batches_.empty() || size != batches_.back().world_size || size > kLargeIsland) {
        batches_.push_back({{static_cast<int>(worlds_.size()), 0}, start, size});
      }
      worlds_.push_back(start);
      batch_of_.push_back(static_cast<int>(batches_.size()) - 1);
      ++batches_.back().worlds.count;
    }
    for (World* span : {&worlds_.back(), &batches_.back().span, &whole_}) {
      extend(*span, island.tally);
    }
    island.world = static_cast<int>(worlds_.size()) - 1;
    islands_.push_back({start, island.world});
    extend(islands_.back().span, island.tally);
    island.tally = start;
  }
}

void IslandLayout::assign_places(const BodyTable& table, std::span<Edge> edges) {
  places_.resize(table.size());
  articulations_.resize(whole_.articulations.count);
  if (!articulations_.empty()) first_freedoms_.resize(table.size());
  for (int member = 0; member < table.size(); ++member) {
    const int root = parents_[member];
    const bool solved = root != kGround && components_[root].world >= 0;
    places_[member] = solved ? components_[root].tally.bodies.first++ : kGround;
    if (solved && table.is(member, Member::Kind::link)) {
      place_link(table, member, components_[root]);
    }
  }
  for (Edge& edge : edges) {
    if (edge.world < 0) continue;
    Component& island = components_[edge.world];
    edge.world = island.world;
    edge.first_contact = island.tally.contacts.first;
    edge.first_row = island.tally.rows.first;
    island.tally.contacts.first += edge.contacts;
    island.tally.rows.first += edge.rows;
  }
}

// The links of a multibody are consecutive members, and its leader is the first.
void IslandLayout::place_link(const BodyTable& table, int member, Component& island) {
  World& next = island.tally;
  if (table[member].leader == member) {
    const Slice columns = table[member].columns;
    first_freedoms_[member] = next.freedoms.first;
    articulations_[next.articulations.first++] = {
        .links = {place_in(island.world, member), 0},
        .freedoms = {next.freedoms.first - worlds_[island.world].freedoms.first, columns.count},
        .first_column = columns.first};
    next.freedoms.first += columns.count;
  }
  ++articulations_[next.articulations.first - 1].links.count;
}

}  // namespace stiction::solver
