#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "contact/host_problem_of.hpp"
#include "cpu/method.hpp"
#include "io/global_space.hpp"
#include "io/rounding.hpp"
#include "methods/gradient.hpp"
#include "policy/constants.hpp"
#include "policy/strategy.hpp"

namespace stiction::io {
namespace {

// A solve with M may take long, so the first run is one step, and measures the next.
constexpr double kSlowStepSeconds = 1;

/// Where each of `count` groups of columns begins among a matrix's entries.
template <class GroupOf>
std::vector<std::size_t> starts_of(const SparseMatrix& matrix, std::size_t count,
                                   GroupOf group_of) {
  std::vector<std::size_t> starts(count + 1);
  for (const Entry& entry : matrix.entries) ++starts[group_of(entry.column) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

class GlobalTask final : public Task {
 public:
  GlobalTask(const GlobalOperator::Form& form, const Stopwatch& stopwatch)
      : Task({.form = policy::Shape::Form::sparse,
              .rows = form.products.size(),
              .constraints = form.mu.size(),
              .has_sweeps = false},
             {}, /*threads=*/1),
        form_(form),
        stopwatch_(&stopwatch) {
    placement.sweep_cost = placement.gradient_step_cost = policy::kMatrixFreeStep.of(
        static_cast<double>(form.h_starts.back() + form.mass_starts.back()));
  }

  kernels::SolveState iterate(Method /*method*/, const Settings& limits,
                              Watcher* watcher) override {
    solver_.start(form_, criteria_of(limits, Method::gradient));
    return drive(solver_, limits, kSlowStepSeconds, *stopwatch_, watcher);
  }

  void read_islands(std::span<int> labels) const override {
    std::copy_n(solver_.islands().data(), labels.size(), labels.begin());
  }

  HostProblem& on_host() override {
    if (!std::exchange(loaded_, true)) host_.load(form_, shape.rows, Deadline());
    return host_;
  }

  void fetch_impulses() override {
    std::ranges::copy(impulses(), on_host().impulse_bytes().begin());
  }
  kernels::SolveState store_impulses(const Settings& limits) override {
    std::ranges::copy(on_host().impulse_bytes(), impulses().begin());
    return iterate(Method::gradient, limits, nullptr);
  }

 private:
  [[nodiscard]] std::span<std::byte> impulses() const {
    return std::as_writable_bytes(std::span(form_.impulses, shape.rows));
  }

  GlobalOperator::Form form_;
  const Stopwatch* stopwatch_;
  kernels::cpu::MethodSolver<kernels::math::Gradient<GlobalOperator>> solver_{Device::cpu(1)};
  HostProblemOf<GlobalOperator, GlobalSpace> host_;
  bool loaded_ = false;
};

Result solve_global(const StoredProblem& problem, Settings settings, std::span<double> x,
                    const Stopwatch& stopwatch) {
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (!std::isfinite(x[row])) {
      refuse("impulses[{}] is {}, but the warm start must be finite", row, x[row]);
    }
  }
  const Deadline deadline(settings, stopwatch);
  const GlobalSystem system(problem, deadline);
  const Parts parts = find_parts(problem);
  const std::vector<double> bound = system.diagonal_bound(deadline);
  std::for_each(bound.begin(), bound.end(), Rounding<double>("the matrix"));
  std::for_each(system.q().begin(), system.q().end(), Rounding<double>("q"));
  const auto& global = std::get<GlobalForm>(problem.form);
  const auto h_starts = starts_of(global.h, problem.mu.size(), [&](std::uint32_t column) {
    return contact_of(problem, column);
  });
  const auto mass_starts = starts_of(global.mass, global.f.size(), std::identity());
  std::vector<double> products(bound.size());
  GlobalTask task(
      {&problem, &system, &parts, h_starts, mass_starts, bound, problem.mu, products, x.data()},
      stopwatch);

  // An error counts only if it passes by more than the rounding of a solve with M.
  const double allowed = settings.tolerance - system.uncertainty();
  if (allowed > 0) settings.tolerance = allowed;
  policy::HardIslands islands;
  Result result = policy::solve(task, islands, settings, stopwatch);
  if (result.status == Status::solved && allowed <= 0) result.status = Status::stalled;
  return result;
}

}  // namespace

Result ContactFile::solve_matrix_free(const Settings& settings, VectorView<double> impulses) const {
  return naming_file(contents_->path, [&] {
    require_impulses(impulses, rows());
    const Stopwatch stopwatch;
    validate(settings);
    if (!is_global()) refuse("only a global FCLIB problem can be solved without its matrix");
    Settings own = settings;
    own.variant = Variant::automatic;
    Result result{.method = Method::gradient, .error = HUGE_VAL};
    try {
      result = solve_global(contents_->problem, own, {impulses.data(), impulses.size()}, stopwatch);
    } catch (const FactoredMass::Interrupted&) {
      result.status = Deadline(settings, stopwatch).status();
    }
    result.seconds = stopwatch.seconds();
    return result;
  });
}

}  // namespace stiction::io
