#include "fit/samples.hpp"

#include <cmath>

#include "program/algebra.hpp"

namespace stiction::fits {

Values Samples::values_at(const Values& x) const {
  Values values(rows());
  for (std::size_t i = 0; i < rows(); ++i) {
    values[i] = factors[i] * (programs::dot(row(i), x) - offsets[i]);
  }
  return values;
}

Values Samples::changes_by(const Values& step) const {
  Values changes(rows());
  for (std::size_t i = 0; i < rows(); ++i) changes[i] = factors[i] * programs::dot(row(i), step);
  return changes;
}

double Samples::penalty(const Values& x) const {
  double sum = 0;
  for (std::size_t j = 0; j < columns(); ++j) sum += ridges[j] * x[j] * x[j];
  return sum;
}

Samples::Gradient Samples::gradient(const Values& slopes, const Values& x) const {
  Gradient gradient{Values(columns()), Values(columns())};
  const auto add = [&](std::size_t j, double term) {
    gradient.sums[j] += term;
    gradient.sizes[j] += std::abs(term);
  };
  for (std::size_t i = 0; i < rows(); ++i) {
    const double slope = factors[i] * slopes[i];
    const std::span<const double> entries = row(i);
    for (std::size_t j = 0; j < entries.size(); ++j) add(j, slope * entries[j]);
  }
  for (std::size_t j = 0; j < columns(); ++j) add(j, 2 * ridges[j] * x[j]);
  return gradient;
}

}  // namespace stiction::fits
