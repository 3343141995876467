#include <algorithm>
#include <utility>

#include "assignment/input.hpp"
#include "driver.hpp"
#include "sites.hpp"
#include "staging.hpp"
#include "stiction/lcp/assignment.hpp"

namespace stiction {
namespace {

using kernels::AssignmentVerdict;
using kernels::Digits;

// Below these, a core has finished before the GPU has made up for the copies and its barriers.
constexpr std::size_t kFewestGpuAssignmentRows = 1024;
constexpr std::size_t kFewestGpuCostsPerThread = std::size_t{1} << 15;

bool touches_device(const Matching& matching) {
  return any_on_device(matching.columns, matching.row_duals, matching.column_duals);
}

/// An assigner on one device, and the copies of whatever the caller keeps elsewhere.
template <class T>
class AssignmentSite {
 public:
  explicit AssignmentSite(const Device& device) : device_(device) {}

  Result solve(const AssignmentProblem<T>& problem, const Matching& matching, bool resumes,
               const Settings& settings) {
    const Stopwatch stopwatch;
    staging_.rewind();
    const kernels::Costs<T> costs = costs_of(staging_.read(problem.costs), problem.maximize);
    const kernels::MatchingForm staged = stage(matching, resumes);
    assigner_->start(costs, Digits::float64);
    if (resumes) assigner_->resume(staged);
    std::int64_t searches = 0;
    AssignmentVerdict verdict = search(costs.rows, settings, stopwatch, searches);
    if (verdict.wants_more_digits()) {
      assigner_->start(costs, Digits::double_double);
      verdict = search(costs.rows, settings, stopwatch, searches);
    }

    if (verdict.status != Status::invalid_input) {
      assigner_->finish(verdict.status, staged);
      staging_.deliver();
      device_.synchronize();
    } else if (problem.costs.memory() == Memory::host) {
      require_costs(costs_of(problem.costs, problem.maximize));
    }
    Result result = verdict.result(device_.backend(), searches);
    result.seconds = stopwatch.seconds();
    return result;
  }

  void enqueue(const AssignmentBatch<T>& batch, const Matching& matching,
               VectorView<Result> results) {
    const auto size = [](const auto& view) { return static_cast<std::int64_t>(view.size()); };
    staging_.rewind();
    const kernels::MatchingForm staged = stage(matching, /*both_ways=*/true);
    Result* const verdicts = staging_.write(results);
    assigner_->solve(
        {.shapes = staging_.read(batch.shapes),
         .count = static_cast<int>(batch.shapes.size()),
         .costs = staging_.read(batch.costs),
         .maximize = batch.maximize,
         .matching = staged,
         .capacity = {size(batch.costs), size(matching.columns), size(matching.column_duals)}},
        verdicts);
    staging_.deliver();
  }

 private:
  /// Searches until the end or a limit, and checks what that leaves.
  AssignmentVerdict search(int rows, const Settings& settings, const Stopwatch& stopwatch,
                           std::int64_t& searches) {
    for (const Deadline deadline(settings, stopwatch);;) {
      const std::optional<Status> limit = deadline.limit(searches);
      const std::int64_t left = limit ? 0 : settings.max_iterations - searches;
      const kernels::AssignmentStanding standing =
          assigner_->advance(static_cast<int>(std::min<std::int64_t>(left, rows)));
      searches += standing.searches;
      if (standing.blocked || standing.unassigned == 0) return assigner_->check();
      if (limit) {
        AssignmentVerdict verdict = assigner_->check();
        if (verdict.status == Status::stalled) verdict.status = *limit;
        return verdict;
      }
      deadline.report(searches, static_cast<double>(standing.unassigned) / rows);
    }
  }

  kernels::MatchingForm stage(const Matching& matching, bool both_ways) {
    const auto place = [&](auto view) {
      return both_ways ? staging_.update(view) : staging_.write(view);
    };
    return {place(matching.columns), place(matching.row_duals), place(matching.column_duals)};
  }

  Device device_;
  std::unique_ptr<kernels::Assigner<T>> assigner_ = kernels::make<kernels::Assigner<T>>(device_);
  Staging staging_{device_};
};

}  // namespace

template <class T>
class AssignmentSolver<T>::Workspace {
 public:
  Workspace(const Device& device, Settings given)
      : settings(std::move(given)), threads_(device.threads()), sites_(device) {}

  Result solve(const AssignmentProblem<T>& problem, const Matching& matching, bool resumes) {
    const MatrixView<T>& costs = problem.costs;
    validate(settings);
    require_that(settings.method == Method::automatic || settings.method == Method::hungarian,
                 "method ", to_string(settings.method), " solves no assignment");
    require_matrix(costs);
    require_matching(matching, costs.rows(), costs.columns(), resumes);
    const bool large = std::min(costs.rows(), costs.columns()) >= kFewestGpuAssignmentRows;
    return sites_.choose(any_on_device(costs) || touches_device(matching), large)
        .solve(problem, matching, resumes, settings);
  }

  void enqueue(const AssignmentBatch<T>& batch, const Matching& matching,
               VectorView<Result> results) {
    require_batch(batch, matching, results);
    if (batch.shapes.empty()) return;
    const bool on_device =
        any_on_device(batch.shapes, batch.costs, results) || touches_device(matching);
    sites_.choose(on_device, batch.costs.size() >= kFewestGpuCostsPerThread * threads_)
        .enqueue(batch, matching, results);
  }

  Settings settings;

 private:
  int threads_;
  Sites<AssignmentSite<T>> sites_;
};

template <class T>
AssignmentSolver<T>::AssignmentSolver(const Device& device, Settings settings)
    : workspace_(std::make_unique<Workspace>(device, std::move(settings))) {}

template <class T>
AssignmentSolver<T>::AssignmentSolver(AssignmentSolver&& other) noexcept = default;

template <class T>
AssignmentSolver<T>& AssignmentSolver<T>::operator=(AssignmentSolver&& other) noexcept = default;

template <class T>
AssignmentSolver<T>::~AssignmentSolver() = default;

template <class T>
Settings& AssignmentSolver<T>::settings() {
  return workspace_->settings;
}

template <class T>
const Settings& AssignmentSolver<T>::settings() const {
  return workspace_->settings;
}

template <class T>
Result AssignmentSolver<T>::solve(const AssignmentProblem<T>& problem, const Matching& matching) {
  return workspace_->solve(problem, matching, false);
}

template <class T>
Result AssignmentSolver<T>::update(const AssignmentProblem<T>& problem, const Matching& matching) {
  return workspace_->solve(problem, matching, true);
}

template <class T>
void AssignmentSolver<T>::enqueue(const AssignmentBatch<T>& batch, const Matching& matching,
                                  VectorView<Result> results) {
  workspace_->enqueue(batch, matching, results);
}

template class AssignmentSolver<float>;
template class AssignmentSolver<double>;

}  // namespace stiction
