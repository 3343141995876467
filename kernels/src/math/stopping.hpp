#pragma once

// When to check and when to stop. The rules count sweeps and never time, so a solve repeats
// exactly.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "math/certificate.hpp"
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
/// validate it and hand it back, and call pass_over() in place of judge().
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

/// Ends the solve or plans its next check. Returns whether the checked iterate is the one to keep:
/// the best so far, or up to the end of the forced sweeps the latest that is finite.
STICTION_HD bool judge(Course& course, const Certificate& certificate) {
  const auto end = [&course](Status status) {
    course.status = status;
    course.running = false;
  };
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const bool first = course.checks++ == 0;
  // Without a scale, the steps so far have told only whether they were finite.
  const bool first_measure = course.scale == 0;
  const std::int64_t forced = forced_sweeps(course.goal);
  course.checked_at = course.sweeps;
  if (certificate.fault.kind != Fault::Kind::none) {
    course.fault = certificate.fault;
    course.best_error = kInfinity;
    end(Status::invalid_input);
    return false;
  }

  double error = certificate.error(course.goal.measure, course.goal.least_q);
  if (std::isnan(error) || !std::isfinite(course.step)) error = kInfinity;
  if (first_measure) {
    const double size = std::clamp(certificate.reference.value(), course.goal.least_q,
                                   std::numeric_limits<double>::max());
    course.first_error = error;
    course.scale = std::isfinite(1 / size) ? 1 / size : 1;
    course.largest_diagonal = certificate.largest_diagonal;
  }
  if (first_measure || error < kLeastGain * course.gain_error) {
    course.gain_error = error;
    course.gain_at = course.sweeps;
  }
  const bool fixed = course.goal.tolerance == 0;
  const bool keep = first || error < (course.sweeps <= forced ? kInfinity : course.best_error);
  if (keep) course.best_error = error;

  if (!fixed && course.sweeps >= forced && error <= course.goal.tolerance) {
    end(Status::solved);
  } else if (error >= kDivergence * std::max(course.first_error, 1.0)) {
    end(Status::diverged);
  } else if (course.sweeps >= course.goal.max_sweeps) {
    end(fixed ? Status::unchecked : Status::iteration_limit);
  } else if (!first_measure && course.sweeps >= forced && has_stalled(course)) {
    end(Status::stalled);
  } else {
    plan_next_check(course, error, first_measure);
  }
  return keep;
}

}  // namespace stiction::kernels::math
