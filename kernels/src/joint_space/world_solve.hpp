#pragma once

// The solve or the time step of one world of a batch. A first try has factors in float, and little
// memory. A world that it cannot finish, for whatever reason, is passed on to a second in float64,
// which starts from the impulses that the first has left.

#include "joint_space/world_step.hpp"

namespace stiction::kernels::joint {

template <class Team, class Real, class Methods = void>
class WorldSolve {
 public:
  STICTION_HD WorldSolve(const Team& team, SolvedWorld<Real>& world)
      : team_(team), world_(world), input_(world.input) {}

  /// Returns false to pass the world on. Its result then has the iterations of the island at which
  /// it stopped, and that island's number in place of an error.
  [[nodiscard]] STICTION_HD bool run() {
    if constexpr (kIsExact<Real>) resumes_ = input_.results->status != Status::invalid_input;
    if (!world_.load(team_, [this](int) { world_.plan_own_world(); }) || !start()) {
      return end(Status::invalid_input, kIsExact<Real>);
    }
    for (int island = 0, count = 0; (count = world_.graph.find_next_island(team_)) > 0; ++island) {
      spent_ = resumes_ && island == input_.results->error ? input_.results->iterations : 0;
      const auto plan = [this](TieredArena& rest) { world_.plan_own_island(rest); };
      if (!world_.gather(team_, count, plan) || !solve_island()) {
        worst_ = {.iterations = spent_, .error = static_cast<double>(island)};
        return end(Status::iteration_limit, false);
      }
    }
    team_.distribute(input_.freedoms, [this](int j) {
      input_.velocities.set(j, input_.given.velocity[j] + world_.total_change[j]);
    });
    if (!input_.is_step()) return end(status_, true);
    finish_step();
    // A step's answer is usable however its solve has ended.
    return end(status_ == Status::solved ? status_ : Status::iteration_limit, true);
  }

 private:
  [[nodiscard]] STICTION_HD bool end(Status status, bool finished) const {
    team_.sync();
    if (team_.leads()) {
      *input_.results = {.status = status,
                         .backend = Team::kOnHost ? Backend::cpu : Backend::cuda,
                         .method = worst_.method,
                         .iterations = worst_.iterations,
                         .error = worst_.error};
    }
    return finished;
  }

  /// Writes the start to the caller's impulses, unless it is not finite.
  [[nodiscard]] STICTION_HD bool start() const {
    const WorldGraph& graph = world_.graph;
    team_.for_each(input_.freedoms, [this](int j) { world_.recovery[j] = 0; });
    if (resumes_) return true;
    const auto given = [this](int slot) {
      return input_.is_step() ? input_.remembered(slot) : input_.read(input_.impulses, slot);
    };
    const auto add = [&](int& found, int place) {
      found += math::all_finite(given(graph.slots[place])) ? 0 : 1;
    };
    if (team_.template reduce<int>(graph.count, add) > 0) return false;
    team_.for_each(input_.slots(), [&](int slot) {
      const bool idle = graph.places[slot] < 0;
      if (!idle && !input_.is_step()) return;
      input_.write(input_.impulses, slot, idle ? Triple{} : given(slot));
    });
    return true;
  }

  [[nodiscard]] static STICTION_HD_RARE IslandOutcome solve(const Team& team,
                                                            const SolvedWorld<Real>& world,
                                                            const IslandGoal goal) {
    return JointIslandSolve<Team, Real, Methods>(team, world, goal).run();
  }

  [[nodiscard]] STICTION_HD int most_warm_steps() const {
    if (!kIsExact<Real>) return kMostStepsInFloat;
    return spent_ > 0 ? kMostStepsAfterFloat : kMostWarmSteps;
  }

  static STICTION_HD bool passes_on(const IslandOutcome& outcome) {
    return !kIsExact<Real> && outcome.status == Status::stalled;
  }

  /// Returns false to pass the world on.
  [[nodiscard]] STICTION_HD bool solve_island() {
    const StopCriteria& criteria = input_.criteria;
    const bool steps = input_.is_step();
    if (steps) IslandStep(team_, world_).aim();
    IslandOutcome own = solve(team_, world_,
                              {criteria.tolerance, steps ? kShareOfStart : 1, criteria.max_sweeps,
                               spent_, most_warm_steps()});
    if (steps && own.status != Status::solved && !passes_on(own)) {
      const double accuracy = kShareOfRefinement * criteria.tolerance * own.need;
      own.error = IslandStep(team_, world_).guard_energy(accuracy) / own.need;
    }
    team_.for_each(world_.system.count, [this](int index) {
      input_.write(input_.impulses, world_.slots[index], world_.at.best[index]);
    });
    add(own);
    if (!kIsExact<Real>) spent_ = own.iterations;
    if (passes_on(own)) return false;
    world_.keep_change(team_);
    return !steps || !IslandStep(team_, world_).aim_correction() || correct();
  }

  [[nodiscard]] STICTION_HD bool correct() const {
    const StopCriteria& criteria = input_.criteria;
    const auto add_change = [this](double sign) {
      team_.for_each(input_.freedoms,
                     [&](int j) { world_.recovery[j] += sign * world_.change[j]; });
    };
    add_change(-1);
    const auto most = static_cast<std::int64_t>(
        math::smaller(static_cast<double>(criteria.max_sweeps), +kIterationsOfCorrection));
    const IslandOutcome own = solve(
        team_, world_,
        {math::larger(criteria.tolerance, +kToleranceOfCorrection), 0, most, 0, most_warm_steps()});
    add_change(1);
    return !passes_on(own);
  }

  STICTION_HD void add(const IslandOutcome& own) {
    if (own.iterations >= worst_.iterations) {
      worst_.iterations = own.iterations;
      worst_.method = own.method;
    }
    worst_.error = math::larger(own.error, worst_.error);
    const bool graver = own.status == Status::infeasible || own.status > status_;
    if (graver && status_ != Status::infeasible) status_ = own.status;
  }

  STICTION_HD void finish_step() const {
    const JointStepForm& step = input_.step;
    const auto fastest = team_.template reduce<Largest>(
        input_.freedoms,
        [this](Largest& found, int j) { found.add(std::abs(world_.recovery[j])); });
    const auto size =
        team_.template reduce<Largest>(world_.graph.count, [this](Largest& found, int place) {
          found.add(input_.size_of(world_.graph.slots[place]));
        });
    const double time =
        step.seconds * share_of_correction(step.seconds * fastest.value, size.value);
    team_.distribute(input_.freedoms,
                     [&](int j) { step.corrections.set(j, time * world_.recovery[j]); });
    team_.distribute(input_.rows(),
                     [&](int row) { step.forces.set(row, input_.impulses[row] / step.seconds); });
    team_.distribute(step.ids == nullptr ? 0 : input_.slots(), [&](int slot) {
      step.remembered_ids[slot] = input_.is_used(slot) ? step.ids[slot] : -1;
    });
  }

  const Team& team_;
  SolvedWorld<Real>& world_;
  const WorldInput& input_;
  bool resumes_ = false;
  /// What the present island has had in float.
  std::int64_t spent_ = 0;
  Status status_ = Status::solved;
  IslandOutcome worst_{};
};

}  // namespace stiction::kernels::joint
