#include "program/natural_sizes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

// Curtis and Reid's scaling, tied to the bounds. The logarithms γ of the columns' sizes and ρ of
// the rows' minimise
//
//   Σ (log|aᵢⱼ| + γⱼ − ρᵢ)² + Σ (log|row boundᵢ| − ρᵢ)² + Σ (log|boundⱼ| − γⱼ)²
//
// over the entries and bounds that are neither 0 nor infinite. The normal equations are those of
// a graph with a vertex for each column and then each row, and an edge for each entry.
namespace stiction::programs {
namespace {

constexpr int kMostConjugateSteps = 200;
// A size is wanted to within a few per cent.
constexpr double kSettledLogarithm = 1e-4;
constexpr double kLargestLogarithm = 300;

}  // namespace

// Conjugate gradients, with the degrees as the preconditioner.
void NaturalSizes::find(const Program& program, Values& sizes) {
  set_up(program);
  const std::size_t count = degree_.size();
  sizes.assign(count, 0);
  direction_.assign(count, 0);
  product_.resize(count);
  double last_energy = kInfinity;
  for (int step = 0; step < kMostConjugateSteps; ++step) {
    double energy = 0;
    double largest = 0;
    for (std::size_t i = 0; i < count; ++i) {
      energy += residual_[i] * residual_[i] / degree_[i];
      largest = std::max(largest, std::abs(residual_[i]) / degree_[i]);
    }
    if (largest <= kSettledLogarithm) break;
    for (std::size_t i = 0; i < count; ++i) {
      direction_[i] = residual_[i] / degree_[i] + energy / last_energy * direction_[i];
    }
    multiply_direction(program.matrix);
    const double length =
        energy / std::inner_product(direction_.begin(), direction_.end(), product_.begin(), 0.0);
    for (std::size_t i = 0; i < count; ++i) {
      sizes[i] += length * direction_[i];
      residual_[i] -= length * product_[i];
    }
    last_energy = energy;
  }
  for (double& size : sizes)
    size = std::exp(std::clamp(size, -kLargestLogarithm, kLargestLogarithm));
}

void NaturalSizes::set_up(const Program& program) {
  const Matrix& matrix = program.matrix;
  const int n = program.columns();
  degree_.assign(n + program.rows(), 0);
  residual_.assign(degree_.size(), 0);
  const auto add_term = [&](int vertex, double logarithm) {
    degree_[vertex] += 1;
    residual_[vertex] += logarithm;
  };
  const auto tie = [&](int vertex, double size) {
    if (size > 0) add_term(vertex, std::log(size));
  };
  for (int j = 0; j < n; ++j) tie(j, bound_size(program.lower[j], program.upper[j]));
  for (int i = 0; i < program.rows(); ++i) {
    tie(n + i, bound_size(program.row_lower[i], program.row_upper[i]));
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      const double logarithm = std::log(std::abs(matrix.values[k]));
      add_term(n + i, logarithm);
      add_term(matrix.indices[k], -logarithm);
    }
  }
  for (double& count : degree_) count = std::max(count, 1.0);
}

void NaturalSizes::multiply_direction(const Matrix& matrix) {
  for (std::size_t i = 0; i < degree_.size(); ++i) product_[i] = degree_[i] * direction_[i];
  const int n = matrix.columns;
  for (int i = 0; i < matrix.rows(); ++i) {
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      product_[n + i] -= direction_[matrix.indices[k]];
      product_[matrix.indices[k]] -= direction_[n + i];
    }
  }
}

}  // namespace stiction::programs
