#include "program/program.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace stiction::programs {

void Matrix::add_product(std::span<const double> x, std::span<double> y, double factor) const {
  for (int i = 0; i < rows(); ++i) {
    double sum = 0;
    for (int k = starts[i]; k < starts[i + 1]; ++k) sum += values[k] * x[indices[k]];
    y[i] += factor * sum;
  }
}

void Matrix::add_transposed_product(std::span<const double> y, std::span<double> x,
                                    double factor) const {
  for (int i = 0; i < rows(); ++i) {
    const double weight = factor * y[i];
    for (int k = starts[i]; k < starts[i + 1]; ++k) x[indices[k]] += values[k] * weight;
  }
}

void Matrix::assign_transpose(const Matrix& other) {
  columns = other.rows();
  starts.assign(other.columns + 1, 0);
  indices.resize(other.entries());
  values.resize(other.entries());
  for (const int j : other.indices) ++starts[j];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  // Each row fills from its end, which leaves its start where it belongs.
  for (int i = other.rows() - 1; i >= 0; --i) {
    for (int k = other.starts[i]; k < other.starts[i + 1]; ++k) {
      const int place = --starts[other.indices[k]];
      indices[place] = i;
      values[place] = other.values[k];
    }
  }
}

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

}  // namespace stiction::programs
