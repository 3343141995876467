#pragma once

#include <span>
#include <vector>

#include "cpu/bodies/counting_sort.hpp"
#include "exec/thread_team.hpp"
#include "math/bodies/hub_jacobi.hpp"

namespace stiction::kernels::cpu {

/// The step of math/bodies/hub_jacobi.hpp. Each body sums its wrenches in the order of the groups.
template <class T>
class HubJacobi {
 public:
  void reserve(int bodies, int groups) {
    proposals_.reserve(groups);
    steps_.reserve(groups);
    unsorted_.reserve(2 * groups);
    sides_.reserve(2 * groups);
    starts_.reserve(bodies + 1);
    pushed_.reserve(bodies);
    energies_.reserve(bodies);
  }

  void plan(std::span<const math::ConstraintGroup> groups, int bodies) {
    groups_ = groups;
    if (groups.empty()) return;
    proposals_.resize(groups.size());
    steps_.resize(groups.size());
    energies_.resize(bodies);
    unsorted_.clear();
    for (int side = 0; side < 2 * std::ssize(groups); ++side) {
      if (groups[side / 2].moves(side % 2)) unsorted_.push_back(side);
    }
    counting_sort(unsorted_, sides_, starts_, bodies,
                  [groups](int side) { return groups[side / 2].bodies[side % 2]; });
    pushed_.clear();
    for (int body = 0; body < bodies; ++body) {
      if (starts_[body] < starts_[body + 1]) pushed_.push_back({body});
    }
  }

  /// Returns the hubs' share of SolveState::step, squared.
  double take(const ThreadTeam& team, const math::BodyData<T>& data, T scale) {
    if (groups_.empty()) return 0;
    const auto groups = static_cast<int>(groups_.size());
    const auto bodies = static_cast<int>(pushed_.size());
    team.for_each(groups, [&](int index) {
      const math::ConstraintGroup& group = groups_[index];
      const math::ConstraintOffset offset = math::offset_of(group.first);
      steps_[index] = math::update_group(data, group, offset, scale, math::Proposing<T>{{data}});
      proposals_[index] = math::proposal_of(data, group, offset);
    });
    team.for_each(bodies, [&](int index) { add_up(data, pushed_[index]); });

    const auto island_of = [&](int body) -> auto& { return energies_[data.islands.roots[body]]; };
    for (const Pushed& pushed : pushed_) island_of(pushed.body) = {};
    for (const Pushed& pushed : pushed_) island_of(pushed.body).together += pushed.energy;
    double squared_step = 0;
    for (int index = 0; index < groups; ++index) {
      squared_step += steps_[index];
      auto& island = island_of(groups_[index].moving_block());
      island.apart += proposals_[index].in_bodies + proposals_[index].in_compliance;
      island.together += proposals_[index].in_compliance;
    }

    team.for_each(groups, [&](int index) {
      const math::ConstraintGroup& group = groups_[index];
      math::accept_proposals(data, group, island_of(group.moving_block()).fraction());
    });
    team.for_each(bodies, [&](int index) {
      const Pushed& pushed = pushed_[index];
      math::accept_wrench(data, pushed.body, pushed.total, island_of(pushed.body).fraction());
    });
    return squared_step;
  }

 private:
  struct Pushed {
    int body = 0;
    Twist<double> total{};
    double energy = 0;
  };

  void add_up(const math::BodyData<T>& data, Pushed& pushed) const {
    Twist<double> total{};
    for (int at = starts_[pushed.body]; at < starts_[pushed.body + 1]; ++at) {
      total = math::plus(total, proposals_[sides_[at] / 2].wrenches[sides_[at] % 2]);
    }
    pushed.total = total;
    pushed.energy = math::energy_of(data, pushed.body, total);
  }

  std::span<const math::ConstraintGroup> groups_;
  std::vector<math::Proposal> proposals_;
  std::vector<T> steps_;
  /// Twice a group's index plus a side that moves, sorted by that side's body.
  std::vector<int> sides_;
  std::vector<int> unsorted_;
  std::vector<int> starts_;
  std::vector<Pushed> pushed_;
  /// Of each island, at its root.
  std::vector<math::HubEnergies<double>> energies_;
};

}  // namespace stiction::kernels::cpu
