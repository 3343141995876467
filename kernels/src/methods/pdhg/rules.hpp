#pragma once

// When PDHG checks, restarts and stops, and how it sets its steps.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "methods/pdhg/measure.hpp"

namespace stiction::kernels::math {

// A check costs some seven iterations. They come sooner at first, while restarts gain the most:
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
// A side that travels less than this part of its typical entry has only rounding left. The ratio of
// the travels then means nothing, and the weight moves by a fixed factor.
inline constexpr double kTravelAtRest = 1e-13;
inline constexpr double kWeightStride = 10;
// Past these the weight falls back.
inline constexpr double kMostWeight = 1e30;
inline constexpr double kMostTravel = 1e12;

// The factor on a step that was too long.
inline constexpr double kRetreat = 0.6;

// A line's reach is at least this part of the mean, so that one at rest can start to move.
inline constexpr double kLeastReach = 0.01;
inline constexpr double kReachMemory = 0.3;

// A ray whose defect is this part of its gain is worth waiting for, and worth the host's check.
inline constexpr double kPlausibleRay = 0.05;
inline constexpr double kPromisingRay = 1e-5;
// The scaling makes the typical cost and bound about 1. A ray that meets only far smaller ones has
// its gain counted as if they were this large.
inline constexpr double kLeastGainPerLength = 0.1;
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

  STICTION_HD PdhgError(const PdhgSums& sums, const PdhgUnits& units)
      : primal(sixteenth_root(sums[PdhgSums::row_errors])),
        dual(sixteenth_root(sums[PdhgSums::column_errors])) {
    const double above = sums[PdhgSums::primal_objective];
    const double below = sums[PdhgSums::dual_objective];
    gap = relative_gap({above + units.fixed_objective, below + units.fixed_objective,
                        std::abs(above - below), sums[PdhgSums::objective_terms]},
                       units.offset, units.least_objective, kUnresolvedShare);
  }

  [[nodiscard]] STICTION_HD double largest() const {
    if (std::isnan(primal + dual + gap)) return PdhgState::kInfinity;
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
STICTION_HD double squared_distance(const PdhgState& state, const PdhgSums& sums) {
  return state.weight * sums[PdhgSums::x_move] + 2 * state.step * sums[PdhgSums::coupling] +
         sums[PdhgSums::y_move] / state.weight;
}

STICTION_HD bool ends_epoch(const PdhgState& state, double distance) {
  const auto length = static_cast<double>(state.iterations - state.restarted_at);
  return distance <= kSufficientDecay * state.first_distance ||
         (distance <= kNecessaryDecay * state.first_distance && distance > state.last_distance) ||
         length >= kLongestEpoch * static_cast<double>(state.iterations);
}

/// Steers the weight ω towards the ratio of y's travel to x's. A larger one favours the primal
/// residual. Where a side is at rest, the weight goes towards the larger error instead: the other
/// side may have far to go, on a cost or a bound that is tiny beside the rest.
STICTION_HD void reweigh(PdhgState& state, const PdhgSums& sums, const PdhgVerdict& verdict,
                         const PdhgError& error) {
  const bool runs_away = !(larger(verdict.x_travel, verdict.y_travel) <= kMostTravel);
  const PdhgUnits& units = state.units;
  const bool at_rest =
      verdict.x_travel <= kTravelAtRest * larger(units.typical_x, units.least_bound) ||
      verdict.y_travel <= kTravelAtRest * larger(units.typical_y, units.least_cost);
  if (runs_away || at_rest) {
    if (error.primal > error.dual) state.weight *= kWeightStride;
    if (error.primal < error.dual) state.weight /= kWeightStride;
    if (runs_away || larger(state.weight, 1 / state.weight) > kMostWeight) {
      state.weight = state.fallback_weight;
    }
    state.offset_sum = 0;
    return;
  }
  const double primal = std::sqrt(sums[PdhgSums::row_violation]);
  const double dual = std::sqrt(sums[PdhgSums::dual_residual]);
  const double imbalance = std::log(state.weight * verdict.x_travel / verdict.y_travel);
  const double lag = std::log(larger(dual, kGapInLag * error.gap) / primal);
  const double offset =
      imbalance + (std::isfinite(lag) ? kLean * clamped(lag, -kMostLag, kMostLag) : 0);
  state.offset_sum = kIntegralDecay * state.offset_sum + offset;
  state.weight *= std::exp(-kProportionalGain * offset - kIntegralGain * state.offset_sum);
  const double skew = std::log10(dual / primal);
  if (std::abs(skew) < state.fallback_skew) {
    state.fallback_skew = std::abs(skew);
    state.fallback_weight = state.weight;
  }
}

/// The least defect, over its gain, of Δx as a ray of unboundedness, or of Δy and ŷ as rays of
/// infeasibility. It is infinite without a gain.
struct RayDefects {
  double x;
  double y;

  STICTION_HD explicit RayDefects(const PdhgSums& sums)
      : x(of(sums[PdhgSums::x_move_defect], sums[PdhgSums::x_move_gain],
             sums[PdhgSums::x_move_length] / sums[PdhgSums::x_move_terms])),
        y(smaller(of(sums[PdhgSums::y_move_defect], sums[PdhgSums::y_move_gain],
                     sums[PdhgSums::y_move_length] / sums[PdhgSums::y_move_terms]),
                  of(sums[PdhgSums::y_image_defect], sums[PdhgSums::y_image_gain], 0))) {}

  STICTION_HD static double of(double squared_defect, double gain, double length_per_term) {
    if (!(gain > 0)) return PdhgState::kInfinity;
    return std::sqrt(squared_defect) / (gain * larger(1.0, kLeastGainPerLength * length_per_term));
  }
};

/// In an unbounded program Δx tends to a ray, but each new weight sets it swinging again. So while
/// it looks like one, the steps are held. A far solution looks the same and needs new steps, so the
/// two take turns with each doubling of the iterations.
STICTION_HD bool holds_steps(const PdhgState& state, const PdhgSums& sums) {
  return std::ilogb(static_cast<double>(state.iterations)) % 2 == 0 &&
         RayDefects(sums).x < kPlausibleRay;
}

/// The first check of an epoch only sets its mark. A step past the safe one rests on an estimate of
/// ‖A‖₂ under the first paces, so it is watched. Under a safe step only rounding keeps an epoch
/// from contracting, and that piles up until the next restart.
STICTION_HD PdhgVerdict plan_restart(PdhgState& state, const PdhgSums& sums,
                                     const PdhgError& error) {
  const double square = squared_distance(state, sums);
  const double distance = std::sqrt(std::abs(square));
  const bool first = state.iterations == state.restarted_at + 1;
  if (first) state.first_distance = distance;
  const bool contracts = square >= 0 && distance <= 2 * state.first_distance;
  PdhgVerdict verdict{.retreat = state.step > kSafeStep && !contracts,
                      .x_travel = sums[PdhgSums::x_travel] / std::max(state.units.columns, 1),
                      .y_travel = sums[PdhgSums::y_travel] / std::max(state.units.rows, 1)};
  verdict.restart = !verdict.retreat && !first && (!contracts || ends_epoch(state, distance));
  state.last_distance = distance;
  if (verdict.retreat) state.step = larger(kSafeStep, kRetreat * state.step);
  if (holds_steps(state, sums)) {
    verdict.x_travel = verdict.y_travel = 0;
  } else if (verdict.restart) {
    reweigh(state, sums, verdict, error);
  }
  if (verdict.retreat || verdict.restart) state.restarted_at = state.iterations;
  return verdict;
}

/// Hard programs sit on plateaus for many times as long as they took to reach them. So the wait is
/// short only where double precision can take over, or has itself run out of digits.
STICTION_HD bool has_stalled(const PdhgState& state) {
  const std::int64_t wait = state.iterations - state.gain_at;
  const bool impatient = state.in_float || state.best_error < kRoundingError;
  return wait > (impatient ? kShortWait + state.gain_at : kLongWait + 10 * state.gain_at);
}

STICTION_HD Status claim(const PdhgState& state, const PdhgSums& sums) {
  if (state.best_error <= state.tolerance) return Status::solved;
  if (has_stalled(state)) return Status::stalled;
  if (state.iterations <= state.rays_after) return Status::unchecked;
  const RayDefects defects(sums);
  if (defects.y < kPromisingRay) return Status::infeasible;
  return defects.x < kPromisingRay ? Status::unbounded : Status::unchecked;
}

STICTION_HD std::int64_t iterations_to_check(const PdhgState& state) {
  if (state.restarted_at == state.iterations) return 1;
  return std::clamp<std::int64_t>(state.iterations / kCheckDivisor, +kFewestIterationsPerCheck,
                                  +kMostIterationsPerCheck);
}

STICTION_HD void note_typical_entries(PdhgUnits& units, const PdhgSums& sums) {
  const auto geometric_mean = [&](PdhgSums::Index exponents, PdhgSums::Index count) {
    return sums[count] > 0 ? std::exp2(sums[exponents] / sums[count]) : 0;
  };
  units.typical_x = geometric_mean(PdhgSums::x_exponents, PdhgSums::x_count);
  units.typical_y = geometric_mean(PdhgSums::y_exponents, PdhgSums::y_count);
}

/// Moves the state on by one check.
STICTION_HD PdhgVerdict update_status(PdhgState& state, const PdhgSums& sums) {
  const PdhgError parts(sums, state.units);
  note_typical_entries(state.units, sums);
  const double error = parts.largest();
  PdhgVerdict verdict = plan_restart(state, sums, parts);
  verdict.keep =
      !verdict.retreat && error < (state.tolerance > 0 ? state.best_error : +PdhgState::kInfinity);
  if (verdict.keep) state.best_error = error;
  if (state.best_error < state.gain_error / 2) {
    state.gain_error = state.best_error;
    state.gain_at = state.iterations;
  }

  state.status = Status::unchecked;
  if (!verdict.retreat && !std::isfinite(error + state.last_distance)) {
    state.status = Status::diverged;
  } else if (state.tolerance > 0) {
    state.status = claim(state, sums);
  }
  state.running = state.status == Status::unchecked && state.iterations < state.max_iterations;
  state.next_check = std::min(state.iterations + iterations_to_check(state), state.max_iterations);
  return verdict;
}

}  // namespace stiction::kernels::math
