#include <algorithm>
#include <cmath>

#include "fit/fits.hpp"
#include "fit/separation.hpp"
#include "program/algebra.hpp"

namespace stiction::fits {
namespace {

constexpr std::string_view kSeparableAdvice =
    "the classes are separable, so the coefficients grow without bound; regularise the fit with a "
    "ridge above 0";
constexpr std::string_view kOneClassAdvice =
    "all labels are the same, so the intercept grows without bound; add samples of the other "
    "class, or regularise the fit with a ridge above 0 and no intercept";

constexpr int kMostLogisticSteps = 200;
constexpr double kLongestLogisticStep = 64;
// Near an optimum the steps shrink quadratically, so one this small leaves its square as the error.
constexpr double kLargestLastMovement = 1e-3;
constexpr double kMovementOfRounding = 1e-12;
// Steps that still move the margins, for so little gain, hint that there is no optimum.
constexpr double kSuspectGain = 1e-11;

// The loss Σ w log(1 + exp(−v)).
// With e = exp(−|v|), which cannot overflow:   loss = max(−v, 0) + log(1 + e)
Expansion logistic_loss(const Values& margins, const Values& weights) {
  Expansion near{.slopes = margins, .curvatures = margins};
  for (std::size_t i = 0; i < margins.size(); ++i) {
    const double e = std::exp(-std::abs(margins[i]));
    near.loss += weights[i] * (std::max(-margins[i], 0.0) + std::log1p(e));
    near.slopes[i] = -weights[i] * (margins[i] > 0 ? e : 1) / (1 + e);
    near.curvatures[i] = weights[i] * e / ((1 + e) * (1 + e));
  }
  return near;
}

/// The largest change of a margin, relative where that is large.
double movement_of(const Values& changes, const Values& margins) {
  double largest = 0;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    largest = std::max(largest, std::abs(changes[i]) / (1 + std::abs(margins[i])));
  }
  return largest;
}

/// Whether all labels agree, and a last coefficient that no ridge holds can follow them.
bool intercept_diverges(const Samples& samples) {
  if (samples.rows() == 0 || samples.columns() == 0 || samples.ridges.back() > 0) return false;
  for (std::size_t i = 0; i < samples.rows(); ++i) {
    if (samples.factors[i] != samples.factors[0] || samples.row(i).back() != 1) return false;
  }
  return true;
}

}  // namespace

// On separable data the gradient falls to 0 as well, so a small error is not enough: the steps must
// shrink too. Until an optimum is known to exist, no step is lengthened, lest the separated
// samples' weights vanish unnoticed.
Outcome fit_logistic(const Samples& samples, Newton& newton, BestFit& best, Monitor& monitor) {
  const auto check = [&](const Values& x) { return check_logistic_fit(samples, x); };
  const Loss loss = [&](const Values& margins) { return logistic_loss(margins, samples.weights); };
  best.offer(newton.x(), check);
  if (intercept_diverges(samples)) return {Status::diverged, kOneClassAdvice};
  bool has_optimum = programs::largest_magnitude(samples.ridges) > 0 || best.quality().error == 0;
  const Separation separation(samples, monitor.deadline());

  for (int count = 0; count < kMostLogisticSteps && monitor.allows_work(); ++count) {
    const std::optional<Newton::Step> step =
        newton.step(loss, has_optimum ? kLongestLogisticStep : 1);
    if (!step) break;
    best.offer(newton.x(), check);
    monitor.count_iteration(best.quality().error);
    const double movement = movement_of(step->changes, newton.values());
    has_optimum = has_optimum || movement <= kLargestLastMovement;
    if (!has_optimum) {
      const bool suspect = step->decrement <= kSuspectGain * step->objective;
      if (separation.is_shown_by(newton.x()) || separation.is_shown_by(step->direction) ||
          (suspect && separation.exists(monitor, best.quality().error))) {
        best.impose(newton.x(), check);
        return {Status::diverged, kSeparableAdvice};
      }
      has_optimum = suspect && !monitor.limit();
    }
    const double enough = std::min(kLargestLastMovement, std::sqrt(monitor.tolerance()));
    if (movement <= (best.passes() ? enough : kMovementOfRounding) || step->length == 0) break;
  }
  return {monitor.status_for(has_optimum ? best.quality().error : programs::kInfinity)};
}

}  // namespace stiction::fits
