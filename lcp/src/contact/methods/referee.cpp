#include "contact/methods/referee.hpp"

#include <utility>

namespace stiction::methods {
namespace {

constexpr double kReportSeconds = 0.02;
constexpr double kRoundingsInAnError = 4;

}  // namespace

Referee::Referee(const ScaledSystem& system, const Values& start, const Result& so_far,
                 const Settings& settings, const Stopwatch& stopwatch, Check check)
    : system_(&system),
      settings_(&settings),
      stopwatch_(&stopwatch),
      check_(std::move(check)),
      best_(system.from_given_units(start)),
      best_error_(so_far.error),
      best_method_(so_far.method),
      turn_(so_far.method),
      iterations_(so_far.iterations),
      aim_(settings.tolerance) {}

bool Referee::allows_iteration(double cost) {
  if (verdict_) return false;
  const double seconds = stopwatch_->seconds();
  if (settings_->on_progress && seconds >= next_report_) {
    next_report_ = seconds + kReportSeconds;
    settings_->on_progress({iterations_, best_error_, seconds});
  }
  if (settings_->stop.stop_requested()) end(Status::interrupted);
  if (seconds >= settings_->time_limit) end(Status::time_limit);
  if (iterations_ >= settings_->max_iterations) end(Status::iteration_limit);
  if (spent_ + cost > budget_) end(Status::stalled);
  if (verdict_) return false;
  ++iterations_;
  charge(cost);
  return true;
}

double Referee::offer(std::span<const double> x, std::span<const double> u) {
  const double error = system_->error(x, u);
  if (verdict_ || !(error < best_error_)) return error;
  best_.assign(x.begin(), x.end());
  best_error_ = error;
  best_method_ = turn_;
  if (error <= aim_.target()) check_best();
  return error;
}

void Referee::check_best() {
  if (check_(system_->to_given_units(best_)) <= settings_->tolerance) return end(Status::solved);
  if (!aim_.sharpen(best_error_)) end(Status::stalled);
}

bool Referee::at_rounding_level() const {
  return best_error_ <= kRoundingsInAnError * system_->rounding_error(best_);
}

}  // namespace stiction::methods
