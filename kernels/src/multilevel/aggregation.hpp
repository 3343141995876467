#pragma once

// Makes a coarser level by aggregation (Braess 1995). Each node joins the neighbour to which it is
// coupled most firmly, as in one round of Borůvka's algorithm, and each set moves as one rigid
// body. Such motions strain nothing within a set, so they are the errors that a smoother cannot
// see.

#include "graph/union_find.hpp"
#include "multilevel/level.hpp"

namespace stiction::kernels::multilevel {

struct Aggregation {
  using Bid = unsigned long long;  // the type of CUDA's atomics

  Sorter sorter{};
  /// These two have an entry for each node.
  Bid* bids = nullptr;
  int* roots = nullptr;
  int* places = nullptr;

  static Aggregation allocate(Arena& arena, const Sorter& sorter, int nodes, int couplings) {
    return {sorter, arena.take<Bid>(nodes), arena.take<int>(nodes),
            arena.take<int>(std::max(nodes, couplings) + 1)};
  }

  /// Returns a level without nodes if none has a neighbour, or if it would have more couplings than
  /// there is `room` for.
  template <class Team>
  [[nodiscard]] STICTION_HD_RARE Level coarsen(const Team& team, const Level& fine,
                                               int room) const {
    Level coarse = fine.following();
    coarse.nodes = join_nodes(team, fine, coarse.centres);
    if (coarse.nodes == 0) return {};
    // A coupling's key is the pair of its aggregates, the lower first and the ground last.
    const int ground = coarse.nodes;
    const auto key_of = [&](int index) -> std::array<int, 2> {
      const auto parent = [&](int node) {
        return node == kGround || fine.parents[node] < 0 ? ground : fine.parents[node];
      };
      const auto [a, b] = fine.couplings[index].nodes;
      if (a == kGround || parent(a) == parent(b)) return {-1, 0};
      return {std::min(parent(a), parent(b)), std::max(parent(a), parent(b))};
    };
    const Sorter::Keyed* const sorted =
        sorter.sort(team, coarse.members.starts, coarse.nodes, fine.coupling_count, key_of);
    const int count = coarse.members.starts[coarse.nodes];
    const auto continues = [=](int at) {
      return sorted[at].bucket == sorted[at - 1].bucket && sorted[at].minor == sorted[at - 1].minor;
    };
    coarse.coupling_count =
        sorter.sums.number(team, count, places, [&](int at) { return at == 0 || !continues(at); });
    if (coarse.coupling_count > room) return {};
    team.for_each(count, [&](int first) {
      if (places[first] == places[first + 1]) return;
      const Sorter::Keyed key = sorted[first];
      Coupling sum = fine.couplings[key.item];
      sum.nodes = {key.bucket, key.minor == ground ? kGround : key.minor};
      for (int at = first + 1; at < count && continues(at); ++at) {
        const Coupling& more = fine.couplings[sorted[at].item];
        sum.stiffness.add(more.stiffness.shifted(math::minus(more.point, sum.point)));
      }
      coarse.couplings[places[first]] = sum;
    });
    sorter.fill(team, coarse.members, coarse.nodes, fine.nodes,
                [&](int node) { return fine.parents[node]; });
    return coarse;
  }

 private:
  /// Noise of up to a factor of two keeps a slight gradient of stiffness from making long chains.
  /// The upper half of a positive double orders as the whole does.
  static STICTION_HD Bid bid_of(double strength, int index) {
    unsigned noise = static_cast<unsigned>(index) * 0x9E37'79B9U;
    noise = (noise ^ noise >> 15U) * 0x85EB'CA6BU;
    return std::bit_cast<Bid>(strength * (1 + 0x1p-32 * noise)) >> 32U << 32U | (index + 1U);
  }

  /// Sets the parents and their centres, and returns their number.
  template <class Team>
  STICTION_HD int join_nodes(const Team& team, const Level& fine, Triple* centres) const {
    const UnionFind sets{roots};
    team.for_each(fine.nodes, [&](int node) {
      bids[node] = 0;
      roots[node] = node;
    });
    team.for_each(fine.coupling_count, [&](int index) {
      const Coupling& own = fine.couplings[index];
      if (own.nodes[0] == kGround || own.nodes[1] == kGround) return;
      for (const int node : own.nodes) {
        raise_to(bids[node], bid_of(own.stiffness.strength(), index));
      }
    });
    team.for_each(fine.nodes, [&](int node) {
      if (bids[node] == 0) return;
      const auto [a, b] = fine.couplings[static_cast<unsigned>(bids[node]) - 1].nodes;
      sets.unite(a, b);
    });
    const int count = sorter.sums.number(team, fine.nodes, places, [&](int node) {
      return sets.flatten(node) == node && bids[node] != 0;
    });
    team.for_each(fine.nodes, [&](int node) {
      fine.parents[node] = bids[node] == 0 ? -1 : places[roots[node]];
      if (places[node] < places[node + 1]) centres[places[node]] = fine.centres[node];
    });
    return count;
  }
};

}  // namespace stiction::kernels::multilevel
