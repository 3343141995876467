#include "linear/stable_lu.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace stiction::linear {
namespace {

// Some hundreds of roundings, which a factorisation without growth stays below.
constexpr double kMostBackwardError = 5e-14;

// Rows ascend, so a walk over the columns meets each one's mirror images in its own order.
bool equals_its_transpose(const SparseColumns& matrix) {
  std::vector<int> mirrors = matrix.starts;
  for (int k = 0; k < matrix.starts.back(); ++k) {
    if (matrix.values[k] != matrix.values[mirrors[matrix.rows[k]]++]) return false;
  }
  return true;
}

/// Whether a solve for a known x meets |b − A x| ≤ ε (|A| |x| + |b|) in each row, which is the test
/// of Oettli and Prager (1964).
bool solves_accurately(const SparseColumns& matrix, ScalarFactors& factors) {
  std::vector<double> x(matrix.size());
  for (int j = 0; j < matrix.size(); ++j) {
    double largest = 0;
    for (int k = matrix.starts[j]; k < matrix.starts[j + 1]; ++k) {
      largest = std::max(largest, std::abs(matrix.values[k]));
    }
    x[j] = (2 + std::sin(j)) / std::sqrt(largest);
  }
  std::vector<double> rest(x.size());
  matrix.add_product(x, rest);
  x = rest;
  factors.solve(x);
  std::vector<double> sizes(x.size());
  std::ranges::transform(rest, sizes.begin(), [](double b) { return std::abs(b); });
  for (int j = 0; j < matrix.size(); ++j) {
    for (int k = matrix.starts[j]; k < matrix.starts[j + 1]; ++k) {
      rest[matrix.rows[k]] -= matrix.values[k] * x[j];
      sizes[matrix.rows[k]] += std::abs(matrix.values[k] * x[j]);
    }
  }
  return std::ranges::equal(rest, sizes, [](double left, double size) {
    return std::abs(left) <= kMostBackwardError * size && std::isfinite(size);
  });
}

bool has_positive_pivots(const ScalarFactors& factors, int rows) {
  for (int row = 0; row < rows; ++row) {
    if (!(factors.pivot(row) > 0)) return false;
  }
  return true;
}

}  // namespace

StableLu::Outcome StableLu::factor(const SparseColumns& matrix, const Interruption& interruption) {
  using Kind = ScalarFactors::Kind;
  pivoted_.reset();
  if (!on_diagonal_) {
    is_symmetric_ = equals_its_transpose(matrix);
    ScalarFactors factors(what_, is_symmetric_ ? Kind::symmetric : Kind::lu, 1);
    if (!factors.analyse(matrix, interruption)) return Outcome::interrupted;
    on_diagonal_ = std::move(factors);
  }
  const Outcome outcome = on_diagonal_->factor(matrix, interruption);
  if (outcome == Outcome::interrupted) return outcome;
  if (outcome == Outcome::done) {
    const bool is_definite = is_symmetric_ && has_positive_pivots(*on_diagonal_, matrix.size());
    if (is_definite || solves_accurately(matrix, *on_diagonal_)) return outcome;
  }

  on_diagonal_.reset();
  return pivoted_.emplace().factor(matrix, what_, interruption);
}

void StableLu::solve(std::span<double> x) {
  if (pivoted_) pivoted_->solve(x);
  if (on_diagonal_) on_diagonal_->solve(x);
}

void StableLu::solve_transposed(std::span<double> x) {
  if (pivoted_) pivoted_->solve_transposed(x);
  if (on_diagonal_) on_diagonal_->solve_transposed(x);
}

}  // namespace stiction::linear
