#include "contact/methods/system.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace stiction::methods {
namespace {

// A few roundings of a sum whose terms are of order 1.
constexpr double kAsymmetryOfRounding = 1e-14;

Values diagonal_of(const linear::SparseColumns& w) {
  Values diagonal(w.size());
  for (int j = 0; j < w.size(); ++j) {
    for (int k = w.starts[j]; k < w.starts[j + 1]; ++k) {
      if (w.rows[k] == j) diagonal[j] = w.values[k];
    }
  }
  return diagonal;
}

double largest_of(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

double norm_in_any_units(std::span<const double> values) {
  const double largest = largest_of(values);
  if (largest == 0) return 0;
  double sum = 0;
  for (const double value : values) sum += (value / largest) * (value / largest);
  return largest * std::sqrt(sum);
}

/// The power of two nearest to `value` to the `power`, or 1 for a value of 0.
double binary_power(double value, double power) {
  return value > 0 ? std::exp2(std::round(power * std::log2(value))) : 1;
}

// W p = Wᵀp for an irregular p. A wrong yes would cost only speed, since W is used as it is
// wherever a residual is formed.
bool is_symmetric(const linear::SparseColumns& w) {
  Values probe(w.size());
  for (int i = 0; i < w.size(); ++i) probe[i] = std::fmod(0.6180339887498949 * i, 1.0) + 0.5;
  Values difference(w.size());
  w.add_product(probe, difference);
  for (int j = 0; j < w.size(); ++j) {
    double size = 0;
    for (int k = w.starts[j]; k < w.starts[j + 1]; ++k) {
      difference[j] -= w.values[k] * probe[w.rows[k]];
      size += std::abs(w.values[k]);
    }
    if (std::abs(difference[j]) > kAsymmetryOfRounding * size) return false;
  }
  return true;
}

}  // namespace

bool System::is_lcp() const {
  return mu.empty() && std::all_of(bounds.begin(), bounds.end(), [](const Bounds& own) {
           return own.lower == 0 && std::isinf(own.upper);
         });
}

// Scaled rows go last, so that they see the new impulses of the rows that scale them.
void System::clamp_bounded_rows(std::span<const double> z, std::span<double> x) const {
  std::copy(z.begin() + first_bounded_row(), z.end(), x.begin() + first_bounded_row());
  for (const bool scaled : {false, true}) {
    for (int row = first_bounded_row(); row < rows(); ++row) {
      if ((bounds_of(row).scaled_by >= 0) != scaled) continue;
      const auto [lower, upper] = bounds_of(row).at(x.data());
      x[row] = std::min(std::max(z[row], lower), upper);
    }
  }
}

// With a factor s for each constraint, and c for the whole:
//
//   W' = s W s,   q' = s q / c,   x = c s x',   u = c u' / s
ScaledSystem::ScaledSystem(System given, const Settings& settings)
    : System(std::move(given)), impulse_unit_(rows()), velocity_unit_(rows()), rho_(rows()) {
  const Values diagonal = diagonal_of(w);
  const double largest_entry = largest_of(w.values);
  const double q_norm = std::max(norm_in_any_units(q), settings.least_q_norm);
  const bool scaled = settings.error_measure == ErrorMeasure::scaled;
  Values s(rows());
  for (int i = 0; i < rows(); ++i) {
    const double own = diagonal[first_row_of(constraint_of(i))];
    s[i] = binary_power(own > 0 ? own : largest_entry, -0.5);
    rho_[i] = (scaled && own > 0 ? own : 1) * s[i] * s[i];
    q[i] *= s[i];
  }
  const double c = binary_power(largest_of(q), 1);
  for (int j = 0; j < rows(); ++j) {
    q[j] /= c;
    impulse_unit_[j] = c * s[j];
    velocity_unit_[j] = c / s[j] / (q_norm > 0 ? q_norm : 1);
    for (int k = w.starts[j]; k < w.starts[j + 1]; ++k) {
      w.values[k] = s[w.rows[k]] * w.values[k] * s[j];
    }
  }
  for (int row = first_bounded_row(); row < rows(); ++row) {
    Bounds& own = bounds[row - first_bounded_row()];
    const double factor =
        (own.scaled_by >= 0 ? impulse_unit_[own.scaled_by] : 1) / impulse_unit_[row];
    own.lower *= factor;
    own.upper *= factor;
  }
  diagonal_ = diagonal_of(w);
  symmetric_ = is_symmetric(w);
}

Values ScaledSystem::from_given_units(Values x) const {
  for (int i = 0; i < rows(); ++i) x[i] /= impulse_unit_[i];
  return x;
}

Values ScaledSystem::to_given_units(Values x) const {
  for (int i = 0; i < rows(); ++i) x[i] *= impulse_unit_[i];
  return x;
}

// ρx - Π(ρx - û) is written as û + (v - Π(v)) with v = ρx - û, so that û survives a huge x.
double ScaledSystem::error(std::span<const double> x, std::span<const double> u) const {
  double sum = 0;
  const auto add = [&](int row, double term) { sum += std::pow(velocity_unit_[row] * term, 2); };
  for (int i = 0; i < first_bounded_row(); i += 3) {
    const double friction = mu[i / 3];
    const std::array<double, 3> shifted{u[i] + friction * length(u[i + 1], u[i + 2]), u[i + 1],
                                        u[i + 2]};
    std::array<double, 3> v{};
    for (int k = 0; k < 3; ++k) v[k] = rho_[i] * x[i + k] - shifted[k];
    const std::array<double, 3> nearest = project_on_cone(v, friction);
    for (int k = 0; k < 3; ++k) {
      add(i, nearest[0] == 0 ? rho_[i] * x[i + k] : shifted[k] + (v[k] - nearest[k]));
    }
  }
  for (int i = first_bounded_row(); i < rows(); ++i) {
    const auto [lower, upper] = bounds_of(i).at(x.data());
    add(i, std::min(std::max(u[i], rho_[i] * (x[i] - upper)), rho_[i] * (x[i] - lower)));
  }
  return std::isnan(sum) ? std::numeric_limits<double>::infinity() : std::sqrt(sum);
}

double ScaledSystem::rounding_error(std::span<const double> x) const {
  Values terms(rows());
  for (int j = 0; j < rows(); ++j) {
    terms[j] += std::abs(q[j]);
    for (int k = w.starts[j]; k < w.starts[j + 1]; ++k) {
      terms[w.rows[k]] += std::abs(w.values[k] * x[j]);
    }
  }
  for (int i = 0; i < rows(); ++i) terms[i] *= velocity_unit_[i];
  return std::numeric_limits<double>::epsilon() * norm(terms);
}

}  // namespace stiction::methods
