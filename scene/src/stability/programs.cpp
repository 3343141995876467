#include "stability/programs.hpp"

#include <numeric>

#include "stiction/lcp/qp_solver.hpp"

namespace stiction::statics {
namespace {

constexpr double kLinearTolerance = 1e-6;

/// A sum of squares finds its unknowns only to the root of its own error.
constexpr double kSquaresTolerance = 1e-9;

/// The interior-point method is faster and surer on these programs until its factors fill in. This
/// is 4,000 bodies.
constexpr std::size_t kMostRowsToFactor = 24'000;

/// Where PDHG has not converged by then, `undecided` serves better than a wait.
constexpr std::int64_t kMostPdhgIterations = 2'000'000;

}  // namespace

ProgramRunner::ProgramRunner(const StabilitySettings& settings, const Device& device)
    : settings_(&settings),
      device_(device),
      pdhg_(device, {.tolerance = kLinearTolerance,
                     .max_iterations = kMostPdhgIterations,
                     .method = Method::pdhg}) {}

bool ProgramRunner::can_factor(const Columns& program) const {
  return settings_->method == Method::interior_point ||
         program.row_lower.size() <= kMostRowsToFactor;
}

template <class Solver, class Program>
ProgramAnswer ProgramRunner::run(Solver& solver, const Program& program, const Columns& columns) {
  Settings& settings = solver.settings();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  settings.time_limit = settings_->time_limit - elapsed.count();
  settings.stop = settings_->stop;
  if (settings.stop.stop_requested()) return {Status::interrupted};
  if (settings.time_limit <= 0) return {Status::time_limit};

  ProgramAnswer answer{.x = std::vector<double>(columns.cost.size()),
                       .duals = std::vector<double>(columns.row_lower.size())};
  answer.status = solver.solve(program, ProgramSolution<double>{answer.x, answer.duals}).status;
  ++count_;
  if (settings_->on_progress) settings_->on_progress(count_);
  return answer;
}

ProgramAnswer ProgramRunner::solve(const Columns& program) {
  if (settings_->method == Method::pdhg || !can_factor(program)) {
    return run(pdhg_, program.view(), program);
  }
  QpSolver<double> solver(device_, {.tolerance = kLinearTolerance});
  return run(solver, program.view(), program);
}

ProgramAnswer ProgramRunner::least_squares(const Columns& program,
                                           std::span<const double> weights) {
  if (!can_factor(program)) return {};
  const std::size_t size = program.cost.size();
  const int first = static_cast<int>(size - weights.size());
  std::vector<int> starts(size + 1);
  std::iota(starts.begin() + first, starts.end(), 0);
  std::vector<int> diagonal(weights.size());
  std::iota(diagonal.begin(), diagonal.end(), first);

  QpSolver<double> solver(device_, {.tolerance = kSquaresTolerance});
  const QuadraticProgram<double> squares{{size, size, starts, diagonal, weights}, program.view()};
  return run(solver, squares, program);
}

}  // namespace stiction::statics
