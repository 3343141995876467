// From its first units, a program is equilibrated by the method of Ruiz (2001).

#include "qp/scaled_program.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "program/algebra.hpp"
#include "program/least_sizes.hpp"
#include "program/natural_sizes.hpp"

namespace stiction::programs {
namespace {

constexpr int kRuizPasses = 6;
constexpr double kCancellation = 1e-15;

/// Returns 1 for a size that says nothing.
double nearest_power_of_two(double size) {
  return std::isnormal(size) ? std::exp2(std::round(std::log2(size))) : 1;
}

/// A sum of the program's numbers, which is 0 where they cancel to within their rounding.
struct Terms {
  double sum = 0;
  double size = 0;

  [[nodiscard]] double taken_from(double value) const {
    return std::abs(value - sum) <= kCancellation * size ? 0 : value - sum;
  }
};

}  // namespace

ScaledProgram::ScaledProgram(const Program& given, Units start, const Deadline& deadline)
    : given_(&given) {
  copy_what_varies(deadline);
  if (deadline.has_passed()) return;
  if (start != Units::given) {
    const Values sizes =
        start == Units::natural ? natural_sizes(*this, deadline) : least_sizes(*this, deadline);
    if (deadline.has_passed()) return;
    const auto first_row = sizes.begin() + columns();
    rescale({sizes.begin(), first_row}, {first_row, sizes.end()});
  }
  if (!deadline.has_passed()) rescale_objective(start);
  for (int pass = 0; pass < kRuizPasses && !deadline.has_passed(); ++pass) equilibrate();
  if (!deadline.has_passed()) rescale_objective(start);
}

void ScaledProgram::copy_what_varies(const Deadline& deadline) {
  const Program& given = *given_;
  Values fixed(given.columns());
  std::vector<int> place(given.columns(), -1);
  for (int j = 0; j < given.columns(); ++j) {
    if (given.lower[j] == given.upper[j]) {
      fixed[j] = given.lower[j];
    } else {
      place[j] = static_cast<int>(given_columns_.size());
      given_columns_.push_back(j);
    }
  }
  // Returns what the fixed columns add to the row.
  const auto copy_row = [&](const Matrix& from, int i, Matrix& to) {
    Terms constant;
    for (int k = from.starts[i]; k < from.starts[i + 1]; ++k) {
      const int j = from.indices[k];
      constant.sum += from.values[k] * fixed[j];
      constant.size += std::abs(from.values[k] * fixed[j]);
      if (place[j] >= 0) to.append(place[j], from.values[k]);
    }
    to.end_row();
    return constant;
  };
  hessian.columns = matrix.columns = static_cast<int>(given_columns_.size());
  hessian.reserve(given.hessian.entries());
  matrix.reserve(given.matrix.entries());
  kernels::cpu::reserve_huge_pages(given_columns_.size(), cost, lower, upper);
  kernels::cpu::Poller poller(deadline);
  for (const int j : given_columns_) {
    if (poller.stops_after(1 + given.hessian.length_of(j))) return;
    cost.push_back(-copy_row(given.hessian, j, hessian).taken_from(-given.cost[j]));
    lower.push_back(given.lower[j]);
    upper.push_back(given.upper[j]);
  }
  for (int i = 0; i < given.rows(); ++i) {
    if (poller.stops_after(given.matrix.length_of(i))) return;
    if (std::isinf(given.row_lower[i]) && std::isinf(given.row_upper[i])) continue;
    const Terms constant = copy_row(given.matrix, i, matrix);
    const double least = constant.taken_from(given.row_lower[i]);
    const double most = constant.taken_from(given.row_upper[i]);
    if (matrix.starts[matrix.rows() - 1] == matrix.entries() && least <= 0 && most >= 0) {
      matrix.starts.pop_back();
      continue;
    }
    given_rows_.push_back(i);
    row_lower.push_back(least);
    row_upper.push_back(most);
  }
  Values mean_gradient = given.cost;
  given.hessian.add_product(fixed, mean_gradient, 0.5);
  offset = given.offset + dot(mean_gradient, fixed);
  column_units_.assign(columns(), 1);
  row_units_.assign(rows(), 1);
}

// Each unit grows by about its factor.
void ScaledProgram::rescale(Values column_factors, Values row_factors) {
  std::ranges::transform(column_factors, column_factors.begin(), nearest_power_of_two);
  std::ranges::transform(row_factors, row_factors.begin(), nearest_power_of_two);
  for (int j = 0; j < columns(); ++j) {
    const double factor = column_factors[j];
    column_units_[j] *= factor;
    cost[j] *= factor;
    lower[j] /= factor;
    upper[j] /= factor;
    for (int k = hessian.starts[j]; k < hessian.starts[j + 1]; ++k) {
      hessian.values[k] *= factor * column_factors[hessian.indices[k]];
    }
  }
  for (int i = 0; i < rows(); ++i) {
    const double factor = row_factors[i];
    row_units_[i] *= factor;
    row_lower[i] /= factor;
    row_upper[i] /= factor;
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      matrix.values[k] *= column_factors[matrix.indices[k]] / factor;
    }
  }
}

void ScaledProgram::rescale_objective(Units start) {
  Values slopes = hessian.diagonal();
  for (int j = 0; j < columns(); ++j) slopes[j] += std::abs(cost[j]);
  std::erase(slopes, 0.0);
  if (slopes.empty()) return;
  const double factor = nearest_power_of_two(
      start == Units::least ? std::ranges::min(slopes) : median_magnitude(std::move(slopes)));
  objective_unit_ *= factor;
  offset /= factor;
  for (double& entry : cost) entry /= factor;
  for (double& entry : hessian.values) entry /= factor;
}

// One pass of Ruiz's method: each row and column is divided by the root of its largest entry.
void ScaledProgram::equilibrate() {
  Values column_factors = hessian.diagonal();
  Values row_factors(rows());
  for (int i = 0; i < rows(); ++i) {
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      const double size = std::abs(matrix.values[k]);
      row_factors[i] = std::max(row_factors[i], size);
      column_factors[matrix.indices[k]] = std::max(column_factors[matrix.indices[k]], size);
    }
  }
  for (double& factor : row_factors) factor = std::sqrt(factor);
  for (double& factor : column_factors) factor = 1 / std::sqrt(factor);
  rescale(std::move(column_factors), std::move(row_factors));
}

Values ScaledProgram::given_x(std::span<const double> x) const {
  Values given = given_direction(x);
  for (int j = 0; j < given_->columns(); ++j) {
    given[j] = std::clamp(given[j], given_->lower[j], given_->upper[j]);
  }
  return given;
}

Values ScaledProgram::given_direction(std::span<const double> direction) const {
  Values given(given_->columns());
  for (int j = 0; j < columns(); ++j) given[given_columns_[j]] = direction[j] * column_units_[j];
  return given;
}

Values ScaledProgram::given_duals(std::span<const double> y) const {
  Values given(given_->rows());
  for (int i = 0; i < rows(); ++i) given[given_rows_[i]] = y[i] * objective_unit_ / row_units_[i];
  return given;
}

}  // namespace stiction::programs
