#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "program/program.hpp"

namespace stiction::programs {

inline double dot(std::span<const double> x, std::span<const double> y) {
  return std::transform_reduce(x.begin(), x.end(), y.begin(), 0.0);
}

inline double norm(std::span<const double> x) { return std::sqrt(dot(x, x)); }

inline double largest_magnitude(std::span<const double> x) {
  double largest = 0;
  for (const double entry : x) largest = std::max(largest, std::abs(entry));
  return largest;
}

/// Of the entries that are not 0. It is 1 if there are none.
inline double median_magnitude(Values x) {
  std::erase(x, 0.0);
  if (x.empty()) return 1;
  for (double& entry : x) entry = std::abs(entry);
  const auto middle = x.begin() + std::ssize(x) / 2;
  std::nth_element(x.begin(), middle, x.end());
  return *middle;
}

/// y += factor x
inline void add_multiple(double factor, std::span<const double> x, std::span<double> y) {
  for (std::size_t i = 0; i < x.size(); ++i) y[i] += factor * x[i];
}

inline Values diagonal_of(const Matrix& matrix) {
  Values diagonal(matrix.rows());
  for (int i = 0; i < matrix.rows(); ++i) {
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      if (matrix.indices[k] == i) diagonal[i] = matrix.values[k];
    }
  }
  return diagonal;
}

}  // namespace stiction::programs
