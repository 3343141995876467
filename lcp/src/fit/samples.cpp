#include "fit/samples.hpp"

#include <cmath>

#include "program/algebra.hpp"

namespace stiction::fits {
namespace {

/// Calls `visit(i)` for each sample. Returns false if it broke off.
template <class Visit>
bool for_each_sample(const Samples& samples, Visit visit) {
  kernels::cpu::Poller poller(samples.overtime);
  for (std::size_t i = 0; i < samples.rows(); ++i) {
    if (poller.stops_after(std::ssize(samples.ridges))) return false;
    visit(i);
  }
  return true;
}

template <class Value>
Values map_samples(const Samples& samples, Value value) {
  Values values(samples.rows(), NAN);
  for_each_sample(samples, [&](std::size_t i) { values[i] = value(i); });
  return values;
}

}  // namespace

Values Samples::values_at(const Values& x) const {
  return map_samples(
      *this, [&](std::size_t i) { return factors[i] * (programs::dot(row(i), x) - offsets[i]); });
}

Values Samples::changes_by(const Values& step) const {
  return map_samples(*this,
                     [&](std::size_t i) { return factors[i] * programs::dot(row(i), step); });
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
  const bool is_whole = for_each_sample(*this, [&](std::size_t i) {
    const double slope = factors[i] * slopes[i];
    const std::span<const double> entries = row(i);
    for (std::size_t j = 0; j < entries.size(); ++j) add(j, slope * entries[j]);
  });
  if (!is_whole) return {Values(columns(), NAN), Values(columns(), NAN)};
  for (std::size_t j = 0; j < columns(); ++j) add(j, 2 * ridges[j] * x[j]);
  return gradient;
}

}  // namespace stiction::fits
