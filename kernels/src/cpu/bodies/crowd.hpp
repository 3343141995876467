#pragma once

#include <span>
#include <vector>

#include "cpu/bodies/counting_sort.hpp"
#include "exec/thread_team.hpp"
#include "math/bodies/crowd.hpp"

namespace stiction::kernels::cpu {

/// The step of math/bodies/crowd.hpp. Each body sums its wrenches in the order of the runs.
template <class T>
class CrowdStep {
 public:
  void reserve(int bodies, int runs) {
    shoves_.reserve(runs);
    steps_.reserve(runs);
    unsorted_.reserve(2 * runs);
    sides_.reserve(2 * runs);
    starts_.reserve(bodies + 1);
    pushed_.reserve(bodies);
  }

  void plan(std::span<const math::Run> runs, int bodies) {
    runs_ = runs;
    if (runs.empty()) return;
    shoves_.resize(runs.size());
    steps_.resize(runs.size());
    unsorted_.clear();
    for (int side = 0; side < 2 * std::ssize(runs); ++side) {
      if (runs[side / 2].moves(side % 2)) unsorted_.push_back(side);
    }
    counting_sort(unsorted_, sides_, starts_, bodies,
                  [runs](int side) { return runs[side / 2].bodies[side % 2]; });
    pushed_.clear();
    for (int body = 0; body < bodies; ++body) {
      if (starts_[body] < starts_[body + 1]) pushed_.push_back({body});
    }
  }

  /// Returns the crowd's share of Course::step, squared.
  double take(const Team& team, const math::BodyState<T>& state, T scale) {
    if (runs_.empty()) return 0;
    const auto runs = static_cast<int>(runs_.size());
    const auto bodies = static_cast<int>(pushed_.size());
    team.for_each(runs, [&](int index) {
      const math::Run& run = runs_[index];
      const math::Home home = math::home_of(run.first);
      steps_[index] = math::update_run(state, run, home, scale, math::Proposing<T>{{state}});
      shoves_[index] = math::shove_of(state, run, home);
    });
    team.for_each(bodies, [&](int index) { add_up(state, pushed_[index]); });

    double squared_step = 0;
    double apart = 0;
    double in_compliance = 0;
    double together = 0;
    for (int index = 0; index < runs; ++index) {
      squared_step += steps_[index];
      apart += shoves_[index].in_bodies;
      in_compliance += shoves_[index].in_compliance;
    }
    for (const Pushed& pushed : pushed_) together += pushed.energy;
    const double fraction = math::crowd_fraction(apart, together, in_compliance);

    team.for_each(runs, [&](int index) { math::accept_proposals(state, runs_[index], fraction); });
    team.for_each(bodies, [&](int index) {
      math::accept_wrench(state, pushed_[index].body, pushed_[index].total, fraction);
    });
    return squared_step;
  }

 private:
  struct Pushed {
    int body = 0;
    Twist<double> total{};
    double energy = 0;
  };

  void add_up(const math::BodyState<T>& state, Pushed& pushed) const {
    Twist<double> total{};
    for (int at = starts_[pushed.body]; at < starts_[pushed.body + 1]; ++at) {
      total = math::plus(total, shoves_[sides_[at] / 2].wrenches[sides_[at] % 2]);
    }
    pushed.total = total;
    pushed.energy = math::energy_of(state, pushed.body, total);
  }

  std::span<const math::Run> runs_;
  std::vector<math::Shove> shoves_;
  std::vector<T> steps_;
  /// Twice a run's index plus a side that moves, sorted by that side's body.
  std::vector<int> sides_;
  std::vector<int> unsorted_;
  std::vector<int> starts_;
  std::vector<Pushed> pushed_;
};

}  // namespace stiction::kernels::cpu
