#include "qp/search.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "program/algebra.hpp"
#include "program/certificate.hpp"
#include "program/natural_sizes.hpp"
#include "qp/interior_point.hpp"
#include "stiction/kernels/internal/program_error.hpp"

namespace stiction::programs {
namespace {

// Most programs show within a few steps that they are feasible, and never pay for a ray's check.
constexpr int kStepsBeforeRays = 4;
// A bound this many times its line's least size can drive x far enough to bury a contradiction.
constexpr double kHugeMultiple = 1e6;

void copy_entries(const Matrix& from, int i, Matrix& to) {
  for (int k = from.starts[i]; k < from.starts[i + 1]; ++k) {
    to.append(from.indices[k], from.values[k]);
  }
}

// The next two linear programs always have an optimum, and tell why another program has none.

/// Minimises the rows' violation. Its first columns are the program's. If they cannot meet the
/// rows, its duals are a ray that proves it. Each finite row bound gets a column that can make up
/// for it, in the row's natural size.
Program least_violation(const Program& program, const Deadline& deadline) {
  const Values sizes = natural_sizes(program, deadline);
  kernels::cpu::Poller poller(deadline);
  Program elastic{.cost = Values(program.columns()),
                  .row_lower = program.row_lower,
                  .row_upper = program.row_upper,
                  .lower = program.lower,
                  .upper = program.upper};
  int columns = program.columns();
  elastic.matrix.reserve(program.matrix.entries() + std::size_t{2} * program.rows());
  for (int i = 0; i < program.rows(); ++i) {
    if (poller.stops_after(1 + program.matrix.length_of(i))) return {};
    const double size = sizes[program.columns() + i];
    copy_entries(program.matrix, i, elastic.matrix);
    if (std::isfinite(program.row_lower[i])) elastic.matrix.append(columns++, size);
    if (std::isfinite(program.row_upper[i])) elastic.matrix.append(columns++, -size);
    elastic.matrix.end_row();
  }
  elastic.matrix.columns = columns;
  elastic.hessian = Matrix::zero(columns);
  elastic.cost.resize(columns, 1);
  elastic.lower.resize(columns, 0);
  elastic.upper.resize(columns, kInfinity);
  return elastic;
}

/// Finds, within a box, the direction along which the objective falls fastest while P x stays as it
/// is and no constraint comes nearer.
Program steepest_recession(const Program& program, const Deadline& deadline) {
  const int n = program.columns();
  const auto at_origin = [](double bound) { return std::isfinite(bound) ? 0 : bound; };
  Program cone{.hessian = Matrix::zero(n), .matrix = program.matrix, .cost = program.cost};
  for (int i = 0; i < program.rows(); ++i) {
    cone.row_lower.push_back(at_origin(program.row_lower[i]));
    cone.row_upper.push_back(at_origin(program.row_upper[i]));
  }
  for (int j = 0; j < n; ++j) {
    if (program.hessian.starts[j] == program.hessian.starts[j + 1]) continue;
    copy_entries(program.hessian, j, cone.matrix);
    cone.matrix.end_row();
  }
  cone.row_lower.resize(cone.rows(), 0);
  cone.row_upper.resize(cone.rows(), 0);
  cone.lower = cone.upper = Values(n);
  const Values sizes = natural_sizes(cone, deadline);
  for (int j = 0; j < n; ++j) {
    if (std::isinf(program.lower[j])) cone.lower[j] = -sizes[j];
    if (std::isinf(program.upper[j])) cone.upper[j] = sizes[j];
  }
  return cone;
}

/// Empty if there are none. A ray that proves the result infeasible holds for the program too.
std::optional<Program> without_huge_bounds(Program program, const LeastSizes& least) {
  bool changed = false;
  const auto relax = [&](Values& bounds, std::span<const double> sizes, double infinity) {
    for (std::size_t k = 0; k < bounds.size(); ++k) {
      if (std::isinf(bounds[k]) || std::abs(bounds[k]) <= kHugeMultiple * sizes[k]) continue;
      bounds[k] = infinity;
      changed = true;
    }
  };
  relax(program.row_lower, least.of_rows, -kInfinity);
  relax(program.row_upper, least.of_rows, kInfinity);
  relax(program.lower, least.of_columns, -kInfinity);
  relax(program.upper, least.of_columns, kInfinity);
  return changed ? std::optional(std::move(program)) : std::nullopt;
}

class Search {
 public:
  Search(const GivenProgram& program, Monitor& monitor, Rounding round, int threads)
      : given_(&program), monitor_(&monitor), round_(round), threads_(threads) {
    infeasibility_check_.reset(monitor.deadline());
    descent_check_.reset(monitor.deadline());
  }

  Answer run() {
    offer_origin();
    if (given_->has_crossed_bounds) infeasibility_ = {Values(given_->rows()), 0};
    if (!monitor_->allows_work()) return make_answer();
    const Deadline deadline = monitor_->deadline();
    kernels::cpu::Poller poller(deadline);
    program_ = copy_of(*given_, poller);
    for (const Units units : {Units::natural, Units::given, Units::least}) {
      if (!decided()) optimise(units);
      // No other units can improve on the rounding of the caller's precision.
      if (monitor_->tolerance() == 0 || best_.error <= given_->rounding) break;
      if (!decided() && !feasible_) look_for_infeasibility(units);
      if (!decided() && feasible_ && !bounded_) look_for_descent(units);
    }
    look_for_buried_rays();
    return make_answer();
  }

 private:
  /// One that has passed its check.
  struct Certificate {
    Values values;
    double error;
  };

  [[nodiscard]] bool decided() const {
    return optimal_ || infeasibility_ || (descent_ && feasible_);
  }

  [[nodiscard]] bool may_ignore(double bare_residual) const {
    return bare_residual <= kernels::kMostCancellation * monitor_->tolerance();
  }

  // A huge penalty or budget can drive x or y so far out that their terms bury a contradiction or a
  // slope. The search for the first has no costs to do so, and that for the second has no bounds.
  void look_for_buried_rays() {
    const double tolerance = monitor_->tolerance();
    const bool has_verdict = best_.error <= tolerance || (descent_ && feasible_);
    if (infeasibility_ || tolerance == 0 || !has_verdict) return;
    const BareResiduals bare = bare_residuals(*given_, best_.x, best_.duals);
    const bool doubts_rows = !may_ignore(bare.violation);
    if (doubts_rows) look_for_infeasibility(Units::natural);
    feasible_ = true;
    if (doubts_rows && !infeasibility_) cut_short_ = monitor_->limit();
    if (infeasibility_ || descent_ || may_ignore(bare.slope)) return;
    look_for_descent(Units::natural);
    if (!descent_) cut_short_ = monitor_->limit();
  }

  // Where there is no optimum, the iterates run off along a ray, and so often prove it themselves.
  void optimise(Units units) {
    const double tolerance = monitor_->tolerance();
    bool converged = false;
    iterate(program_, units, [&](const InteriorPoint& method) {
      const InteriorPoint::Errors& own = method.errors();
      const Optimality found = offer_point(method.x(), method.y(), own.largest());
      if (tolerance == 0) return false;
      feasible_ = feasible_ || std::max(found.primal, own.primal) <= tolerance;
      bounded_ = bounded_ || std::max(found.dual, own.dual) <= std::min(tolerance, kRayTolerance);
      converged = converged || own.largest() <= tolerance;
      optimal_ = converged && best_.error <= tolerance;
      if (optimal_ || monitor_->iterations() < kStepsBeforeRays) return optimal_;
      if (!monitor_->allows_work()) return true;
      if (own.primal > kRayTolerance) {
        offer_infeasibility(method.y());
        offer_infeasibility(method.y_step());
      }
      if (!bounded_) offer_descent(method.x_step());
      return infeasibility_ || descent_;
    });
  }

  // Between huge bounds even this search runs far out, where rounding hides a small contradiction.
  void look_for_infeasibility(Units units) {
    if (minimise_violation(program_, units) || !monitor_->allows_work()) return;
    const std::optional<Program> relaxed = without_huge_bounds(program_, given_->least);
    if (relaxed) minimise_violation(*relaxed, units);
  }

  /// Returns whether it found a ray, or a point that clearly meets the rows.
  bool minimise_violation(const Program& program, Units units) {
    if (!monitor_->allows_work()) return false;
    bool clearly_meets = false;
    iterate(least_violation(program, monitor_->deadline()), units,
            [&](const InteriorPoint& method) {
              Values x = method.x();
              const double violation = largest_magnitude(std::span(x).subspan(program_.columns()));
              x.resize(program_.columns());
              const Values y(program_.rows());
              const bool meets = std::max({measure_optimality(*given_, x, y).primal, violation,
                                           method.errors().primal}) <= monitor_->tolerance();
              feasible_ = feasible_ || meets;
              offer_infeasibility(method.y());
              clearly_meets = meets && may_ignore(bare_residuals(*given_, x, y).violation);
              return infeasibility_ || clearly_meets;
            });
    return infeasibility_ || clearly_meets;
  }

  void look_for_descent(Units units) {
    if (!monitor_->allows_work()) return;
    iterate(steepest_recession(program_, monitor_->deadline()), units,
            [&](const InteriorPoint& method) {
              offer_descent(method.x());
              return descent_.has_value();
            });
  }

  /// Steps until `is_done` says so. If that is an optimum, it is polished.
  template <class IsDone>
  void iterate(const Program& program, Units units, IsDone is_done) {
    if (!monitor_->allows_work()) return;
    InteriorPoint method(program, units, *monitor_, threads_);
    for (bool done = false; !done && method.advance();) {
      done = is_done(method);
      monitor_->count_iteration(best_.error);
    }
    if (&program != &program_ || !optimal_ || !method.polish()) return;
    offer_point(method.x(), method.y(), method.errors().largest());
    monitor_->count_iteration(best_.error);
  }

  // This leaves an answer even if no step is allowed.
  void offer_origin() {
    Values x(given_->columns());
    for (int j = 0; j < given_->columns(); ++j) x[j] = given_->bounds[j].nearest_to(0);
    offer_point(std::move(x), Values(given_->rows()), kInfinity);
  }

  // Among points that pass the check, the method's own error tells the better.
  Optimality offer_point(Values x, Values y, double own_error) {
    round_(x);
    round_(y);
    Values reduced_costs(x.size());
    const Optimality found = measure_optimality(*given_, x, y, reduced_costs);
    const bool both_pass = std::max(found.error, best_.error) <= monitor_->tolerance();
    if (both_pass ? own_error <= best_own_error_ : found.error <= best_.error) {
      best_ = {.error = found.error,
               .objective = found.objective,
               .x = std::move(x),
               .duals = std::move(y),
               .reduced_costs = std::move(reduced_costs)};
      best_own_error_ = own_error;
    }
    return found;
  }

  void offer_infeasibility(Values y) {
    if (!infeasibility_) infeasibility_ = checked(std::move(y), infeasibility_check_);
  }

  void offer_descent(Values direction) {
    if (!descent_) descent_ = checked(std::move(direction), descent_check_);
  }

  // A ray must be convincing in float64, and still meet the tolerance in the caller's precision.
  std::optional<Certificate> checked(Values ray, RayCheck& check) {
    check.normalise(ray);
    if (!check.certifies(ray, kRayTolerance)) return {};
    round_(ray);
    const double error = check.error(ray);
    if (!(error <= monitor_->tolerance())) return {};
    return Certificate{std::move(ray), error};
  }

  Answer make_answer() {
    Answer answer = std::move(best_);
    answer.status = monitor_->status_for(answer.error);
    if (infeasibility_) {
      answer.status = Status::infeasible;
      answer.error = infeasibility_->error;
      answer.objective = kInfinity;
      answer.duals = std::move(infeasibility_->values);
      given_->negated_transposed_product(answer.duals, answer.reduced_costs);
    } else if (cut_short_) {
      answer.status = *cut_short_;
    } else if (descent_ && feasible_) {
      answer = {Status::unbounded,           descent_->error,        -kInfinity,
                std::move(descent_->values), Values(given_->rows()), Values(given_->columns())};
    }
    return answer;
  }

  const GivenProgram* given_;
  Program program_;
  Monitor* monitor_;
  Rounding round_;
  int threads_;
  RayCheck infeasibility_check_{*given_, Ray::infeasibility};
  RayCheck descent_check_{*given_, Ray::descent};

  Answer best_;
  double best_own_error_ = kInfinity;
  std::optional<Certificate> infeasibility_;
  std::optional<Certificate> descent_;
  /// The limit that ended the search for a buried ray, and so left the verdict in doubt.
  std::optional<Status> cut_short_;
  bool optimal_ = false;   ///< The best point passes the check, and the method has converged.
  bool feasible_ = false;  ///< Some x has met the constraints.
  bool bounded_ = false;   ///< Some multipliers have met those of the dual.
};

}  // namespace

Answer search(const GivenProgram& program, Monitor& monitor, Rounding round, int threads) {
  return Search(program, monitor, round, threads).run();
}

}  // namespace stiction::programs
