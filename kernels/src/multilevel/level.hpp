#pragma once

#include "exec/sorter.hpp"
#include "exec/team.hpp"
#include "multilevel/coupling.hpp"

namespace stiction::kernels::multilevel {

/// The matrix A of some nodes and their couplings, and what a cycle keeps for each node.
struct Level {
  int nodes = 0;
  int coupling_count = 0;
  Coupling* couplings = nullptr;
  Triple* centres = nullptr;
  /// Of each node: twice a coupling, plus the node's side of it.
  Buckets incident{};
  /// The inverse of each block of A's diagonal.
  Stiffness* flexibilities = nullptr;
  /// Each node's aggregate, or -1 for one that has no neighbour.
  int* parents = nullptr;
  /// Of each node: those of the finer level that it stands for.
  Buckets members{};
  Motion* right = nullptr;
  Motion* guess = nullptr;
  /// The residual of the guess on the way down, and the answer on the way up.
  Motion* answer = nullptr;

  /// Where the next level's arrays begin.
  [[nodiscard]] STICTION_HD Level following() const {
    return {.couplings = couplings + coupling_count,
            .centres = centres + nodes,
            .incident = {incident.starts + nodes + 1, incident.items + 2 * coupling_count},
            .flexibilities = flexibilities + nodes,
            .parents = parents + nodes,
            .members = {members.starts + nodes + 1, members.items + member_count},
            .right = right + nodes,
            .guess = guess + nodes,
            .answer = answer + nodes,
            .member_count = nodes};
  }

  /// The nodes of the finer level.
  int member_count = 0;

  /// One entry's part of A x, where `x(node)` gives a twist.
  template <class X>
  [[nodiscard]] STICTION_HD Motion wrench_of(int entry, const X& x) const {
    const Coupling& coupling = couplings[entry / 2];
    const int own = coupling.nodes[entry % 2];
    const int other = coupling.nodes[1 - entry % 2];
    const Triple arm = math::minus(coupling.point, centres[own]);
    Motion strain = twist_at(x(own), arm);
    if (other != kGround) {
      const Motion theirs = twist_at(x(other), math::minus(coupling.point, centres[other]));
      strain = math::plus(strain, math::times(theirs, -1.0));
    }
    return wrench_from(coupling.stiffness.times(strain), arm);
  }

  /// Calls `take(sum, node, its rows of A x)`, and returns as Team::accumulate does.
  template <class Team, class Take>
  STICTION_HD double apply(const Team& team, const Motion* x, Take take) const {
    return incident.sum<double>(
        team, nodes, [](int /*node*/) { return true; },
        [*this, x](int entry) { return wrench_of(entry, [x](int node) { return x[node]; }); },
        take);
  }

  /// Once the couplings and centres are in place. It ends with a barrier.
  template <class Team>
  STICTION_HD_RARE void prepare(const Team& team, const Sorter& sorter) const {
    sorter.fill(team, incident, nodes, 2 * coupling_count, [this](int entry) {
      const std::array<int, 2>& ends = couplings[entry / 2].nodes;
      return ends[0] == kGround ? kGround : ends[entry % 2];
    });
    const auto term = [this](int entry) {
      const Coupling& own = couplings[entry / 2];
      return own.stiffness.shifted(math::minus(own.point, centres[own.nodes[entry % 2]]));
    };
    incident.sum<Nothing>(
        team, nodes, [](int /*node*/) { return true; }, term,
        [this](Nothing& /*unused*/, int node, const Stiffness& sum) { flexibilities[node] = sum; });
    team.sync();
    team.for_each(nodes, [this](int node) { flexibilities[node] = flexibilities[node].inverse(); });
  }
};

}  // namespace stiction::kernels::multilevel
