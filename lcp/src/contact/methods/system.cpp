#include "contact/methods/system.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "exec/summation.hpp"
#include "math/residual.hpp"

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
  kernels::math::EuclideanNorm sum;
  for (const double value : values) sum.add(value);
  return sum.value();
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

Values System::impulse_scales() const {
  const Values diagonal = diagonal_of(w);
  Values rho(constraints());
  for (int i = 0; i < constraints(); ++i) {
    rho[i] = kernels::math::impulse_scale(diagonal[first_row_of(i)], ErrorMeasure::scaled);
  }
  return rho;
}

double System::residual(int constraint, std::span<const double> x, std::span<const double> u,
                        double rho) const {
  namespace math = kernels::math;
  const int i = first_row_of(constraint);
  if (constraint >= contacts()) {
    return std::abs(math::bounded_residual(x[i], u[i], bounds_of(i).at(x.data()), rho));
  }
  return math::length(math::coulomb_residual({x[i], x[i + 1], x[i + 2]}, {u[i], u[i + 1], u[i + 2]},
                                             mu[constraint], rho));
}

double System::need(int constraint, double rho) const {
  namespace math = kernels::math;
  const int i = first_row_of(constraint);
  if (constraint < contacts()) {
    return math::coulomb_need({q[i], q[i + 1], q[i + 2]}, mu[constraint]);
  }
  return std::abs(math::bounded_residual(0, q[i], bounds_of(i).scaled(0), rho));
}

// With a factor s for each constraint, and c for the whole:
//
//   W' = s W s,   q' = s q / c,   x = c s x',   u = c u' / s
ScaledSystem::ScaledSystem(System given, const Settings& settings)
    : System(std::move(given)),
      impulse_unit_(rows()),
      velocity_unit_(constraints()),
      rho_(impulse_scales()),
      measure_(settings.error_measure) {
  const Values diagonal = diagonal_of(w);
  const double largest_entry = largest_of(w.values);
  const bool scaled = measure_ == ErrorMeasure::scaled;
  Values s(rows());
  double largest_need = 0;
  double largest_scaled_need = 0;
  for (int i = 0; i < constraints(); ++i) {
    const double own = diagonal[first_row_of(i)];
    const double factor = binary_power(own > 0 ? own : largest_entry, -0.5);
    std::fill_n(s.begin() + first_row_of(i), width_of(i), factor);
    largest_need = std::max(largest_need, need(i, rho_[i]));
    largest_scaled_need = std::max(largest_scaled_need, factor * need(i, rho_[i]));
    rho_[i] = (scaled ? rho_[i] : 1) * factor * factor;
  }
  const double c = binary_power(largest_scaled_need, 1);
  const double divisor =
      std::max(scaled ? largest_need : norm_in_any_units(q), settings.least_q_norm);
  for (int i = 0; i < constraints(); ++i) {
    const double factor = s[first_row_of(i)];
    const double size = norm_in_any_units(std::span(q).subspan(first_row_of(i), width_of(i)));
    velocity_unit_[i] = c / factor / (divisor > 0 ? divisor : 1);
    rounding[i] = std::max(rounding[i], kernels::math::kRoundingOfCheck * size) * factor / c;
  }
  for (int j = 0; j < rows(); ++j) {
    q[j] = q[j] * s[j] / c;
    impulse_unit_[j] = c * s[j];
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

double ScaledSystem::error(std::span<const double> x, std::span<const double> u) const {
  double squares = 0;
  double excess = 0;
  for (int i = 0; i < constraints(); ++i) {
    const double own = residual(i, x, u, rho_[i]);
    squares += std::pow(velocity_unit_[i] * own, 2);
    excess = std::max(excess, velocity_unit_[i] * (own - rounding[i]));
  }
  if (std::isnan(squares)) return std::numeric_limits<double>::infinity();
  return measure_ == ErrorMeasure::scaled ? excess : std::sqrt(squares);
}

// The scaled error already allows for the rounding of q.
double ScaledSystem::rounding_error(std::span<const double> x) const {
  const bool scaled = measure_ == ErrorMeasure::scaled;
  Values terms(rows());
  for (int j = 0; j < rows(); ++j) {
    if (!scaled) terms[j] += std::abs(q[j]);
    for (int k = w.starts[j]; k < w.starts[j + 1]; ++k) {
      terms[w.rows[k]] += std::abs(w.values[k] * x[j]);
    }
  }
  for (int i = 0; i < rows(); ++i) terms[i] *= velocity_unit_[constraint_of(i)];
  return std::numeric_limits<double>::epsilon() * (scaled ? largest_of(terms) : norm(terms));
}

}  // namespace stiction::methods
