#include "program/optimality.hpp"

#include <algorithm>
#include <cmath>

namespace stiction::programs {
namespace {

// Its range holds the square of any double, and its extra digits keep the rounding of a long sum
// out of the verdict.
using Extended = long double;

// A bound this many times farther from x than x is large bears no multiplier. Otherwise it would
// turn the rounding in a reduced cost into a gap.
constexpr double kFarFromX = 1e6;

struct SumOfSquares {
  Extended sum = 0;

  void add(Extended term) { sum += term * term; }
  [[nodiscard]] Extended norm() const { return std::sqrt(sum); }
};

Extended row_product(const Matrix& matrix, int i, std::span<const double> x) {
  Extended sum = 0;
  for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
    sum += static_cast<Extended>(matrix.values[k]) * x[matrix.indices[k]];
  }
  return sum;
}

// ‖row violation‖ / (1 + ‖finite row bounds‖). A column's violation is relative to its own bound.
double primal_error(const Program& program, std::span<const double> x) {
  SumOfSquares rows;
  SumOfSquares bounds;
  for (int i = 0; i < program.rows(); ++i) {
    const Extended activity = row_product(program.matrix, i, x);
    if (activity < program.row_lower[i]) rows.add(program.row_lower[i] - activity);
    if (activity > program.row_upper[i]) rows.add(activity - program.row_upper[i]);
    bounds.add(bound_size(program.row_lower[i], program.row_upper[i]));
  }
  SumOfSquares columns;
  for (int j = 0; j < program.columns(); ++j) {
    const double lower = program.lower[j];
    const double upper = program.upper[j];
    if (x[j] < lower) columns.add((lower - x[j]) / (1 + std::abs(lower)));
    if (x[j] > upper) columns.add((x[j] - upper) / (1 + std::abs(upper)));
  }
  return static_cast<double>(std::max(rows.norm() / (1 + bounds.norm()), columns.norm()));
}

}  // namespace

// With g = P x + c − Aᵀy, the reduced costs r are the part of g that presses on a bound, and the
// rest is the dual residual. So is a y of the wrong sign.
//
//   primal = cᵀx + ½ xᵀP x + offset      dual = yᵀ(row bounds) + rᵀ(bounds) − ½ xᵀP x + offset
Optimality OptimalityCheck::measure(const Program& program, std::span<const double> x,
                                    std::span<const double> y, std::span<double> reduced_costs) {
  if (!all_finite(x) || !all_finite(y)) {
    return {kInfinity, kInfinity, kInfinity, kInfinity, kInfinity};
  }
  const Matrix& matrix = program.matrix;
  Extended primal = program.offset;
  Extended dual = program.offset;
  SumOfSquares residual;
  gradient_.assign(program.cost.begin(), program.cost.end());
  for (int i = 0; i < program.rows(); ++i) {
    const Extended multiplier = y[i];
    const double bound = pressed_bound(y[i], program.row_lower[i], program.row_upper[i]);
    if (std::isinf(bound)) residual.add(multiplier);
    if (std::isinf(bound) || multiplier == 0) continue;
    dual += multiplier * bound;
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      gradient_[matrix.indices[k]] -= multiplier * matrix.values[k];
    }
  }
  SumOfSquares cost;
  for (int j = 0; j < program.columns(); ++j) {
    const Extended curvature = row_product(program.hessian, j, x);
    const Extended g = gradient_[j] + curvature;
    primal += (program.cost[j] + curvature / 2) * x[j];
    dual -= curvature / 2 * x[j];
    cost.add(program.cost[j]);
    const double bound = pressed_bound(static_cast<double>(g), program.lower[j], program.upper[j]);
    const bool borne = std::abs(bound - x[j]) / kFarFromX <= 1 + std::abs(x[j]);
    if (borne) {
      dual += g * bound;
    } else {
      residual.add(g);
    }
    if (!reduced_costs.empty()) reduced_costs[j] = borne ? static_cast<double>(g) : 0;
  }
  Optimality result{
      .primal = primal_error(program, x),
      .dual = static_cast<double>(residual.norm() / (1 + cost.norm())),
      .gap = static_cast<double>(std::abs(primal - dual) / (1 + std::abs(primal) + std::abs(dual))),
      .objective = static_cast<double>(primal)};
  const bool measured = !std::isnan(result.primal + result.dual + result.gap);
  result.error = measured ? std::max({result.primal, result.dual, result.gap}) : kInfinity;
  return result;
}

}  // namespace stiction::programs
