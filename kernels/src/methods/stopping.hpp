#pragma once

// When to check and when to stop. The rules count sweeps and never time, so a solve repeats
// exactly.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "graph/islands.hpp"
#include "math/scalar.hpp"
#include "stiction/kernels/internal/course.hpp"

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
STICTION_HD bool calls_for_check(const Course& course, double step) {
  return step <= course.step_target || !std::isfinite(step);
}

STICTION_HD bool check_is_due(const Course& course) {
  return course.sweeps >= course.next_check || calls_for_check(course, course.step);
}

STICTION_HD bool should_check(const Course& course, Sweeper::When when) {
  return course.running && course.sweeps > course.checked_at &&
         (when == Sweeper::When::now || check_is_due(course));
}

/// The sweeps that run whatever the error is.
STICTION_HD std::int64_t forced_sweeps(const Goal& goal) {
  return goal.tolerance == 0 ? goal.max_sweeps : std::min(goal.min_sweeps, goal.max_sweeps);
}

/// Forced sweeps have no use for the error of their warm start. A first check may then only
/// validate it and hand it back, and call pass_over() in place of judging it.
STICTION_HD bool needs_no_error(const Course& course) {
  return course.checks == 0 && forced_sweeps(course.goal) > 0;
}

STICTION_HD void pass_over(Course& course) {
  course.checks = 1;
  course.next_check = forced_sweeps(course.goal);
  course.best_error = std::numeric_limits<double>::infinity();
  course.step_target = -1;
}

/// How many of the sweeps asked for may run before the next check.
STICTION_HD std::int64_t sweeps_allowed(const Course& course, std::int64_t asked) {
  if (!course.running || should_check(course, Sweeper::When::due)) return 0;
  return std::min(asked, course.next_check - course.sweeps);
}

STICTION_HD void plan_next_check(Course& course, double error, bool first_measure) {
  const Goal& goal = course.goal;
  const std::int64_t left = goal.max_sweeps - course.sweeps;
  const std::int64_t interval =
      std::clamp(course.sweeps / 2, +kFewestSweepsPerCheck, +kMostSweepsPerCheck);
  const bool periodic = goal.tolerance > 0 && goal.max_checks == 0;
  course.next_check = course.sweeps + (periodic ? std::min(interval, left) : left);

  // Error and step shrink together, so aim just under the step at which the error would pass.
  if (course.sweeps < forced_sweeps(goal)) {
    course.next_check = forced_sweeps(goal);
    course.step_target = -1;
  } else if (course.checks == goal.max_checks) {
    course.step_target = 0;
  } else {
    course.step_target =
        first_measure ? goal.tolerance : 0.9 * course.step * (goal.tolerance / error);
  }
}

STICTION_HD void expire(Course& course) {
  course.status = Status::stalled;
  course.running = false;
  course.expired = true;
}

STICTION_HD bool has_stalled(const Course& course) {
  return course.step == 0 || course.sweeps - course.gain_at > kPatience + 3 * course.gain_at;
}

STICTION_HD void refuse(Course& course, const Fault& fault) {
  course.fault = fault;
  course.best_error = std::numeric_limits<double>::infinity();
  course.status = Status::invalid_input;
  course.running = false;
}

/// What a check has decided for some islands.
struct Verdicts {
  int open = 0;
  int improved = 0;
  int closed = 0;  ///< In this check.
  int diverged = 0;
  double best_error = 0;
  /// The largest of those that are open.
  double open_error = 0;
  double open_need = 0;

  STICTION_HD void merge(const Verdicts& other) {
    open += other.open;
    improved += other.improved;
    closed += other.closed;
    diverged += other.diverged;
    best_error = larger(other.best_error, best_error);
    open_error = larger(other.open_error, open_error);
    open_need = larger(other.open_need, open_need);
  }
};

/// Whether an error within the tolerance ends a solve now.
STICTION_HD bool may_pass(const Course& course) {
  return course.goal.tolerance > 0 && course.sweeps >= forced_sweeps(course.goal);
}

/// An island keeps its best iterate, or up to the end of the forced sweeps the latest that is
/// finite.
STICTION_HD Verdicts judge_island(Island& island, double error, const Course& course) {
  const bool was_open = island.open;
  const bool forced = course.sweeps <= forced_sweeps(course.goal);
  island.improved = was_open && (course.checks == 0 ||
                                 (forced ? std::isfinite(error) : error < island.best_error));
  island.excess = 0;
  if (island.improved) island.best_error = error;
  if (was_open) {
    if (course.scale == 0) island.first_error = error;
    island.diverged = error >= kDivergence * larger(island.first_error, 1.0);
    island.open = !island.diverged && !(may_pass(course) && error <= course.goal.tolerance);
  }
  return {.open = island.open ? 1 : 0,
          .improved = island.improved ? 1 : 0,
          .closed = was_open && !island.open ? 1 : 0,
          .diverged = island.diverged ? 1 : 0,
          .best_error = island.best_error,
          .open_error = island.open ? error : 0,
          .open_need = island.open ? island.need : 0};
}

/// Ends the solve, or plans its next check. `need` is the norm of the needs of all the
/// `constraints` that were open.
STICTION_HD void update_status(Course& course, const Verdicts& verdicts, double need,
                               int constraints) {
  const auto end = [&](Status status) {
    course.status = verdicts.diverged > 0 ? Status::diverged : status;
    course.running = false;
  };
  // Without a scale, the steps so far have told only whether they were finite.
  const bool first_measure = course.scale == 0;
  const double error = verdicts.open_error;
  ++course.checks;
  course.checked_at = course.sweeps;
  course.constraints = constraints;
  course.closed_islands += verdicts.closed;
  course.best_error = verdicts.best_error;
  // Steps are relative to the islands that are left, which may be far quieter than the rest.
  const bool rescaled = first_measure || verdicts.closed > 0;
  if (rescaled) {
    if (verdicts.closed > 0)
      need = smaller(need, verdicts.open_need * std::sqrt(static_cast<double>(constraints)));
    const double size = std::clamp(need, course.goal.least_q, std::numeric_limits<double>::max());
    const double scale = std::isfinite(1 / size) ? 1 / size : 1;
    if (!first_measure)
      course.step =
          smaller(course.step * (scale / course.scale), std::numeric_limits<double>::max());
    course.scale = scale;
  }
  if (rescaled || error < kLeastGain * course.gain_error) {
    course.gain_error = error;
    course.gain_at = course.sweeps;
  }

  if (verdicts.open == 0 && (may_pass(course) || verdicts.diverged > 0)) {
    end(Status::solved);
  } else if (course.sweeps >= course.goal.max_sweeps) {
    end(course.goal.tolerance == 0 ? Status::unchecked : Status::iteration_limit);
  } else if (!rescaled && course.sweeps >= forced_sweeps(course.goal) && has_stalled(course)) {
    end(Status::stalled);
  } else {
    plan_next_check(course, error, first_measure);
  }
}

}  // namespace stiction::kernels::math
