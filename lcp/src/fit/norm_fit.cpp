#include <algorithm>
#include <cmath>
#include <utility>

#include "fit/fits.hpp"
#include "program/algebra.hpp"

// Newton's method crawls where the loss has a corner, or nearly one: at p near 1, and at a large p.
// So it follows a path of ever sharper losses, from least squares. Their softness τ is the ε of
// (v² + ε²)^(p/2) below p = 2, and 1/p above. The minimiser comes to move in proportion to τ, so
// the last two stages foretell the next.
namespace stiction::fits {
namespace {

using programs::largest_magnitude;

constexpr double kSharpening = 0.125;
// A stage ends at a decrement of this share of the height of the loss's rounded corner.
constexpr double kCentred = 0.1;
constexpr int kMostStepsInAStage = 40;
constexpr int kMostUnfinishedStages = 3;
constexpr int kMostStagesAtTheEnd = 6;
constexpr double kLongestNormStep = 64;
// Below this share of the values, a corner is as sharp as float64 can make it.
constexpr double kSharpest = 1e-14;
// Residuals below this share of the targets are rounding.
constexpr double kExact = 1e-13;
// At a large p, all but a few curvatures underflow. This much keeps the step from running off where
// those few leave it free.
constexpr double kLeastNormCurvature = 1e-8;

// The loss Σ (v² + ε²)^(p/2), for 1 ≤ p ≤ 2.
// With s = v² + ε²:   slope = p v s^(p/2 − 1)      curvature = p s^(p/2 − 2) ((p − 1) v² + ε²)
Expansion smoothed_powers(const Values& values, double p, double epsilon) {
  Expansion near{.slopes = values, .curvatures = values};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double square = values[i] * values[i];
    const double s = square + epsilon * epsilon;
    const double power = p == 1 ? 1 / std::sqrt(s) : std::pow(s, p / 2 - 1);
    near.loss += power * s;
    near.slopes[i] = p * power * values[i];
    near.curvatures[i] = p * power * (((p - 1) * square + epsilon * epsilon) / s);
  }
  return near;
}

// The loss ‖v‖ₚ², for 2 ≤ p < ∞.
// With N = ‖v‖ₚ and u = |v / N|^(p − 2):   slope = 2 u v      curvature = 2 (p − 1) u
// and the coupling is (p − 2) / 2N². Powers are taken of v over its largest entry.
Expansion squared_norm(const Values& values, double p) {
  const double largest = largest_magnitude(values);
  if (largest == 0) return {.slopes = values, .curvatures = Values(values.size(), 2)};
  Expansion near{.slopes = values, .curvatures = values};
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double ratio = std::abs(values[i]) / largest;
    near.curvatures[i] = std::pow(ratio, p - 2);
    sum += near.curvatures[i] * ratio * ratio;
  }
  const double root = std::pow(sum, 2 / p);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double u = near.curvatures[i] * root / sum;
    near.slopes[i] = 2 * u * values[i];
    near.curvatures[i] = std::max(2 * (p - 1) * u, kLeastNormCurvature);
  }
  near.loss = largest * largest * root;
  near.coupling = (p - 2) / (2 * near.loss);
  return near;
}

struct Stage {
  double softness;
  Values x;
};

/// The step from `now` to the next minimiser, if the path is straight.
Values forecast(const Stage& before, const Stage& now, double softness) {
  Values step(now.x.size());
  if (!(softness < now.softness && now.softness < before.softness)) return step;
  const double reach = (now.softness - softness) / (before.softness - now.softness);
  for (std::size_t j = 0; j < step.size(); ++j) step[j] = reach * (now.x[j] - before.x[j]);
  return step;
}

class NormPath {
 public:
  NormPath(const Samples& samples, double p, Newton& newton, BestFit& best, Monitor& monitor)
      : samples_(&samples),
        p_(p),
        newton_(&newton),
        best_fit_(&best),
        monitor_(&monitor),
        at_origin_(newton.values()) {}

  void follow() {
    offer(Values(samples_->rows()));
    if (best_fit_->quality().error == 0) return;
    const Loss squares = [](const Values& values) { return squared_norm(values, 2); };
    if (!centre(squares, programs::kInfinity)) return;
    Stage now{p_ < 2 ? programs::norm(newton_->values()) / std::sqrt(samples_->rows()) : 0.5,
              newton_->x()};
    Stage before = now;
    for (int stages_at_end = 0; stages_at_end < kMostStagesAtTheEnd && !is_exact();) {
      const double softness = std::max(now.softness * kSharpening, least_softness());
      if (softness > now.softness / 2) ++stages_at_end;
      const Loss loss = loss_at(softness);
      Values movement = newton_->values();
      newton_->descend(loss, forecast(before, now, softness), 1);
      if (!centre(loss, corner_height(softness))) return;
      programs::add_multiple(-1, newton_->values(), movement);
      if (best_fit_->passes() && is_negligible(movement)) return;
      before = std::exchange(now, {softness, newton_->x()});
    }
  }

 private:
  [[nodiscard]] Loss loss_at(double softness) const {
    if (p_ < 2) return [=, p = p_](const Values& v) { return smoothed_powers(v, p, softness); };
    return [=](const Values& v) { return squared_norm(v, 1 / softness); };
  }

  [[nodiscard]] double corner_height(double softness) const {
    return p_ < 2 ? std::pow(softness, p_)
                  : softness * std::pow(largest_magnitude(newton_->values()), 2);
  }

  [[nodiscard]] double least_softness() const {
    return p_ < 2 ? kSharpest * size_without_outliers() : std::max(1 / p_, kSharpest);
  }

  /// Steps to the minimiser of one loss. Returns false if the solve must end.
  bool centre(const Loss& loss, double height) {
    for (int count = 0; count < kMostStepsInAStage; ++count) {
      if (!monitor_->allows_work()) return false;
      const std::optional<Newton::Step> step = newton_->step(loss, kLongestNormStep);
      if (!step) return false;
      offer(step->slopes);
      monitor_->count_iteration(best_fit_->quality().error);
      if (step->decrement <= kCentred * height || step->length == 0) return true;
    }
    return !best_fit_->passes() && ++unfinished_stages_ < kMostUnfinishedStages;
  }

  void offer(const Values& slopes) {
    best_fit_->offer(newton_->x(),
                     [&](const Values& x) { return check_norm_fit(*samples_, p_, x, slopes); });
  }

  [[nodiscard]] bool is_exact() const {
    return best_fit_->passes() && samples_->penalty(newton_->x()) == 0 &&
           largest_magnitude(newton_->values()) <= kExact * largest_magnitude(at_origin_);
  }

  // The check is relative to b, so a large mean or one wild sample would end the path too soon.
  [[nodiscard]] bool is_negligible(const Values& movement) const {
    const double size = std::min(largest_magnitude(newton_->values()), size_without_outliers());
    return largest_magnitude(movement) <= monitor_->tolerance() * size;
  }

  /// Returns the size of the fitted values, or that of the median target if it is larger.
  [[nodiscard]] double size_without_outliers() const {
    Values fitted = newton_->values();
    programs::add_multiple(-1, at_origin_, fitted);
    return std::max(largest_magnitude(fitted), programs::median_magnitude(at_origin_));
  }

  const Samples* samples_;
  double p_;
  Newton* newton_;
  BestFit* best_fit_;
  Monitor* monitor_;
  Values at_origin_;
  int unfinished_stages_ = 0;
};

}  // namespace

Status fit_norm(const Samples& samples, double p, Newton& newton, BestFit& best, Monitor& monitor) {
  NormPath(samples, p, newton, best, monitor).follow();
  return monitor.status_for(best.quality().error);
}

}  // namespace stiction::fits
