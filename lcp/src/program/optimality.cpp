#include <algorithm>
#include <cmath>
#include <cstdint>

#include "program/certificate.hpp"
#include "stiction/kernels/internal/program_error.hpp"

namespace stiction::programs {
namespace {

// Its extra digits keep the rounding of a long sum out of the verdict.
using Extended = long double;

// An answer in float is off by a few roundings of each sum's terms.
constexpr double kRoundingsInASum = 4;

/// The geometric mean of the values that exceed their least sizes, in units of those.
template <class LeastSize>
double typical_multiple(std::span<const double> values, LeastSize least_size) {
  std::int64_t exponents = 0;
  int count = 0;
  for (int k = 0; k < std::ssize(values); ++k) {
    if (!(std::abs(values[k]) > least_size(k))) continue;
    exponents += std::ilogb(values[k]) - std::ilogb(least_size(k));
    ++count;
  }
  return count == 0 ? 0 : std::exp2(static_cast<double>(exponents) / count);
}

struct Sum {
  Extended value = 0;
  double terms = 0;  ///< Their magnitudes.

  void add(Extended term) {
    value += term;
    terms += std::abs(static_cast<double>(term));
  }
};

double unresolved_share(const GivenProgram& program) {
  return std::max(kernels::kUnresolvedShare, kRoundingsInASum * program.rounding);
}

class OptimalityCheck {
 public:
  OptimalityCheck(const GivenProgram& program, std::span<const double> x, std::span<const double> y,
                  double unresolved)
      : program_(&program),
        x_(x),
        y_(y),
        unresolved_(unresolved),
        typical_x_(typical_multiple(x, [&](int j) { return program.least.of_columns[j]; })),
        typical_y_(typical_multiple(y, [&](int i) { return program.least.of_dual(i); })) {}

  Optimality run(std::span<double> reduced_costs) {
    const GivenMatrix& matrix = program_->matrix;
    matrix.reduce<Side::rows, Sum>(
        program_->scratch,
        [&](Sum& sum, Entry entry) { sum.add(Extended{entry.value} * x_[entry.column]); },
        [&](int i, const Sum& activity) { check_row(i, activity); }, poller_);
    matrix.reduce<Side::columns, Sum>(
        program_->scratch,
        [&](Sum& sum, Entry entry) {
          const double y = y_[entry.row];
          if (signs_are_right_ || std::isfinite(program_->row_bounds[entry.row].bound_for(y))) {
            sum.add(-Extended{y} * entry.value);
          }
        },
        [&](int j, const Sum& column) {
          if (poller_.stops_after(1 + program_->hessian.length_of(j))) return;
          const double reduced_cost = check_column(j, column);
          if (!reduced_costs.empty()) reduced_costs[j] = reduced_cost;
        },
        poller_);
    if (poller_.has_stopped()) return unmeasured(reduced_costs);
    note(found_.gap, kernels::relative_gap(
                         {static_cast<double>(primal_.value), static_cast<double>(dual_),
                          static_cast<double>(std::abs(primal_.value - dual_)), primal_.terms},
                         program_->offset, program_->least.of_objective, unresolved_));
    found_.objective = static_cast<double>(primal_.value + program_->offset);
    found_.error = std::max({found_.primal, found_.dual, found_.gap});
    return found_;
  }

  [[nodiscard]] BareResiduals bare() const { return bare_; }

 private:
  /// No error is larger than 1.
  [[nodiscard]] Optimality unmeasured(std::span<double> reduced_costs) const {
    std::ranges::fill(reduced_costs, 0);
    Optimality found{1, 1, 1, 1, 1};
    found.objective = program_->hessian.entries == 0 ? program_->offset : kInfinity;
    for (int j = 0; j < program_->columns(); ++j) found.objective += program_->cost[j] * x_[j];
    return found;
  }

  static void note(double& worst, double error) {
    worst = std::isnan(error) ? kInfinity : std::max(worst, error);
  }

  // Under a bound or cost of 0, terms count in full, since the flows through a balance may dwarf
  // every bound. But a residual near the least size could hide a contradiction among the bounds,
  // so its square counts too, however large the terms are. `typical` is in units of `least`.
  [[nodiscard]] double relative(Extended residual, double own, double least, double terms,
                                double typical) const {
    const double size = std::abs(static_cast<double>(residual));
    const double error =
        kernels::relative_error(size, {own, least, terms, typical * least}, unresolved_);
    if (own != 0 || error == 0) return error;
    const double bare = std::clamp((size - unresolved_ * terms) / least, 0.0, 1.0);
    return std::max(error, bare * bare);
  }

  void check_row(int i, const Sum& activity) {
    const Interval bounds = program_->row_bounds[i];
    const auto distance_to = [&](double bound) {
      return relative(activity.value - bound, bound, program_->least.of_rows[i], activity.terms,
                      typical_x_);
    };
    const auto note_violation = [&](double bound) {
      note(found_.primal, distance_to(bound));
      note(bare_.violation, std::abs(static_cast<double>(activity.value - bound)) /
                                std::max(std::abs(bound), program_->least.of_rows[i]));
    };
    if (activity.value < bounds.lower) note_violation(bounds.lower);
    if (activity.value > bounds.upper) note_violation(bounds.upper);
    if (y_[i] == 0) return;

    const double bound = bounds.bound_for(y_[i]);
    const double force = std::abs(y_[i]) / (std::abs(y_[i]) + program_->least.of_dual(i));
    if (std::isinf(bound)) {
      signs_are_right_ = false;
      return note(found_.dual, force);
    }
    dual_ += Extended{y_[i]} * bound;
    const bool is_slack = y_[i] > 0 ? activity.value > bound : activity.value < bound;
    if (is_slack && bounds.lower < bounds.upper) {
      note(found_.dual, force * distance_to(bound));
    }
  }

  /// `gradient` comes as −Aᵀy. Returns the reduced cost.
  double check_column(int j, Sum gradient) {
    const double x = x_[j];
    const double cost = program_->cost[j];
    const double least = program_->least.of_columns[j];
    const Interval bounds = program_->bounds[j];
    const auto distance_to = [&](double bound) {
      return std::isinf(bound) ? 1 : relative(x - bound, bound, least, std::abs(x), typical_x_);
    };
    if (x < bounds.lower) note(found_.primal, distance_to(bounds.lower));
    if (x > bounds.upper) note(found_.primal, distance_to(bounds.upper));

    Sum curvature;
    program_->hessian.for_each_in(j, [&](int k, Extended p, int) { curvature.add(p * x_[k]); });
    primal_.add(Extended{cost} * x);
    primal_.add(curvature.value / 2 * x);
    dual_ -= curvature.value / 2 * x;

    const Extended g = cost + gradient.value + curvature.value;
    const double bound = bounds.bound_for(static_cast<double>(g));
    note(found_.dual, distance_to(bound) * relative(g, cost, program_->least.of_reduced_cost(j),
                                                    gradient.terms + curvature.terms, typical_y_));
    if (std::isinf(bound)) {
      const double size = std::max(std::abs(cost), program_->least.of_reduced_cost(j));
      note(bare_.slope, std::abs(static_cast<double>(g)) / size);
    }
    if (std::abs(bound - x) / kernels::kFarFromX > least + std::abs(x)) return 0;
    dual_ += g * bound;
    return static_cast<double>(g);
  }

  const GivenProgram* program_;
  std::span<const double> x_;
  std::span<const double> y_;
  double unresolved_;
  double typical_x_;
  double typical_y_;
  kernels::cpu::Poller poller_{program_->overtime};
  bool signs_are_right_ = true;
  /// The two objectives, without the offset.
  Sum primal_;
  Extended dual_ = 0;
  Optimality found_;
  BareResiduals bare_;
};

}  // namespace

// With g = P x + c − Aᵀy, the reduced costs r are the part of g that presses on a bound, and
//
//   primal = cᵀx + ½ xᵀP x      dual = yᵀ(row bounds) + rᵀ(bounds) − ½ xᵀP x.
//
// A large term of the objective could hide a small one in the gap between those. So each line is
// also held to complementarity: a multiplier is an error as far as its bound has not been reached.
Optimality measure_optimality(const GivenProgram& program, std::span<const double> x,
                              std::span<const double> y, std::span<double> reduced_costs) {
  if (!all_finite(x) || !all_finite(y)) {
    return {kInfinity, kInfinity, kInfinity, kInfinity, kInfinity};
  }
  return OptimalityCheck(program, x, y, unresolved_share(program)).run(reduced_costs);
}

bool passes_by_rounding(const GivenProgram& program, std::span<const double> x,
                        std::span<const double> y, double tolerance) {
  const double of_float = unresolved_share(program) - kernels::kUnresolvedShare;
  const Optimality strict = OptimalityCheck(program, x, y, of_float).run({});
  return std::max(strict.primal, strict.dual) > tolerance;
}

BareResiduals bare_residuals(const GivenProgram& program, std::span<const double> x,
                             std::span<const double> y) {
  OptimalityCheck check(program, x, y, unresolved_share(program));
  check.run({});
  return check.bare();
}

}  // namespace stiction::programs
