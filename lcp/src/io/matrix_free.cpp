#include <algorithm>
#include <cmath>
#include <span>

#include "driver.hpp"
#include "io/global_form.hpp"
#include "io/rounding.hpp"
#include "stiction/kernels/internal/gradient.hpp"

namespace stiction::io {
namespace {

// A solve with M may take long, so the first run is one step, and measures the next.
constexpr double kSlowStepSeconds = 1;

// W's diagonal, which scales the error, would take a product for each contact. The residual never
// falls as ρ grows, so with this many times its bound in its place the error is an upper bound.
constexpr double kRoomForEstimate = 4;

kernels::GradientProblem gradient_form_of(const GlobalSystem& system, std::span<const double> mu) {
  const std::vector<double> bound = system.diagonal_bound();
  std::for_each(bound.begin(), bound.end(), Rounding<double>("the matrix"));
  std::for_each(system.q().begin(), system.q().end(), Rounding<double>("q"));
  kernels::GradientProblem problem{
      .multiply = [&system](auto r, auto product) { system.multiply(r, product); },
      .mu = {mu.begin(), mu.end()}};
  for (std::size_t first = 0; first < bound.size(); first += 3) {
    const double shared = std::max({bound[first], bound[first + 1], bound[first + 2]});
    for (std::size_t row = first; row < first + 3; ++row) {
      problem.rows.push_back({.q = system.q()[row],
                              .diagonal = kRoomForEstimate * bound[row],
                              .bound = shared > 0 ? shared : 1});
    }
  }
  return problem;
}

Result solve_by_products(const StoredProblem& problem, const Settings& settings,
                         VectorView<double> impulses) {
  const Stopwatch stopwatch;
  validate(settings);
  if (const Method method = settings.method;
      method != Method::automatic && method != Method::pgs && method != Method::gradient) {
    refuse("method {} cannot be used with the matrix-free form; only gradient can",
           to_string(method));
  }
  if (!is_global(problem)) refuse("only a global FCLIB problem can be solved without its matrix");
  const std::span<double> x(impulses.data(), impulses.size());
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (!std::isfinite(x[row])) {
      refuse("impulses[{}] is {}, but the warm start must be finite", row, x[row]);
    }
  }
  const GlobalSystem system(problem);
  const auto sweeper =
      kernels::make_gradient_sweeper(Device::cpu(1), gradient_form_of(system, problem.mu));

  // An error counts only if it passes by more than the rounding of a solve with M.
  const double allowed = settings.tolerance - system.uncertainty();
  sweeper->start(x, {.tolerance = allowed > 0 ? allowed : settings.tolerance,
                     .max_sweeps = settings.max_iterations,
                     .measure = settings.error_measure,
                     .variant = Variant::automatic});
  Result result =
      kernels::result_of(drive(*sweeper, settings, kSlowStepSeconds, stopwatch), Backend::cpu);
  sweeper->finish(x);
  result.method = Method::gradient;
  if (result.status == Status::solved && allowed <= 0) result.status = Status::stalled;
  result.seconds = stopwatch.seconds();
  return result;
}

}  // namespace

Result ContactFile::solve_matrix_free(const Settings& settings, VectorView<double> impulses) const {
  return naming_file(contents_->path, [&] {
    require_impulses(impulses, rows());
    return solve_by_products(contents_->problem, settings, impulses);
  });
}

}  // namespace stiction::io
