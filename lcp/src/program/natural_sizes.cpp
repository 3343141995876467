#include "program/natural_sizes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

// Curtis and Reid's scaling: the logarithms γ of the columns' sizes and ρ of the rows' minimise
//
//   Σ (log|aᵢⱼ| + γⱼ − ρᵢ)².
//
// The normal equations are those of a graph with a vertex for each column and then each row, and an
// edge for each entry. They leave one constant open in each of its components, which the bounds
// set.
namespace stiction::programs {
namespace {

constexpr int kMostConjugateSteps = 200;
// A size is wanted to within a few per cent.
constexpr double kSettledLogarithm = 1e-4;
constexpr double kLargestLogarithm = 300;

}  // namespace

void NaturalSizes::find(const Program& program, Values& sizes) {
  balance(program.matrix, sizes);
  find_components(program.matrix);
  tie_to_bounds(program, sizes);
  for (double& size : sizes) {
    size = std::exp(std::clamp(size, -kLargestLogarithm, kLargestLogarithm));
  }
}

// Conjugate gradients, with the degrees as the preconditioner.
void NaturalSizes::balance(const Matrix& matrix, Values& logarithms) {
  set_up(matrix);
  const std::size_t count = degree_.size();
  logarithms.assign(count, 0);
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
    multiply_direction(matrix);
    const double length =
        energy / std::inner_product(direction_.begin(), direction_.end(), product_.begin(), 0.0);
    for (std::size_t i = 0; i < count; ++i) {
      logarithms[i] += length * direction_[i];
      residual_[i] -= length * product_[i];
    }
    last_energy = energy;
  }
}

void NaturalSizes::set_up(const Matrix& matrix) {
  const int n = matrix.columns;
  degree_.assign(n + matrix.rows(), 0);
  residual_.assign(degree_.size(), 0);
  for (int i = 0; i < matrix.rows(); ++i) {
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      const double logarithm = std::log(std::abs(matrix.values[k]));
      residual_[n + i] += logarithm;
      residual_[matrix.indices[k]] -= logarithm;
      ++degree_[n + i];
      ++degree_[matrix.indices[k]];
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

void NaturalSizes::find_components(const Matrix& matrix) {
  parents_.resize(degree_.size());
  std::iota(parents_.begin(), parents_.end(), 0);
  for (int i = 0; i < matrix.rows(); ++i) {
    const int row = matrix.columns + i;
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      parents_[component_of(matrix.indices[k])] = row;
    }
  }
}

int NaturalSizes::component_of(int vertex) {
  while (parents_[vertex] != vertex) vertex = parents_[vertex] = parents_[parents_[vertex]];
  return vertex;
}

// A bound that keeps its value away from 0 tells a size, and the median of those decides. Other
// bounds may be a modeller's stand-in for infinity, so they count only where there are no such,
// and by their lower quartile.
void NaturalSizes::tie_to_bounds(const Program& program, Values& logarithms) {
  const int n = program.columns();
  votes_.clear();
  for (int vertex = 0; vertex < std::ssize(logarithms); ++vertex) {
    const double lower = vertex < n ? program.lower[vertex] : program.row_lower[vertex - n];
    const double upper = vertex < n ? program.upper[vertex] : program.row_upper[vertex - n];
    const double forced = std::max({lower, -upper, 0.0});
    const double limit = std::min(lower < 0 ? -lower : kInfinity, upper > 0 ? upper : kInfinity);
    const double size = forced > 0 ? forced : limit;
    if (std::isinf(size)) continue;
    votes_.push_back({component_of(vertex), forced == 0, std::log(size) - logarithms[vertex]});
  }
  std::sort(votes_.begin(), votes_.end());
  Values& shifts = product_;
  std::ranges::fill(shifts, 0);
  for (auto first = votes_.begin(); first != votes_.end();) {
    const auto end = std::find_if(first, votes_.end(), [&](const Vote& vote) {
      return vote.component != first->component || vote.is_mere_limit != first->is_mere_limit;
    });
    if (first == votes_.begin() || first[-1].component != first->component) {
      shifts[first->component] = first[(end - first) / (first->is_mere_limit ? 4 : 2)].shift;
    }
    first = end;
  }
  for (int vertex = 0; vertex < std::ssize(logarithms); ++vertex) {
    logarithms[vertex] += shifts[component_of(vertex)];
  }
}

}  // namespace stiction::programs
