#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

namespace stiction::programs {

using Values = std::vector<double>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline double dot(std::span<const double> x, std::span<const double> y) {
  return std::transform_reduce(x.begin(), x.end(), y.begin(), 0.0);
}

inline double norm(std::span<const double> x) { return std::sqrt(dot(x, x)); }

inline bool all_finite(std::span<const double> x) {
  return std::ranges::all_of(x, [](double entry) { return std::isfinite(entry); });
}

inline double largest_magnitude(std::span<const double> x) {
  double largest = 0;
  for (const double entry : x) largest = std::max(largest, std::abs(entry));
  return largest;
}

/// The median among the entries that are not 0, or 1 if there are none.
inline double median_magnitude(Values x) {
  std::erase(x, 0.0);
  if (x.empty()) return 1;
  for (double& entry : x) entry = std::abs(entry);
  const auto middle = x.begin() + std::ssize(x) / 2;
  std::nth_element(x.begin(), middle, x.end());
  return *middle;
}

/// Reorders the values, and returns the lower of their medians, or 0 if there are none.
inline double lower_median(std::span<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// y += factor x
inline void add_multiple(double factor, std::span<const double> x, std::span<double> y) {
  for (std::size_t i = 0; i < x.size(); ++i) y[i] += factor * x[i];
}

}  // namespace stiction::programs
