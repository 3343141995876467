#include "step/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "step/energy.hpp"
#include "step/joint_geometry.hpp"
#include "step/measure.hpp"
#include "step/yield.hpp"

namespace stiction::step {
namespace {

// From here on, an island's own solve can use several threads.
constexpr int kFewestThreadedConstraints = 2048;
// A turn takes about this many passes over a constraint.
constexpr int kEffortOfTurn = 30;

void start_again(Problem& problem, Island& island) {
  problem.for_each_constraint(island, [](Spring& spring) { spring.impulse = spring.remembered; });
  island.has_primal_velocities = false;
  island.method = Method::pgs;
  island.error = HUGE_VAL;
}

/// Its loads pass through many contacts, of which nearly all keep their state.
bool is_structure(const Island& island) {
  return !island.is_jointed() && island.constraints() > kLargestMachine;
}

}  // namespace

template <class T>
void Scheduler<T>::solve(Problem& problem, Sweeps<T>& sweeps) {
  problem_ = &problem;
  budget_.open(problem);
  all_.clear();
  for (Island& island : problem.islands) all_.push_back(&island);
  // A GPU that the user has named takes all islands at once, for little more than it takes one. A
  // large one that is likely to stand would cost it more than the rest of the step.
  const bool sweeps_all = sweeps.backend_for(0) == Backend::cuda;
  chosen_.clear();
  for (Island* island : all_) {
    island->is_swept_first =
        sweeps_all && !(island->constraints() >= kFewestThreadedConstraints && island->is_calm);
    if (island->is_swept_first) chosen_.push_back(island);
  }
  sweep(chosen_, sweeps);
  for_each_island(all_, problem.threads, [&](Island& island) {
    if (island.is_done || !(island.is_calm || island.history.prefers_factors)) return;
    if (island.is_swept_first && island.history.prefers_factors && !problem.is_solved(island)) {
      start_again(problem, island);
    }
    measure(problem, island);
    island.is_done = come_to_rest(problem, island);
  });
  open_ = all_;
  factorise(Round::kept_factors);
  solve_open_islands(sweeps);
  keep_open_those_that_gain();
  solve_open_islands(sweeps);
  for_each_island(all_, problem.threads, [this](Island& island) { finish(island); });
}

template <class T>
void Scheduler<T>::solve_open_islands(Sweeps<T>& sweeps) {
  if (open_.empty()) return;
  factorise(Round::before_sweeps);
  chosen_.clear();
  const double enough = std::max(kGlaringError, problem_->settings.tolerance);
  for (Island* island : open_) {
    const bool is_near =
        island->has_primal_velocities || (island->method != Method::pgs && island->error <= enough);
    const bool is_swept =
        std::exchange(island->is_swept_first, false) && !island->history.prefers_factors;
    if (!island->is_done && !is_near && !is_swept) chosen_.push_back(island);
  }
  sweep(chosen_, sweeps);
  relieve_swept_jams(sweeps);
  factorise(Round::after_sweeps);
  factorise(Round::cold);
  sweeps.solve_favoured_rows(*problem_, open_);
}

// Sweeps may solve a jam by raising its stress to the joints' bounds.
template <class T>
void Scheduler<T>::relieve_swept_jams(Sweeps<T>& sweeps) {
  chosen_.clear();
  for (Island* island : open_) {
    const bool is_swept = island->method == Method::pgs && !island->is_done;
    if (!is_swept || !island->has_joint_loop || !problem_->is_solved(*island)) continue;
    if (!is_jammed(*island, overload_of(*problem_, *island))) continue;
    concede(*problem_, *island);
    island->history.yields = true;
    chosen_.push_back(island);
  }
  sweep(chosen_, sweeps);
}

template <class T>
void Scheduler<T>::keep_open_those_that_gain() {
  std::erase_if(open_, [&](Island* island) {
    // The guard sees to an island that is far from solved.
    const bool is_far = !island->is_done && island->error > kGlaringError;
    const bool gains =
        !island->is_done && !is_far &&
        (breaks_by_biases(*problem_, *island) || gains_by_biases(*problem_, *island));
    int& steps = island->history.withholding;
    const bool is_at_risk = gains || (is_far && island->is_hard && island->is_jointed());
    steps = is_at_risk ? kWithholdingSteps : std::max(steps - 1, 0);
    return !gains;
  });
  for (Island* island : open_) {
    withhold_biases(*problem_, *island);
    release_pressed_contacts(*problem_, *island);
    start_again(*problem_, *island);
    measure(*problem_, *island);
    if (island->is_hard) budget_.add_for_hard_islands(cost_of(*island, kFewestColdIterations));
  }
}

template <class T>
void Scheduler<T>::sweep(std::span<Island* const> islands, Sweeps<T>& sweeps) {
  if (islands.empty()) return;
  double weight = 0;
  std::size_t constraints = 0;
  for (const Island* island : islands) {
    weight += island->weight();
    constraints += island->constraints();
  }
  const double on_cpu = constraints < kernels::kFewestColoured ? kScalarSweepCost : kSweepCost;
  const double cost =
      weight * (sweeps.backend_for(constraints) == Backend::cuda ? kSweepCostOnGpu : on_cpu);
  sweeps.solve(*problem_, islands, budget_.sweeps(cost, weight), cost / weight);
}

template <class T>
bool Scheduler<T>::takes_part(const Island& island, Round round) const {
  const IslandHistory& history = island.history;
  if (island.is_done) return false;
  if (round == Round::kept_factors) {
    const bool is_steady = island.is_calm || (history.factors && is_structure(island) &&
                                              island.demand.impact <= kCalm * island.demand.need);
    return is_steady && island.is_hard && !history.yields && PrimalSolver::suits(*problem_, island);
  }
  if (problem_->is_solved(island)) return false;
  const bool skips_sweeps = history.prefers_factors && !is_structure(island);
  if (round == Round::before_sweeps) return skips_sweeps;
  if (!island.is_cold && !island.is_hard && history.wait > 0) return false;
  const bool has_begun =
      island.is_cold && history.prefers_factors && island.constraints() > kMostPrimalConstraints;
  if (round == Round::after_sweeps) return !skips_sweeps && (!island.is_cold || has_begun);
  if (has_begun && !skips_sweeps &&
      (island.has_primal_velocities || island.error <= kGlaringError)) {
    return false;
  }
  return island.is_cold || island.is_calm || is_structure(island) || island.error > kGlaringError;
}

// Each turn has its allowance before any begins, so that threads change nothing.
template <class T>
void Scheduler<T>::factorise(Round round) {
  if (!problem_->may_factorise()) return;
  turns_.clear();
  for (Island* island : open_) {
    if (!takes_part(*island, round)) continue;
    const double urgency = std::min(island->error, 1.0) / island->weight();
    turns_.push_back({island, (island->is_hard ? 1 : 0) + urgency / (1 + urgency)});
  }
  std::ranges::sort(turns_, [](const Turn& a, const Turn& b) {
    return std::pair(b.priority, a.island) < std::pair(a.priority, b.island);
  });
  std::erase_if(turns_, [&](Turn& turn) {
    const Island& island = *turn.island;
    const int least = round == Round::cold ? kFewestColdIterations : 1;
    const int most = round == Round::cold           ? kMostColdIterations
                     : round == Round::kept_factors ? kKeptFactorsTurn
                                                    : kWarmIterations;
    turn.spending = budget_.grant(island, round == Round::kept_factors ? 0 : cost_of(island, least),
                                  cost_of(island, most));
    return turn.spending.at_most == 0;
  });

  if (solvers_.size() < turns_.size()) solvers_.resize(turns_.size());
  small_turns_.clear();
  int slot = 0;
  for (Turn& turn : turns_) {
    turn.slot = slot++;
    turn.spent_before = turn.island->work;
    if (turn.constraints() < kFewestThreadedConstraints) {
      small_turns_.push_back(&turn);
    } else {
      take_turn(turn, round, problem_->threads);
    }
  }
  for_each_task(
      small_turns_, problem_->threads, [&](Turn& turn) { take_turn(turn, round, 1); },
      kEffortOfTurn);
  for (const Turn& turn : turns_) {
    budget_.settle(*turn.island, turn.spending, turn.island->work - turn.spent_before);
  }
}

template <class T>
void Scheduler<T>::solve_warm(Island& island, const Spending& spending, Solvers& solvers,
                              int threads) {
  if (PrimalSolver::suits(*problem_, island) &&
      (island.is_jointed() || island.is_cold || island.constraints() <= kMostPrimalConstraints)) {
    return solvers.primal.solve_in_motion(*problem_, island, spending, threads);
  }
  solvers.factoriser.solve(*problem_, island, Method::newton, spending.at_most, threads);
}

template <class T>
void Scheduler<T>::take_turn(const Turn& turn, Round round, int threads) {
  Island& island = *turn.island;
  Solvers& solvers = solvers_[turn.slot];
  bool is_obstructed = false;
  if (round == Round::kept_factors) {
    solvers.primal.solve_at_rest(*problem_, island, turn.spending.at_most, threads);
    if (!island.is_done) return;
  } else if (round == Round::cold) {
    const Status status = solvers.factoriser.solve(*problem_, island, Method::automatic,
                                                   turn.spending.at_most, threads);
    is_obstructed = status == Status::infeasible || status == Status::diverged;
  } else {
    solve_warm(island, turn.spending, solvers, threads);
  }
  const bool is_near = island.is_done || is_obstructed || island.error <= kGlaringError;
  if (island.method == Method::pgs || !is_near) return;
  const double overload = overload_of(*problem_, island);
  const bool jammed = is_jammed(island, overload);
  island.history.yields = false;
  if (overload == 0 || !(jammed || is_self_stress(*problem_, island))) return;
  concede(*problem_, island);
  island.is_done = island.has_primal_velocities = false;
  measure(*problem_, island);
  // The impulses are now far from any answer, so this solve cannot be left out.
  const Spending again{turn.spending.freely,
                       std::max(turn.spending.at_most, cost_of(island, kWarmIterations))};
  if (!problem_->is_solved(island)) solve_warm(island, again, solvers, threads);
  island.history.yields = jammed || overload_of(*problem_, island) < overload / 2;
}

template <class T>
void Scheduler<T>::finish(Island& island) {
  IslandHistory& history = island.history;
  const bool is_solved = problem_->is_solved(island);
  Budget::save(island);
  history.wait =
      island.factorisations > 0 && !is_solved ? kWaitAfterFailure : std::max(history.wait - 1, 0);
  if (island.method != Method::pgs && (is_solved || island.is_hard)) {
    history.prefers_factors = true;
    history.unsolved_steps = 0;
  } else if (!island.is_done &&
             (is_solved || ++history.unsolved_steps > kMostUnsolvedSteps || !island.is_hard)) {
    history.prefers_factors = false;
    history.factors.reset();
  }
  if (island.has_overflowed) return;
  if (is_solved) {
    if (island.method == Method::pgs && !island.has_conceded) history.yields = false;
    come_to_rest(*problem_, island);
  } else if (!island.is_done) {
    if (!problem_->is_rigid()) island.is_overloaded = overload_of(*problem_, island) > 0;
    if (!island.has_primal_velocities) guard_energy(*problem_, island);
  }
  ease_rows_that_hold(*problem_, island);
  if (!problem_->is_rigid()) foresee_drift(*problem_, island);
}

template class Scheduler<float>;
template class Scheduler<double>;

}  // namespace stiction::step
