#include "lp/strategy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qp/search.hpp"

namespace stiction::lp {
namespace {

// Up to these sizes, even a factorisation that fills in completely takes a second or so.
constexpr int kMostFactoredRows = 2500;
constexpr int kMostFactoredEntries = 200'000;
// About as long as the interior-point method takes on a program with little fill.
constexpr std::int64_t kTrialIterations = 5000;

bool is_conclusive(Status status) {
  return status == Status::solved || status == Status::infeasible || status == Status::unbounded;
}

}  // namespace

Result Strategy::solve(const Pdhg::Request& request, bool stays_on_device) {
  const Settings& settings = request.settings;
  if (settings.method == Method::interior_point) return by_interior_point(request, 0);
  const bool may_hand_over = settings.method == Method::automatic && settings.tolerance > 0 &&
                             !stays_on_device && program_->rows() <= kMostFactoredRows &&
                             program_->matrix.entries <= kMostFactoredEntries;
  return may_hand_over ? by_both(request) : by_pdhg(request, 0);
}

/// PDHG has the first try, since it gains from a warm start, and the last. An answer whose rounding
/// could bury a ray is handed over too, since the interior-point method searches for those.
Result Strategy::by_both(const Pdhg::Request& request) {
  Pdhg::Request trial = request;
  trial.max_iterations = std::min(request.max_iterations, kTrialIterations);
  Result result = by_pdhg(trial, 0);
  const bool gave_up = result.status == Status::iteration_limit ||
                       result.status == Status::stalled || result.status == Status::diverged;
  const bool in_doubt =
      result.status == Status::solved &&
      programs::passes_by_rounding(*program_, answer_->x, answer_->y, request.settings.tolerance);
  if (!(gave_up || in_doubt) || result.iterations == request.max_iterations) return result;
  result = by_interior_point(request, result.iterations);
  return result.status == Status::stalled ? by_pdhg(request, result.iterations) : result;
}

Result Strategy::by_pdhg(const Pdhg::Request& request, std::int64_t spent) {
  const Result result = pdhg_.solve(request, spent);
  return result.status == Status::unbounded ? confirm_unbounded(request, result) : result;
}

/// A ray along which the cost falls proves nothing until some point meets the constraints. So this
/// looks for one, by solving the program without its cost.
Result Strategy::confirm_unbounded(const Pdhg::Request& request, Result claimed) {
  ray_ = answer_->x;
  const programs::Numbers cost = std::exchange(program_->cost, programs::Numbers());
  const double least_objective = std::exchange(program_->least.of_objective, 1);
  std::ranges::fill(answer_->x, 0);
  std::ranges::fill(answer_->y, 0);
  answer_->begin(request.deadline());
  Result result = pdhg_.solve(request, claimed.iterations);
  program_->cost = cost;
  program_->least.of_objective = least_objective;
  if (result.status == Status::solved) {
    answer_->x = ray_;
    std::ranges::fill(answer_->y, 0);
    claimed.iterations = result.iterations;
    return claimed;
  }
  if (result.status != Status::infeasible) {
    answer_->measure();
    result.error = answer_->error();
    result.objective = answer_->objective();
  }
  return result;
}

Result Strategy::by_interior_point(const Pdhg::Request& request, std::int64_t spent) {
  const double begun = request.stopwatch.seconds();
  Settings rest = request.settings;
  rest.max_iterations = request.max_iterations - spent;
  rest.time_limit = std::max(0.0, rest.time_limit - begun);
  rest.on_progress = [&](const Progress& progress) {
    if (!request.settings.on_progress) return;
    request.settings.on_progress({spent + progress.iterations,
                                  std::min(progress.error, answer_->error()),
                                  begun + progress.seconds});
  };
  Monitor monitor(rest, Method::interior_point);
  const programs::Answer found =
      programs::search(*program_, monitor, answer_->round, request.device.threads());
  Result result{.status = found.status,
                .method = Method::interior_point,
                .iterations = spent + monitor.iterations(),
                .error = found.error,
                .objective = found.objective};
  if (is_conclusive(found.status)) {
    answer_->x = found.x;
    answer_->y = found.duals;
    return result;
  }
  answer_->trial_x = found.x;
  answer_->trial_y = found.duals;
  answer_->offer_point(spent == 0);
  if (std::isinf(answer_->error())) answer_->measure();
  result.error = answer_->error();
  result.objective = answer_->objective();
  return result;
}

}  // namespace stiction::lp
