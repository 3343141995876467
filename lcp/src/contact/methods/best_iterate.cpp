#include "contact/methods/best_iterate.hpp"

#include <utility>

namespace stiction::methods {
namespace {

constexpr double kReportSeconds = 0.02;
constexpr double kRoundingsInAnError = 4;

}  // namespace

BestIterate::BestIterate(const ScaledSystem& system, const Values& start, const Result& so_far,
                         const Settings& settings, const Stopwatch& stopwatch, const Terms& terms)
    : system_(&system),
      settings_(&settings),
      stopwatch_(&stopwatch),
      terms_(terms),
      best_(system.from_given_units(start)),
      best_error_(error_of(best_)),
      callers_error_(best_error_),
      best_method_(so_far.method),
      turn_(so_far.method),
      iterations_(so_far.iterations),
      inner_(settings.tolerance) {}

bool BestIterate::allows_iteration(double cost) {
  if (verdict_) return false;
  const Deadline deadline(*settings_, *stopwatch_);
  if (settings_->on_progress && stopwatch_->seconds() >= *terms_.next_report) {
    *terms_.next_report = stopwatch_->seconds() + kReportSeconds;
    deadline.report(iterations_, terms_.reports_error ? best_error_ : HUGE_VAL);
  }
  verdict_ = deadline.limit(iterations_);
  if (spent_ + cost > terms_.budget) end(Status::stalled);
  if (verdict_) return false;
  ++iterations_;
  charge(cost);
  return true;
}

double BestIterate::offer(std::span<const double> x, std::span<const double> u) {
  const double error = system_->error(x, u);
  if (verdict_ || !(error < best_error_)) return error;
  best_.assign(x.begin(), x.end());
  best_error_ = error;
  best_method_ = turn_;
  if (error > inner_.target()) return error;
  if (rounded_best_error() <= settings_->tolerance) end(Status::solved);
  if (!verdict_ && !inner_.sharpen(error)) end(Status::stalled);
  return error;
}

std::optional<Values> BestIterate::take_improvement() {
  const double error = rounded_best_error();
  if (!(error < callers_error_)) return std::nullopt;
  callers_error_ = error;
  return system_->to_given_units(best_);
}

void BestIterate::resume(const Values& start, std::int64_t iterations, double cost) {
  const Values x = system_->from_given_units(start);
  Values u;
  system_->velocities(x, u);
  begin_turn(Method::gradient);
  offer(x, u);
  callers_error_ = system_->error(x, u);
  iterations_ = iterations;
  charge(cost);
}

double BestIterate::error_of(const Values& x) const {
  Values u;
  system_->velocities(x, u);
  return system_->error(x, u);
}

double BestIterate::rounded_best_error() const {
  Values x = system_->to_given_units(best_);
  const double largest =
      terms_.in_float ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  for (double& value : x) {
    if (!(std::abs(value) <= largest)) return HUGE_VAL;
    if (terms_.in_float) value = static_cast<float>(value);
  }
  return terms_.in_float ? error_of(system_->from_given_units(x)) : best_error_;
}

bool BestIterate::at_rounding_level() const {
  return best_error_ <= kRoundingsInAnError * system_->rounding_error(best_);
}

}  // namespace stiction::methods
