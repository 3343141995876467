#pragma once

// When PDHG checks, restarts and stops, and how it sets its steps.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "math/pdhg_measure.hpp"

namespace stiction::kernels::math {

// A check costs some five iterations. They come sooner at first, while restarts gain the most:
// after this part of the iterations so far.
inline constexpr std::int64_t kFewestIterationsPerCheck = 40;
inline constexpr std::int64_t kMostIterationsPerCheck = 200;
inline constexpr std::int64_t kCheckDivisor = 8;

// An epoch ends when its fixed-point error has fallen to the first of these parts, or to the second
// and rises, or when it has had the third part of all iterations.
inline constexpr double kSufficientDecay = 0.2;
inline constexpr double kNecessaryDecay = 0.5;
inline constexpr double kLongestEpoch = 0.2;

// The controller of the weight's logarithm.
inline constexpr double kProportionalGain = 0.99;
inline constexpr double kIntegralGain = 0.01;
inline constexpr double kIntegralDecay = 0.3;
// It leans towards the residual that lags, by this power of their ratio, up to e^kMostLag. A part
// of the gap counts as dual residual, since a program with all its columns boxed has no other.
inline constexpr double kLean = 0.15;
inline constexpr double kMostLag = 7;
inline constexpr double kGapInLag = 0.1;
// Past these it falls back. The skew is in decades.
inline constexpr double kLeastTravel = 1e-18;
inline constexpr double kMostTravel = 1e12;
inline constexpr double kMostSkew = 8;

// The factor on a step that was too long.
inline constexpr double kRetreat = 0.6;

// A line's reach is at least this part of the mean, so that one at rest can start to move.
inline constexpr double kLeastReach = 0.01;
inline constexpr double kReachMemory = 0.3;

// A ray whose defect is this part of its gain is worth waiting for, and worth the host's check.
inline constexpr double kPlausibleRay = 0.05;
inline constexpr double kPromisingRay = 1e-5;
// Errors under this may be float64's rounding.
inline constexpr double kRoundingError = 1e-12;
// For the error to halve, in iterations.
inline constexpr std::int64_t kShortWait = 2000;
inline constexpr std::int64_t kLongWait = 2'000'000;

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

/// What a back end must do with its vectors after a check.
struct PdhgVerdict {
  /// T(z) is the best so far.
  bool keep = false;
  /// The step was too long, so the epoch begins again.
  bool retreat = false;
  /// A new epoch begins at T(z), with new paces.
  bool restart = false;
  /// The means of |T(z) − z₀|, or 0 to keep the reaches.
  double x_travel = 0;
  double y_travel = 0;
};

/// `mean_travel` is that of the line's side.
template <class T>
STICTION_HD void carry_out(const PdhgVerdict& verdict, double mean_travel,
                           const PdhgVectors<T>& vectors, int k) {
  const T image = vectors.image[k];
  if (verdict.keep) vectors.best[k] = image;
  if (verdict.retreat) vectors.current[k] = vectors.anchor[k];
  if (!verdict.restart) return;
  if (mean_travel > 0) {
    const double reach = kLeastReach + std::abs(image - vectors.anchor[k]) / mean_travel;
    vectors.reach[k] = static_cast<T>(kReachMemory * vectors.reach[k] + (1 - kReachMemory) * reach);
  }
  vectors.anchor[k] = vectors.current[k] = image;
}

// Each line has a pace, which multiplies its step. For any positive reaches u of the columns and v
// of the rows, Schur's test shows that PDHG converges with the paces
//
//   uⱼ / (|A|ᵀv)ⱼ  and  vᵢ / (|A| u)ᵢ.
//
// Equal reaches give Pock and Chambolle's steps. The distance to a solution, in the norm that
// bounds the iterations, is least if each reach is how far its line has yet to go. How far it went
// in the last epochs stands in for that: lines at rest hand their step to those that move.
/// `product` holds the other side's reaches times |A|.
template <class T>
STICTION_HD void set_pace(const PdhgVectors<T>& vectors, int k) {
  vectors.pace[k] = vectors.product[k] > 0 ? vectors.reach[k] / vectors.product[k] : 1;
}

/// η‖T(z) − z‖² in the norm in which T is firmly nonexpansive: ω‖Δx‖² + 2η ΔyᵀA Δx + ‖Δy‖²/ω, each
/// square over its pace. It is negative only if the step η is too long.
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

/// Steers the weight ω towards the ratio of y's travel to x's. A larger one favours the primal
/// residual. Where a side has stopped or run away, or the ratio would part residuals that are far
/// apart already, it means nothing.
STICTION_HD void reweigh(PdhgCourse& course, const PdhgVerdict& verdict, const PdhgError& error) {
  const double imbalance = std::log(course.weight * verdict.x_travel / verdict.y_travel);
  const double skew = std::log10(error.dual / error.primal);
  const bool parts = std::isfinite(skew) && std::abs(skew) > kMostSkew && skew * imbalance < 0;
  if (parts || !(smaller(verdict.x_travel, verdict.y_travel) > kLeastTravel) ||
      larger(verdict.x_travel, verdict.y_travel) > kMostTravel) {
    course.weight = course.fallback_weight;
    course.offset_sum = 0;
    return;
  }
  const double lag = std::log(larger(error.dual, kGapInLag * error.gap) / error.primal);
  const double offset =
      imbalance + (std::isfinite(lag) ? kLean * clamped(lag, -kMostLag, kMostLag) : 0);
  course.offset_sum = kIntegralDecay * course.offset_sum + offset;
  course.weight *= std::exp(-kProportionalGain * offset - kIntegralGain * course.offset_sum);
  if (std::abs(skew) < course.fallback_skew) {
    course.fallback_skew = std::abs(skew);
    course.fallback_weight = course.weight;
  }
}

STICTION_HD bool is_near_ray(const PdhgSums& sums, PdhgSums::Index gain, PdhgSums::Index defect,
                             double tolerance) {
  return std::sqrt(sums[defect]) < tolerance * sums[gain];
}

/// In an unbounded program Δx tends to a ray, but each new weight sets it swinging again. So while
/// it looks like one, the steps are held. A far solution looks the same and needs new steps, so the
/// two take turns with each doubling of the iterations.
STICTION_HD bool holds_steps(const PdhgCourse& course, const PdhgSums& sums) {
  return std::ilogb(static_cast<double>(course.iterations)) % 2 == 0 &&
         is_near_ray(sums, PdhgSums::x_move_gain, PdhgSums::x_move_defect, kPlausibleRay);
}

/// The first check of an epoch only sets its mark. A step past the safe one rests on an estimate of
/// ‖A‖₂ under the first paces, so it is watched.
STICTION_HD PdhgVerdict plan_restart(PdhgCourse& course, const PdhgSums& sums,
                                     const PdhgError& error) {
  const double square = squared_distance(course, sums);
  const double distance = std::sqrt(std::abs(square));
  const bool first = course.iterations == course.restarted_at + 1;
  if (first) course.first_distance = distance;
  const bool contracts = square >= 0 && distance <= 2 * course.first_distance;
  PdhgVerdict verdict{.retreat = course.step > kSafeStep && !contracts,
                      .x_travel = sums[PdhgSums::x_travel] / std::max(course.units.columns, 1),
                      .y_travel = sums[PdhgSums::y_travel] / std::max(course.units.rows, 1)};
  verdict.restart = !verdict.retreat && !first && ends_epoch(course, distance);
  course.last_distance = distance;
  if (verdict.retreat) course.step = larger(kSafeStep, kRetreat * course.step);
  if (holds_steps(course, sums)) {
    verdict.x_travel = verdict.y_travel = 0;
  } else if (verdict.restart) {
    reweigh(course, verdict, error);
  }
  if (verdict.retreat || verdict.restart) course.restarted_at = course.iterations;
  return verdict;
}

/// Hard programs sit on plateaus for many times as long as they took to reach them. So the wait is
/// short only where double precision can take over, or has itself run out of digits.
STICTION_HD bool has_stalled(const PdhgCourse& course) {
  const std::int64_t wait = course.iterations - course.gain_at;
  const bool impatient = course.in_float || course.best_error < kRoundingError;
  return wait > (impatient ? kShortWait + course.gain_at : kLongWait + 10 * course.gain_at);
}

STICTION_HD Status claim(const PdhgCourse& course, const PdhgSums& sums) {
  const auto promises = [&](PdhgSums::Index gain, PdhgSums::Index defect) {
    return course.iterations > course.rays_after && is_near_ray(sums, gain, defect, kPromisingRay);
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

STICTION_HD std::int64_t iterations_to_check(const PdhgCourse& course) {
  if (course.restarted_at == course.iterations) return 1;
  return std::clamp<std::int64_t>(course.iterations / kCheckDivisor, +kFewestIterationsPerCheck,
                                  +kMostIterationsPerCheck);
}

/// Moves the course on by one check.
STICTION_HD PdhgVerdict judge(PdhgCourse& course, const PdhgSums& sums) {
  const PdhgError parts(sums, course.units);
  const double error = parts.largest();
  PdhgVerdict verdict = plan_restart(course, sums, parts);
  verdict.keep = !verdict.retreat &&
                 error < (course.tolerance > 0 ? course.best_error : +PdhgCourse::kInfinity);
  if (verdict.keep) course.best_error = error;
  if (course.best_error < course.gain_error / 2) {
    course.gain_error = course.best_error;
    course.gain_at = course.iterations;
  }

  course.status = Status::unchecked;
  if (!verdict.retreat && !std::isfinite(error + course.last_distance)) {
    course.status = Status::diverged;
  } else if (course.tolerance > 0) {
    course.status = claim(course, sums);
  }
  course.running = course.status == Status::unchecked && course.iterations < course.max_iterations;
  course.next_check =
      std::min(course.iterations + iterations_to_check(course), course.max_iterations);
  return verdict;
}

}  // namespace stiction::kernels::math
