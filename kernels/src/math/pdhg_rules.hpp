#pragma once

// When PDHG checks, restarts and stops, and how it weighs its two steps.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "math/pdhg_measure.hpp"

namespace stiction::kernels::math {

// A check costs three to eight iterations.
inline constexpr std::int64_t kIterationsPerCheck = 200;

// An epoch ends when its fixed-point error has fallen to the first of these parts, or to the second
// and rises, or when it has had the third part of all iterations.
inline constexpr double kSufficientDecay = 0.2;
inline constexpr double kNecessaryDecay = 0.5;
inline constexpr double kLongestEpoch = 0.36;

// The controller of the weight's logarithm.
inline constexpr double kProportionalGain = 0.99;
inline constexpr double kIntegralGain = 0.01;
inline constexpr double kIntegralDecay = 0.3;

// A ray whose defect is this part of its gain is worth the host's check.
inline constexpr double kPromisingRay = 1e-5;
// Errors under this may be float64's rounding.
inline constexpr double kRoundingError = 1e-12;

/// The parts of the caller's error measure.
struct PdhgError {
  double primal;
  double dual;
  double gap;

  STICTION_HD PdhgError(const PdhgSums& sums, const PdhgUnits& units) {
    const double scale = units.bound_scale * units.cost_scale;
    const double above = sums[PdhgSums::primal_objective] / scale + units.offset;
    const double below = sums[PdhgSums::dual_objective] / scale + units.offset;
    primal = std::sqrt(sums[PdhgSums::row_violation]) / units.bound_scale / (1 + units.bound_norm);
    dual = std::sqrt(sums[PdhgSums::dual_residual]) / units.cost_scale / (1 + units.cost_norm);
    gap = std::abs(above - below) / (1 + std::abs(above) + std::abs(below));
  }

  [[nodiscard]] STICTION_HD double largest() const {
    if (std::isnan(primal + dual + gap)) return PdhgCourse::kInfinity;
    return larger(larger(primal, dual), gap);
  }
};

/// What a back end must do with T(z) after a check.
struct PdhgVerdict {
  bool keep = false;
  bool restart = false;
};

template <class T>
STICTION_HD void carry_out(const PdhgVerdict& verdict, const PdhgVectors<T>& vectors, int line) {
  const T image = vectors.image[line];
  if (verdict.keep) vectors.best[line] = image;
  if (verdict.restart) vectors.anchor[line] = vectors.current[line] = image;
}

/// η‖T(z) − z‖² in the norm in which T is firmly nonexpansive: ω‖Δx‖² + 2η ΔyᵀA Δx + ‖Δy‖²/ω. It is
/// negative only if the step η is longer than 1/‖A‖₂.
STICTION_HD double squared_distance(const PdhgCourse& course, const PdhgSums& sums) {
  return course.weight * sums[PdhgSums::x_move] + 2 * course.step * sums[PdhgSums::coupling] +
         sums[PdhgSums::y_move] / course.weight;
}

STICTION_HD bool ends_epoch(const PdhgCourse& course, double distance) {
  const auto length = static_cast<double>(course.iterations - course.restarted_at);
  return distance <= kSufficientDecay * course.first_distance ||
         (distance <= kNecessaryDecay * course.first_distance && distance > course.last_distance) ||
         length >= kLongestEpoch * static_cast<double>(course.iterations);
}

/// Steers the weight ω towards ‖ŷ − y₀‖/‖x̂ − x₀‖, at which both have travelled equally far. Where
/// one of them has stopped or run away, that ratio means nothing.
STICTION_HD void reweigh(PdhgCourse& course, const PdhgSums& sums, const PdhgError& error) {
  const double x_travel = std::sqrt(sums[PdhgSums::x_travel]);
  const double y_travel = std::sqrt(sums[PdhgSums::y_travel]);
  const double skew = std::abs(std::log10(error.dual / error.primal));
  if (smaller(x_travel, y_travel) > 1e-16 && larger(x_travel, y_travel) < 1e12 && !(skew > 8)) {
    const double imbalance = std::log(course.weight * x_travel / y_travel);
    course.imbalance_sum = kIntegralDecay * course.imbalance_sum + imbalance;
    course.weight *=
        std::exp(-kProportionalGain * imbalance - kIntegralGain * course.imbalance_sum);
  } else {
    course.weight = course.fallback_weight;
    course.imbalance_sum = 0;
  }
  if (skew < course.fallback_skew) {
    course.fallback_skew = skew;
    course.fallback_weight = course.weight;
  }
}

/// Whether to restart from T(z). The first check of an epoch only sets its mark.
STICTION_HD bool plan_restart(PdhgCourse& course, const PdhgSums& sums, const PdhgError& error) {
  const double square = squared_distance(course, sums);
  const double distance = std::sqrt(std::abs(square));
  const bool first = course.iterations == course.restarted_at + 1;
  const bool overstepped = square < 0 && course.step > kSafeStep;
  const bool restart = overstepped || (!first && ends_epoch(course, distance));
  if (first) course.first_distance = distance;
  course.last_distance = distance;
  if (overstepped) course.step = larger(kSafeStep, 0.9 * course.step);
  if (restart) {
    reweigh(course, sums, error);
    course.restarted_at = course.iterations;
  }
  return restart;
}

/// Hard programs sit on plateaus for many times as long as they took to reach them. So the wait is
/// short only where double precision can take over, or has itself run out of digits.
STICTION_HD bool has_stalled(const PdhgCourse& course) {
  const std::int64_t wait = course.iterations - course.gain_at;
  if (course.in_float || course.best_error < kRoundingError) return wait > 2000 + course.gain_at;
  return wait > 10'000'000 + 10 * course.gain_at;
}

STICTION_HD Status claim(const PdhgCourse& course, const PdhgSums& sums) {
  const auto promises = [&](PdhgSums::Index gain, PdhgSums::Index defect) {
    return course.iterations > course.rays_after &&
           std::sqrt(sums[defect]) < kPromisingRay * sums[gain];
  };
  if (course.best_error <= course.tolerance) return Status::solved;
  if (has_stalled(course)) return Status::stalled;
  if (promises(PdhgSums::y_move_gain, PdhgSums::y_move_defect) ||
      promises(PdhgSums::y_image_gain, PdhgSums::y_image_defect)) {
    return Status::infeasible;
  }
  return promises(PdhgSums::x_move_gain, PdhgSums::x_move_defect) ? Status::unbounded
                                                                  : Status::unchecked;
}

/// Moves the course on by one check.
STICTION_HD PdhgVerdict judge(PdhgCourse& course, const PdhgSums& sums) {
  const PdhgError parts(sums, course.units);
  const double error = parts.largest();
  const bool keep = error < (course.tolerance > 0 ? course.best_error : +PdhgCourse::kInfinity);
  if (keep) course.best_error = error;
  if (error < 0.5 * course.gain_error) {
    course.gain_error = error;
    course.gain_at = course.iterations;
  }

  if (!std::isfinite(error + sums[PdhgSums::x_move] + sums[PdhgSums::y_move])) {
    course.status = Status::diverged;
  } else {
    course.status = course.tolerance > 0 ? claim(course, sums) : Status::unchecked;
  }
  course.running = course.status == Status::unchecked && course.iterations < course.max_iterations;

  const bool restart = plan_restart(course, sums, parts);
  const std::int64_t interval = restart ? 1 : +kIterationsPerCheck;
  course.next_check = std::min(course.iterations + interval, course.max_iterations);
  return {keep, restart};
}

}  // namespace stiction::kernels::math
