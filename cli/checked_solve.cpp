#include "cli/checked_solve.hpp"

#include <algorithm>
#include <type_traits>
#include <variant>

#include "cli/stopwatch.hpp"
#include "stiction/lcp/certificate.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::cli {
namespace {

/// A solver sees data that f32 or the elimination of M has rounded, so its `solved` can miss on the
/// file's. Each further attempt asks for this part of the error that it last reached.
constexpr double kTightening = 0.5;

/// By then the solver's own error is under 1% of the tolerance, and the rest is that rounding.
constexpr int kMaxAttempts = 8;

template <class T>
io::DenseProblem<T> in_precision(const io::ContactFile& file,
                                 const io::DenseProblem<double>& exact) {
  if constexpr (std::is_same_v<T, double>) {
    return exact;
  } else {
    return file.dense<T>();
  }
}

double error_of(const io::DenseProblem<double>& exact, const std::vector<double>& impulses,
                ErrorMeasure measure) {
  return std::visit([&](const auto& problem) { return solution_error(problem, impulses, measure); },
                    exact.view());
}

}  // namespace

template <class T>
Result checked_solve(const io::ContactFile& file, const Device& device, const Settings& settings,
                     std::vector<double>& impulses) {
  const Stopwatch stopwatch;
  const io::DenseProblem<double> exact = file.dense<double>();
  const io::DenseProblem<T> rounded = in_precision<T>(file, exact);
  std::vector<T> iterate(impulses.begin(), impulses.end());

  const double allowed = settings.tolerance - exact.uncertainty();

  ContactSolver<T> solver(device, settings);
  Result best;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    solver.settings().max_iterations = settings.max_iterations - best.iterations;
    solver.settings().time_limit = std::max(0.0, settings.time_limit - stopwatch.seconds());
    const Result claimed = std::visit(
        [&](const auto& problem) { return solver.solve(problem, iterate); }, rounded.view());

    const std::vector<double> candidate(iterate.begin(), iterate.end());
    const double error = error_of(exact, candidate, settings.error_measure);
    if (attempt == 0 || error < best.error) {
      impulses = candidate;
      best.error = error;
    }
    best.backend = claimed.backend;
    best.variant = claimed.variant;
    best.iterations += claimed.iterations;
    best.status = claimed.status == Status::solved ? Status::stalled : claimed.status;
    if (settings.tolerance > 0 && error <= allowed) best.status = Status::solved;

    const bool overclaimed = claimed.status == Status::solved && best.status != Status::solved;
    solver.settings().tolerance = kTightening * claimed.error;
    if (!overclaimed || allowed <= 0 || solver.settings().tolerance == 0) break;
  }
  best.seconds = stopwatch.seconds();
  return best;
}

template Result checked_solve<float>(const io::ContactFile&, const Device&, const Settings&,
                                     std::vector<double>&);
template Result checked_solve<double>(const io::ContactFile&, const Device&, const Settings&,
                                      std::vector<double>&);

}  // namespace stiction::cli
