#include "cli/solve/checked_solve.hpp"

#include <algorithm>
#include <type_traits>
#include <variant>

#include "frontend/stopwatch.hpp"
#include "stiction/lcp/certificate.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::cli {
namespace {

/// A solver sees data that f32 or the elimination of M has rounded, so its `solved` can miss on the
/// file's. Each further attempt asks for this part of the error that it last reached.
constexpr double kTightening = 0.5;

/// By then the solver's own error is under 1% of the tolerance, and the rest is that rounding.
constexpr int kMaxAttempts = 8;

/// Calls `visitor` with the view of the right type.
template <class T, class Visitor>
auto with_view(const io::DenseProblem<T>& problem, const Visitor& visitor) {
  return std::visit(visitor, problem.view());
}

template <class T, class Visitor>
auto with_view(const io::SparseProblem<T>& problem, const Visitor& visitor) {
  return visitor(problem.view());
}

/// A proof for data that f32 has rounded says nothing about the file's.
template <class Exact>
bool is_infeasible(const Exact& exact, const Settings& settings) {
  return with_view(exact, [&](const auto& problem) {
    std::vector<double> impulses(problem.q.size());
    return ContactSolver<double>(Device::cpu(), settings).solve(problem, impulses).status ==
           Status::infeasible;
  });
}

template <class T, class Exact, class Rounded>
Result solve_and_check(const Exact& exact, const Rounded& rounded, const Device& device,
                       const Settings& settings, const frontend::Stopwatch& stopwatch,
                       std::vector<double>& impulses) {
  std::vector<T> iterate(impulses.begin(), impulses.end());

  const double allowed = settings.tolerance - exact.uncertainty();

  ContactSolver<T> solver(device, settings);
  Result best;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    solver.settings().max_iterations = settings.max_iterations - best.iterations;
    solver.settings().time_limit = std::max(0.0, settings.time_limit - stopwatch.seconds());
    const Result claimed =
        with_view(rounded, [&](const auto& problem) { return solver.solve(problem, iterate); });

    const std::vector<double> candidate(iterate.begin(), iterate.end());
    const double error = with_view(exact, [&](const auto& problem) {
      return solution_error(problem, candidate, settings.error_measure);
    });
    if (attempt == 0 || error < best.error) {
      impulses = candidate;
      best.error = error;
    }
    if (attempt == 0 || claimed.iterations > 0) {
      best.backend = claimed.backend;
      best.variant = claimed.variant;
      best.method = claimed.method;
    }
    best.iterations += claimed.iterations;
    best.status = claimed.status == Status::solved ? Status::stalled : claimed.status;
    if (std::is_same_v<T, float> && claimed.status == Status::infeasible &&
        !is_infeasible(exact, solver.settings())) {
      best.status = Status::stalled;
    }
    if (settings.tolerance > 0 && error <= allowed) best.status = Status::solved;

    const bool overclaimed = claimed.status == Status::solved && best.status != Status::solved;
    solver.settings().tolerance = kTightening * claimed.error;
    if (!overclaimed || allowed <= 0 || solver.settings().tolerance == 0) break;
  }
  best.seconds = stopwatch.seconds();
  return best;
}

}  // namespace

template <class T>
Result checked_solve(const io::ContactFile& file, io::Form form, const Device& device,
                     const Settings& settings, std::vector<double>& impulses) {
  if (form == io::Form::matrix_free) return file.solve_matrix_free(settings, impulses);
  const frontend::Stopwatch stopwatch;
  const auto solve_as = [&](const auto& build) {
    const auto exact = build(double{});
    if constexpr (std::is_same_v<T, double>) {
      return solve_and_check<T>(exact, exact, device, settings, stopwatch, impulses);
    } else {
      return solve_and_check<T>(exact, build(T{}), device, settings, stopwatch, impulses);
    }
  };
  if (form == io::Form::sparse) return solve_as([&]<class U>(U) { return file.sparse<U>(); });
  return solve_as([&]<class U>(U) { return file.dense<U>(); });
}

template Result checked_solve<float>(const io::ContactFile&, io::Form, const Device&,
                                     const Settings&, std::vector<double>&);
template Result checked_solve<double>(const io::ContactFile&, io::Form, const Device&,
                                      const Settings&, std::vector<double>&);

}  // namespace stiction::cli
