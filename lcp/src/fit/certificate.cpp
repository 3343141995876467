#include "fit/certificate.hpp"

#include <algorithm>
#include <cmath>

#include "program/algebra.hpp"

namespace stiction::fits {
namespace {

using programs::kInfinity;

double p_norm(const Values& values, double p) {
  const double largest = programs::largest_magnitude(values);
  if (largest == 0 || std::isinf(p)) return largest;
  long double sum = 0;
  for (const double value : values) {
    const double ratio = std::abs(value) / largest;
    sum += p == 1 ? ratio : std::pow(ratio, p);
  }
  return largest * std::pow(static_cast<double>(sum), 1 / p);
}

/// The largest entry of the gradient, each over the size that it would have if every sample had
/// the slope `typical` and nothing cancelled.
double imbalance(const Samples& samples, const Values& x, const Values& slopes,
                 const Values& typical) {
  const Values sums = samples.gradient(slopes, x).sums;
  const Values sizes = samples.gradient(typical, x).sizes;
  if (!programs::all_finite(sums) || !programs::all_finite(sizes)) return kInfinity;
  double largest = 0;
  for (std::size_t j = 0; j < sums.size(); ++j) {
    if (sums[j] != 0) largest = std::max(largest, std::abs(sums[j]) / sizes[j]);
  }
  return largest;
}

}  // namespace

// The loss is F(v) = ‖v‖ₚᵏ with k = min(p, 2), and with 1/p + 1/q = 1 its conjugate is
//
//   F*(y) = (k − 1) (‖y‖_q / k)^(k / (k − 1)).
//
// If the slopes y make the gradient vanish, then for any α the objective is within
//
//   gap = F(v) + F*(α y) − α yᵀv + (1 − α)² penalty
//
// of its least value. Near p = 1, F* is a wall, so besides 1 we try the α that gives y the norm of
// F's true gradient. The gap is measured in the units of b, against the objective of x = 0.
FitQuality check_norm_fit(const Samples& samples, double p, const Values& x, const Values& slopes) {
  const Values values = samples.values_at(x);
  if (!programs::all_finite(values) || !programs::all_finite(slopes)) return {};
  const double k = std::min(p, 2.0);
  const double norm = p_norm(values, p);
  const double loss = std::pow(norm, k);
  const double penalty = samples.penalty(x);
  const double objective = loss + penalty;
  if (!std::isfinite(objective)) return {};
  if (norm == 0 && penalty == 0) return {0, 0};

  const double dual_norm = p_norm(slopes, 1 / (1 - 1 / p));
  const double work = programs::dot(slopes, values);
  const double conjugate = k > 1            ? (k - 1) * std::pow(dual_norm / k, k / (k - 1))
                           : dual_norm <= 1 ? 0
                                            : kInfinity;
  const double alpha = k * std::pow(norm, k - 1) / dual_norm;
  const double gap = std::fmin(loss + conjugate - work,
                               k * loss - alpha * work + (1 - alpha) * (1 - alpha) * penalty);

  const double size = p_norm(samples.values_at(Values(x.size())), p);
  const double root = penalty == 0 ? norm : std::pow(objective, 1 / k);
  const double share = std::isnormal(objective) ? std::clamp(gap / objective, 0.0, 1.0) : 1;
  const double excess = root * (1 - std::pow(1 - share, 1 / k)) / size;
  const Values typical(slopes.size(), programs::largest_magnitude(slopes));
  // No objective is below 0, which is all that an exact fit needs.
  return {std::min(root / size, std::max(excess, imbalance(samples, x, slopes, typical))),
          objective};
}

FitQuality check_logistic_fit(const Samples& samples, const Values& x) {
  const Values margins = samples.values_at(x);
  if (!programs::all_finite(margins)) return {};
  Values slopes(margins.size());
  long double objective = samples.penalty(x);
  for (std::size_t i = 0; i < margins.size(); ++i) {
    const double margin = margins[i];
    slopes[i] = -samples.weights[i] / (1 + std::exp(margin));
    objective += samples.weights[i] * (margin > 0 ? std::log1p(std::exp(-margin))
                                                  : std::log1p(std::exp(margin)) - margin);
  }
  return {imbalance(samples, x, slopes, samples.weights), static_cast<double>(objective)};
}

}  // namespace stiction::fits
