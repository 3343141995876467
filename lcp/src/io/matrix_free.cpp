#include "io/matrix_free.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "contact/methods/strategy.hpp"
#include "driver.hpp"
#include "io/global_form.hpp"
#include "io/rounding.hpp"
#include "stiction/kernels/internal/implicit.hpp"

namespace stiction::io {
namespace {

// A solve with M may take long, so the first run is one step, and measures the next.
constexpr double kSlowStepSeconds = 1;

}  // namespace

Result solve_matrix_free(const StoredProblem& problem, const Settings& settings,
                         VectorView<double> impulses) {
  const Stopwatch stopwatch;
  validate(settings);
  methods::require_gauss_seidel(settings, "the matrix-free form");
  if (!is_global(problem)) refuse("only a global FCLIB problem can be solved without its matrix");
  const std::span<double> x(impulses.data(), impulses.size());
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (!std::isfinite(x[row])) {
      refuse("impulses[{}] is {}, but the warm start must be finite", row, x[row]);
    }
  }
  const GlobalSystem system(problem);
  const std::vector<double> bound = system.diagonal_bound();
  std::for_each(bound.begin(), bound.end(), Rounding<double>("the matrix"));
  std::for_each(system.q().begin(), system.q().end(), Rounding<double>("q"));

  // An error counts only if it passes by more than the rounding of a solve with M.
  const double allowed = settings.tolerance - system.uncertainty();
  const auto multiply = [&system](auto r, auto product) { system.multiply(r, product); };
  const auto sweeper =
      kernels::start_implicit({multiply, system.q(), problem.mu, bound}, x,
                              {.tolerance = allowed > 0 ? allowed : settings.tolerance,
                               .max_sweeps = settings.max_iterations,
                               .measure = settings.error_measure,
                               .variant = Variant::automatic});
  Result result =
      kernels::result_of(drive(*sweeper, settings, kSlowStepSeconds, stopwatch), Backend::cpu);
  if (result.status == Status::solved && allowed <= 0) result.status = Status::stalled;
  result.seconds = stopwatch.seconds();
  return result;
}

}  // namespace stiction::io
