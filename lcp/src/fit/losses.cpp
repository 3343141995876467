#include "fit/losses.hpp"

#include <algorithm>
#include <cmath>

#include "program/algebra.hpp"

namespace stiction::fits {
namespace {

// At a large p, all but a few curvatures underflow. This much keeps the step from running off where
// those few leave it free.
constexpr double kLeastNormCurvature = 1e-8;

}  // namespace

Values Expansion::bend(const Values& changes) const {
  const double along = coupling == 0 ? 0 : coupling * programs::dot(slopes, changes);
  Values result(changes.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = curvatures[i] * changes[i] - along * slopes[i];
  }
  return result;
}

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

// With N = ‖v‖ₚ and u = |v / N|^(p − 2):   slope = 2 u v      curvature = 2 (p − 1) u
// and the coupling is (p − 2) / 2N². Powers are taken of v over its largest entry.
Expansion squared_norm(const Values& values, double p) {
  const double largest = programs::largest_magnitude(values);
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

}  // namespace stiction::fits
