#include "program/rays.hpp"

#include <algorithm>
#include <cmath>

namespace stiction::programs {
namespace {

// A contradiction must be larger than this many roundings of its terms: 0.1 + 0.2 ≤ 0.3 is none.
constexpr double kRoundingsInAGain = 4;
// A bound this many times a column's natural size would turn the ray's rounding into a loss.
constexpr double kFarFromNatural = 1e6;
// Within this error, a ray is as good as exact if only the rounding of its terms keeps it from
// that.
constexpr double kMostForgivenError = 1e-2;

void normalise_ray(std::span<double> ray) {
  double largest = 0;
  for (const double entry : ray) largest = std::max(largest, std::abs(entry));
  if (largest == 0 || std::isinf(largest)) return;
  const int exponent = std::ilogb(largest);
  for (double& entry : ray) entry = std::ldexp(entry, -exponent);
}

}  // namespace

// With r = −Aᵀy, any x has 0 = yᵀA x + rᵀx. Let e be the part of r that presses on no bound. If x
// meets the constraints, then
//
//   0 ≥ gain + eᵀx,  where gain = yᵀ(row bounds) + (r − e)ᵀ(bounds).
//
// So with a positive gain, some |xⱼ| is at least gain / Σ |eⱼ| sⱼ times its natural size sⱼ. Lest
// one large bound make up the gain, e must also be small beside y times the rows' natural sizes.
double RayCheck::farkas_error(const Program& program, const Values& sizes) {
  Values& y = ray_;
  if (!all_finite(y)) return kInfinity;
  tidy_infeasibility_ray(program, y);
  const Matrix& matrix = program.matrix;
  pressures_.assign(program.columns(), 0);
  terms_.assign(program.columns(), 0);
  long double gain = 0;
  double gain_terms = 0;
  double ray_size = 0;
  for (int i = 0; i < program.rows(); ++i) {
    if (y[i] == 0) continue;
    const double term = y[i] * pressed_bound(y[i], program.row_lower[i], program.row_upper[i]);
    gain += term;
    gain_terms += std::abs(term);
    ray_size += std::abs(y[i]) * sizes[program.columns() + i];
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      pressures_[matrix.indices[k]] -= static_cast<long double>(y[i]) * matrix.values[k];
      terms_[matrix.indices[k]] += std::abs(y[i] * matrix.values[k]);
    }
  }
  double excess = 0;
  double excess_over_rounding = 0;
  for (int j = 0; j < program.columns(); ++j) {
    const auto pressure = static_cast<double>(pressures_[j]);
    const double bound = pressed_bound(pressure, program.lower[j], program.upper[j]);
    if (pressure * bound < 0 && std::abs(bound) > kFarFromNatural * sizes[j]) {
      excess += std::abs(pressure) * sizes[j];
      excess_over_rounding +=
          std::max(0.0, std::abs(pressure) - program.rounding * terms_[j]) * sizes[j];
    } else {
      gain += pressure * bound;
      gain_terms += terms_[j] * std::abs(bound);
    }
  }
  const double sure_gain =
      static_cast<double>(gain) - kRoundingsInAGain * program.rounding * gain_terms;
  if (!(sure_gain > 0 && std::isfinite(ray_size))) return kInfinity;
  if (excess == 0) return 0;
  const double scale = std::min(sure_gain, ray_size);
  return (excess <= kMostForgivenError * scale ? excess_over_rounding : excess) / scale;
}

// The constraints of the dual, on its variables y and x: Aᵀy − P x = c − r, where y and r have the
// signs that the bounds allow. The negative of a ray that proves them infeasible is a direction of
// unboundedness.
void RayCheck::make_dual() {
  const Program& program = *program_;
  const int m = program.rows();
  const Matrix& hessian = program.hessian;
  const int variables = m + (hessian.entries() > 0 ? program.columns() : 0);
  transpose_.assign_transpose(program.matrix);
  dual_.matrix.clear(variables);
  dual_.row_lower = dual_.row_upper = program.cost;
  dual_.lower.assign(variables, -kInfinity);
  dual_.upper.assign(variables, kInfinity);
  dual_.rounding = program.rounding;
  for (int j = 0; j < program.columns(); ++j) {
    for (int k = transpose_.starts[j]; k < transpose_.starts[j + 1]; ++k) {
      dual_.matrix.append(transpose_.indices[k], transpose_.values[k]);
    }
    for (int k = hessian.starts[j]; k < hessian.starts[j + 1]; ++k) {
      dual_.matrix.append(m + hessian.indices[k], -hessian.values[k]);
    }
    dual_.matrix.end_row();
    if (std::isfinite(program.lower[j])) dual_.row_lower[j] = -kInfinity;
    if (std::isfinite(program.upper[j])) dual_.row_upper[j] = kInfinity;
  }
  for (int i = 0; i < m; ++i) {
    if (std::isinf(program.row_upper[i])) dual_.lower[i] = 0;
    if (std::isinf(program.row_lower[i])) dual_.upper[i] = 0;
  }
}

double RayCheck::infeasibility_error(std::span<const double> y) {
  if (program_->has_crossed_bounds()) return 0;
  if (sizes_.empty()) natural_sizes_.find(*program_, sizes_);
  ray_.assign(y.begin(), y.end());
  return farkas_error(*program_, sizes_);
}

double RayCheck::unboundedness_error(std::span<const double> direction) {
  if (program_->has_crossed_bounds()) return kInfinity;
  if (dual_sizes_.empty()) {
    make_dual();
    natural_sizes_.find(dual_, dual_sizes_);
  }
  ray_.assign(direction.begin(), direction.end());
  for (double& entry : ray_) entry = -entry;
  return farkas_error(dual_, dual_sizes_);
}

void tidy_infeasibility_ray(const Program& program, std::span<double> y) {
  for (int i = 0; i < program.rows(); ++i) {
    if (std::isinf(pressed_bound(y[i], program.row_lower[i], program.row_upper[i]))) y[i] = 0;
  }
  normalise_ray(y);
}

void tidy_unboundedness_ray(const Program& program, std::span<double> direction) {
  for (int j = 0; j < program.columns(); ++j) {
    if (std::isfinite(direction[j] < 0 ? program.lower[j] : program.upper[j])) direction[j] = 0;
  }
  normalise_ray(direction);
}

}  // namespace stiction::programs
