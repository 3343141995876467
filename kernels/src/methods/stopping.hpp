#pragma once

// When to check and when to stop. The rules count sweeps and never time, so a solve repeats
// exactly.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "graph/islands.hpp"
#include "math/scalar.hpp"
#include "stiction/kernels/internal/solve_state.hpp"

namespace stiction::kernels::math {

// A check costs about two sweeps, so it waits for at least this many, unless the step calls for it.
inline constexpr std::int64_t kFewestSweepsPerCheck = 16;
// Keeps the best iterate and the reported progress fresh in a long solve.
inline constexpr std::int64_t kMostSweepsPerCheck = 1000;
// Redundant contacts can hold the error level for thousands of sweeps while load shifts between
// them, so only a long wait for a small gain counts as a stall.
inline constexpr double kLeastGain = 0.999;
inline constexpr std::int64_t kPatience = 5000;
// No convergent solve raises its error this far.
inline constexpr double kDivergence = 1e12;

/// Whether a sweep with this step ends a run: it may have converged, or it has overflowed.
STICTION_HD bool calls_for_check(const SolveState& state, double step) {
  return step <= state.step_target || !std::isfinite(step);
}

STICTION_HD bool check_is_due(const SolveState& state) {
  return state.sweeps >= state.next_check || calls_for_check(state, state.step);
}

STICTION_HD bool should_check(const SolveState& state, Sweeper::When when) {
  return state.running && state.sweeps > state.checked_at &&
         (when == Sweeper::When::now || check_is_due(state));
}

/// The sweeps that run whatever the error is.
STICTION_HD std::int64_t forced_sweeps(const StopCriteria& criteria) {
  return criteria.tolerance == 0 ? criteria.max_sweeps
                                 : std::min(criteria.min_sweeps, criteria.max_sweeps);
}

/// Forced sweeps have no use for the error of their warm start. A first check may then only
/// validate it and hand it back, and call pass_over() in place of judging it.
STICTION_HD bool needs_no_error(const SolveState& state) {
  return state.checks == 0 && forced_sweeps(state.criteria) > 0;
}

STICTION_HD void pass_over(SolveState& state) {
  state.checks = 1;
  state.next_check = forced_sweeps(state.criteria);
  state.best_error = std::numeric_limits<double>::infinity();
  state.step_target = -1;
}

/// How many of the sweeps asked for may run before the next check.
STICTION_HD std::int64_t sweeps_allowed(const SolveState& state, std::int64_t asked) {
  if (!state.running || should_check(state, Sweeper::When::due)) return 0;
  return std::min(asked, state.next_check - state.sweeps);
}

STICTION_HD void plan_next_check(SolveState& state, double error, bool rescaled) {
  const StopCriteria& criteria = state.criteria;
  const std::int64_t left = criteria.max_sweeps - state.sweeps;
  const std::int64_t interval =
      std::clamp(state.sweeps / 2, +kFewestSweepsPerCheck, +kMostSweepsPerCheck);
  const bool periodic = criteria.tolerance > 0 && criteria.max_checks == 0;
  state.next_check = state.sweeps + (periodic ? std::min(interval, left) : left);

  // Error and step shrink together, so aim just under the step at which the error would pass.
  // After a change of scale, the last step tells nothing of the islands that are left.
  if (state.sweeps < forced_sweeps(criteria)) {
    state.next_check = forced_sweeps(criteria);
    state.step_target = -1;
  } else if (state.checks == criteria.max_checks) {
    state.step_target = 0;
  } else {
    state.step_target =
        rescaled ? criteria.tolerance : 0.9 * state.step * (criteria.tolerance / error);
  }
}

STICTION_HD void expire(SolveState& state) {
  state.status = Status::stalled;
  state.running = false;
  state.expired = true;
}

STICTION_HD bool has_stalled(const SolveState& state) {
  return state.step == 0 || state.sweeps - state.gain_at > kPatience + 3 * state.gain_at;
}

STICTION_HD void refuse(SolveState& state, const Fault& fault) {
  state.fault = fault;
  state.best_error = std::numeric_limits<double>::infinity();
  state.status = Status::invalid_input;
  state.running = false;
}

/// What a check has decided for some islands.
struct IslandSummary {
  int open = 0;
  int improved = 0;
  int gained = 0;
  int closed = 0;  ///< In this check.
  int diverged = 0;
  double best_error = 0;
  /// The largest of those that are open.
  double open_error = 0;
  double open_need = 0;

  STICTION_HD void merge(const IslandSummary& other) {
    open += other.open;
    improved += other.improved;
    gained += other.gained;
    closed += other.closed;
    diverged += other.diverged;
    best_error = larger(other.best_error, best_error);
    open_error = larger(other.open_error, open_error);
    open_need = larger(other.open_need, open_need);
  }
};

/// Whether an error within the tolerance ends a solve now.
STICTION_HD bool may_pass(const SolveState& state) {
  return state.criteria.tolerance > 0 && state.sweeps >= forced_sweeps(state.criteria);
}

/// An island keeps its best iterate, or up to the end of the forced sweeps the latest that is
/// finite.
STICTION_HD IslandSummary update_island(Island& island, double error, const SolveState& state) {
  const bool was_open = island.open;
  const bool forced = state.sweeps <= forced_sweeps(state.criteria);
  island.improved = was_open && (state.checks == 0 ||
                                 (forced ? std::isfinite(error) : error < island.best_error));
  island.excess = 0;
  if (island.improved) island.best_error = error;
  const bool gained = was_open && error < kLeastGain * island.gain_error;
  if (gained) island.gain_error = error;
  if (was_open) {
    if (state.scale == 0) island.first_error = error;
    island.diverged = error >= kDivergence * larger(island.first_error, 1.0);
    island.open = !island.diverged && !(may_pass(state) && error <= state.criteria.tolerance);
  }
  return {.open = island.open ? 1 : 0,
          .improved = island.improved ? 1 : 0,
          .gained = gained ? 1 : 0,
          .closed = was_open && !island.open ? 1 : 0,
          .diverged = island.diverged ? 1 : 0,
          .best_error = island.best_error,
          .open_error = island.open ? error : 0,
          .open_need = island.open ? island.need : 0};
}

/// Ends the solve, or plans its next check. `need` is the norm of the needs of all the
/// `constraints` that were open.
STICTION_HD void update_status(SolveState& state, const IslandSummary& summary, double need,
                               int constraints) {
  const auto end = [&](Status status) {
    state.status = summary.diverged > 0 ? Status::diverged : status;
    state.running = false;
  };
  // Without a scale, the steps so far have told only whether they were finite.
  const bool first_measure = state.scale == 0;
  ++state.checks;
  state.checked_at = state.sweeps;
  state.constraints = constraints;
  if (state.criteria.brief_sweeps > 0 && constraints <= state.criteria.most_brief_constraints) {
    state.criteria.max_sweeps = state.criteria.brief_sweeps;
  }
  state.closed_islands += summary.closed;
  state.best_error = summary.best_error;
  // Steps are relative to the islands that are left, which may be far quieter than the rest.
  const bool rescaled = first_measure || summary.closed > 0;
  if (rescaled) {
    if (summary.closed > 0) {
      need = smaller(need, summary.open_need * std::sqrt(static_cast<double>(constraints)));
    }
    const double size =
        std::clamp(need, state.criteria.least_q, std::numeric_limits<double>::max());
    const double scale = std::isfinite(1 / size) ? 1 / size : 1;
    if (!first_measure) {
      state.step = smaller(state.step * (scale / state.scale), std::numeric_limits<double>::max());
    }
    state.scale = scale;
  }
  if (rescaled || summary.gained > 0) state.gain_at = state.sweeps;
  const bool last = state.criteria.max_checks > 0 && state.checks > state.criteria.max_checks;

  if (summary.open == 0 && (may_pass(state) || summary.diverged > 0)) {
    end(Status::solved);
  } else if (state.sweeps >= state.criteria.max_sweeps) {
    end(state.criteria.tolerance == 0 ? Status::unchecked : Status::iteration_limit);
  } else if (last ||
             (!rescaled && state.sweeps >= forced_sweeps(state.criteria) && has_stalled(state))) {
    end(Status::stalled);
  } else {
    plan_next_check(state, summary.open_error, rescaled);
  }
}

}  // namespace stiction::kernels::math
