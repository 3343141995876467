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

// ‖row violation‖ / (1 + ‖finite row bounds‖). A column's violation is relative to its own bound.
double primal_error(const GivenProgram& program, std::span<const double> x) {
  SumOfSquares rows;
  SumOfSquares bounds;
  program.matrix.reduce<Side::rows, Extended>(
      program.scratch,
      [&](Extended& sum, Entry entry) { sum += Extended{entry.value} * x[entry.column]; },
      [&](int i, Extended activity) {
        const Interval row = program.row_bounds[i];
        if (activity < row.lower) rows.add(row.lower - activity);
        if (activity > row.upper) rows.add(activity - row.upper);
        bounds.add(row.size());
      });
  SumOfSquares columns;
  for (int j = 0; j < program.columns(); ++j) {
    const auto [lower, upper] = program.bounds[j];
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
Optimality measure_optimality(const GivenProgram& program, std::span<const double> x,
                              std::span<const double> y, std::span<double> reduced_costs) {
  if (!all_finite(x) || !all_finite(y)) {
    return {kInfinity, kInfinity, kInfinity, kInfinity, kInfinity};
  }
  Extended primal = program.offset;
  Extended dual = program.offset;
  SumOfSquares residual;
  bool signs_are_right = true;
  for (int i = 0; i < program.rows(); ++i) {
    const double bound = program.row_bounds[i].pressed_by(y[i]);
    if (std::isinf(bound)) {
      residual.add(y[i]);
      signs_are_right = false;
    } else {
      dual += Extended{y[i]} * bound;
    }
  }
  const auto add = [&](Extended& sum, Entry entry) {
    const double multiplier = y[entry.row];
    if (signs_are_right || std::isfinite(program.row_bounds[entry.row].pressed_by(multiplier))) {
      sum += Extended{multiplier} * entry.value;
    }
  };
  SumOfSquares cost;
  const auto finish = [&](int j, Extended product) {
    Extended curvature = 0;
    program.hessian.for_each_in(j, [&](int k, Extended value, int) { curvature += value * x[k]; });
    const Extended g = program.cost[j] - product + curvature;
    primal += (program.cost[j] + curvature / 2) * x[j];
    dual -= curvature / 2 * x[j];
    cost.add(program.cost[j]);
    const double bound = program.bounds[j].pressed_by(static_cast<double>(g));
    const bool borne = std::abs(bound - x[j]) / kFarFromX <= 1 + std::abs(x[j]);
    if (borne) {
      dual += g * bound;
    } else {
      residual.add(g);
    }
    if (!reduced_costs.empty()) reduced_costs[j] = borne ? static_cast<double>(g) : 0;
  };
  program.matrix.reduce<Side::columns, Extended>(program.scratch, add, finish);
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
