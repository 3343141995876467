#include "contact/methods/handover.hpp"

#include <algorithm>
#include <cmath>
#include <new>

#include "stiction/kernels/errors.hpp"

namespace stiction::methods {
namespace {

// A method keeps a problem that it is on course to finish within this many more steps, or for less
// than the cost of this many factorisations.
constexpr double kStepsWorthWaitingFor = 150;
constexpr double kFactorisationsPerSolve = 6;
// The first steps say little about the rate.
constexpr double kFewestSteps = 32;
// A factorisation cannot be interrupted, and a wrong forecast wastes it. So it may cost a few times
// what the sweeps have so far while that is brief, and no more than they have once it is long.
constexpr double kPausePerSpent = 4;
constexpr double kBriefPause = 0.05;
// A GPU takes thousands of gradient steps in the time of one, so there those go first, for as long
// as a round of Newton's method would take.
constexpr double kBriefPauseOnGpu = 0.003;
constexpr double kFactorisationsPerRound = 100;
// Where none is that cheap after so many sweeps, gradient steps take over if many more are due.
constexpr double kSweepsBeforeGradient = 200;
constexpr double kSweepsWorthMomentum = 1000;
// They leave the rest of the iterations to any factorisation that the limit can pay for.
constexpr double kMostShareOfGradient = 0.8;

bool has_given_up(const Result& result) {
  return result.status == Status::stalled || result.status == Status::diverged;
}

}  // namespace

Handover::Handover(const Task& task, const Settings& settings)
    : task_(&task),
      settings_(&settings),
      step_cost_(task.shape.sweep_cost),
      most_steps_(static_cast<double>(settings.max_iterations)) {}

bool Handover::calls_off(const kernels::Course& course) {
  const auto steps = static_cast<double>(course.sweeps);
  const double ahead = std::min(forecast(steps, course.best_error), most_steps_ - steps);
  if (steps < kFewestSteps || course.sweeps < course.goal.min_sweeps) return false;
  if (ahead < kStepsWorthWaitingFor) return false;
  if (affords(worth_of_factorisation(steps, ahead))) {
    choice_ = Choice::factorisation;
  } else if (watches_sweeps_ && is_worth_momentum(steps, ahead)) {
    choice_ = Choice::gradient;
  }
  if (watches_sweeps_) called_off_sweeps_ = choice_ != Choice::none;
  return choice_ != Choice::none;
}

void Handover::watch_gradient(double step_cost, const Result& so_far) {
  watches_sweeps_ = false;
  choice_ = Choice::none;
  step_cost_ = step_cost;
  most_steps_ = static_cast<double>(settings_->max_iterations - so_far.iterations);
  last_steps_ = last_error_ = 0;
}

bool Handover::should_factorise(const Result& so_far) {
  if (!has_given_up(so_far) || choice_ == Choice::gradient) return false;
  const auto left = static_cast<double>(settings_->max_iterations - so_far.iterations);
  return choice_ == Choice::factorisation || affords(left * task_->shape.sweep_cost);
}

bool Handover::is_worth_momentum(double sweeps, double ahead) const {
  const double sweeps_per_copy = task_->shape.copy_cost / step_cost_;
  return sweeps >= std::max(kSweepsBeforeGradient, sweeps_per_copy / kPausePerSpent) &&
         ahead >= std::max(kSweepsWorthMomentum, sweeps_per_copy);
}

/// The most that one factorisation may cost after so many steps, with so many ahead.
double Handover::worth_of_factorisation(double steps, double ahead) const {
  const double spent = steps * step_cost_;
  const double saved = ahead * step_cost_ / kFactorisationsPerSolve;
  const bool on_gpu = task_->shape.device.backend() == Backend::cuda;
  if (watches_sweeps_) {
    return std::min(
        {saved, kPausePerSpent * spent, on_gpu ? kBriefPauseOnGpu : kBriefPause + spent});
  }
  if (steps >= kMostShareOfGradient * most_steps_) {
    return (most_steps_ - steps) * task_->shape.sweep_cost;
  }
  return std::min(saved, spent / (on_gpu ? kFactorisationsPerRound : kFactorisationsPerSolve));
}

/// The steps to the tolerance, at the rate since the last check.
double Handover::forecast(double steps, double error) {
  const double rate = std::log(last_error_ / error) / (steps - last_steps_);
  last_steps_ = steps;
  last_error_ = error;
  return rate > 0 ? std::log(error / settings_->tolerance) / rate : HUGE_VAL;
}

/// Whether a factorisation is within this cost. Each estimate is dearer and better than the last.
bool Handover::affords(double cost) {
  if (too_large_ || least_factor_cost(task_->shape.rows, 0) > cost) return false;
  try {
    if (!entries_) entries_ = task_->most_entries();
    if (least_factor_cost(task_->shape.rows, *entries_) > cost) return false;
    if (!analysis_) analysis_ = std::make_unique<Analysis>(analyse(*task_, *settings_));
    return analysis_->factor_cost <= cost;
  } catch (const InputError&) {
    too_large_ = true;
  } catch (const std::bad_alloc&) {
    too_large_ = true;
  }
  return false;
}

}  // namespace stiction::methods
