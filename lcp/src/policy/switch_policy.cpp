#include "policy/switch_policy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "policy/constants.hpp"

namespace stiction::policy {

void SwitchPolicy::watch(Method method, std::int64_t iterations) {
  before_run_ = static_cast<double>(iterations);
  if (std::exchange(method_, method) != method) before_method_ = before_run_;
  last_steps_ = last_error_ = 0;
  wants_gradient_ = is_accelerated_ = false;
}

bool SwitchPolicy::calls_off(const kernels::SolveState& state) {
  if (islands_->only_obstructed_are_open(state)) return true;
  const auto steps = static_cast<double>(state.sweeps);
  if (is_accelerated_ && steps < kForecastSpacing * last_steps_) return false;
  const double left = static_cast<double>(settings_->max_iterations) - before_run_ - steps;
  accelerate_if_slow(state, left);
  const double ahead = std::min(forecast(steps, state.best_error), left);
  if (steps < kFewestSteps || state.sweeps < state.criteria.min_sweeps) return false;
  if (ahead < kStepsWorthWaitingFor) return false;
  const double taken = before_run_ - before_method_ + steps;
  const double listing = kCostOfListing * state.constraints;
  if ((before_run_ + steps) * task_->placement.sweep_cost >= kSpentPerListing * listing) {
    islands_->choose_affordable(state, worth_of_factorisation(taken, ahead));
  }
  const bool any = !islands_->chosen().empty();
  if (method_ != Method::pgs) return any;
  const bool is_near = is_accelerated_ && state.best_error < kNearTolerance * settings_->tolerance;
  wants_gradient_ = !any && taken >= (is_near ? kSweepsWhenNear : kSweepsBeforeGradient) &&
                    ahead >= kSweepsWorthMomentum;
  return called_off_sweeps_ = wants_gradient_ || any;
}

void SwitchPolicy::accelerate_if_slow(const kernels::SolveState& state, double left) {
  const auto sweeps = static_cast<double>(state.sweeps);
  if (method_ != Method::pgs || is_accelerated_ || sweeps < kSweepsBeforeAcceleration ||
      left < kStepsWorthWaitingFor || state.constraints < kFewestAcceleratedConstraints) {
    return;
  }
  // Without an earlier check, this takes the error of a cold start.
  const double before = last_steps_ > 0 ? last_error_ : 1;
  is_accelerated_ =
      state.best_error > before * std::pow(kLeastRateForAcceleration, sweeps - last_steps_) &&
      task_->accelerate();
  has_accelerated_ = has_accelerated_ || is_accelerated_;
}

bool SwitchPolicy::chooses_islands(const kernels::SolveState& state) {
  const bool gave_up = state.status == Status::stalled || state.status == Status::diverged;
  if (gave_up && !wants_gradient_ && islands_->chosen().empty()) {
    const double left = static_cast<double>(settings_->max_iterations - state.sweeps) - before_run_;
    islands_->choose_affordable(state, left * task_->placement.sweep_cost);
  }
  return !islands_->chosen().empty();
}

/// The most that one factorisation may cost after so many steps of a method, with so many ahead.
double SwitchPolicy::worth_of_factorisation(double steps, double ahead) const {
  const Placement& placement = task_->placement;
  const double step_cost =
      method_ == Method::pgs ? placement.sweep_cost : placement.gradient_step_cost;
  const double spent = steps * step_cost;
  const double saved = ahead * step_cost / kFactorisationsPerSolve;
  const bool on_gpu = placement.backend == Backend::cuda;
  if (method_ == Method::pgs) {
    return std::min(
        {saved, kPausePerSpent * spent, on_gpu ? kBriefPauseOnGpu : kBriefPause + spent});
  }
  const double most_steps = static_cast<double>(settings_->max_iterations) - before_method_;
  if (steps >= kMostShareOfGradient * most_steps) {
    return (most_steps - steps) * placement.sweep_cost;
  }
  return std::min(saved, spent / (on_gpu ? kFactorisationsPerRound : kFactorisationsPerSolve));
}

/// The steps to the tolerance, at the rate since the last check.
double SwitchPolicy::forecast(double steps, double error) {
  const double rate = std::log(last_error_ / error) / (steps - last_steps_);
  last_steps_ = steps;
  last_error_ = error;
  return rate > 0 ? std::log(error / settings_->tolerance) / rate : HUGE_VAL;
}

}  // namespace stiction::policy
