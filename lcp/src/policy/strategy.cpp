// Which method runs when. Every choice here follows from counts, so that a solve repeats exactly.

#include "policy/strategy.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <new>
#include <set>
#include <utility>

#include "contact/methods/admm.hpp"
#include "contact/methods/newton.hpp"
#include "contact/methods/pivoting.hpp"
#include "messages.hpp"
#include "policy/constants.hpp"
#include "policy/switch_policy.hpp"

namespace stiction::policy {
namespace {

using methods::BestIterate;

/// One solve, which holds the best result so far while the task's impulses hold its iterate.
class Attempt {
 public:
  Attempt(Task& task, const Settings& settings, const Stopwatch& stopwatch)
      : task_(&task),
        settings_(&settings),
        stopwatch_(&stopwatch),
        deadline_(settings, stopwatch),
        islands_(task, settings, deadline_) {}

  Result solve_automatically() {
    SwitchPolicy policy(*task_, islands_, *settings_);
    for (Method method = Method::pgs;;) {
      policy.watch(method, best_.iterations);
      if (!try_to_iterate(method, &policy)) break;
      if (const auto chosen = policy.to_factorise(state_); !chosen.empty()) {
        factorise(chosen);
        // Islands that were too dear go on as they were, and the others get gradient steps last.
        if (has_untried_islands()) continue;
        if (could_use_gradient()) try_to_iterate(Method::gradient, nullptr);
        break;
      }
      const bool gave_up = best_.status == Status::stalled || best_.status == Status::diverged;
      if (gave_up && deadline_.has_passed()) best_.status = deadline_.status();
      if (std::exchange(method, Method::gradient) == Method::gradient || !could_use_gradient()) {
        break;
      }
    }
    if (best_.status == Status::stalled && policy.called_off_sweeps()) {
      iterate(Method::pgs, rest(), nullptr);
    }
    if (solved_by_ && best_.method == Method::pgs) {
      best_ = {.status = best_.status,
               .method = *solved_by_,
               .iterations = best_.iterations,
               .error = best_.error};
    }
    return best_;
  }

  Result solve_by_factorisation() {
    check();
    best_.method = settings_->method;
    best_.variant = Variant::automatic;
    if (best_.status == Status::solved || best_.status == Status::invalid_input) return best_;
    const std::vector<HardIsland*> all = islands_.open(state_);
    for (HardIsland* island : all) {
      if (!deadline_.has_passed()) islands_.analyse(*island);
    }
    factorise(all);
    return best_;
  }

 private:
  /// The limits that are left. Each method knows only its own least error and its own iterations.
  [[nodiscard]] Settings rest(bool counts_from_start = false) {
    Settings limits = *settings_;
    const std::int64_t before = counts_from_start ? 0 : best_.iterations;
    if (runs_ > 0) limits.min_iterations = 0;
    limits.max_iterations -= before;
    if (!settings_->on_progress) return limits;
    limits.on_progress = [this, before](const Progress& now) {
      reported_ = {std::max(reported_.iterations, before + now.iterations),
                   std::min({reported_.error, best_.error, now.error}), now.seconds};
      settings_->on_progress(reported_);
    };
    return limits;
  }

  void iterate(Method method, const Settings& limits, Watcher* watcher) {
    islands_.forget_state();
    state_ = task_->iterate(method, limits, watcher);
    const Result run = kernels::result_of(state_, task_->placement.backend);
    const std::int64_t iterations = best_.iterations + run.iterations;
    if (runs_++ == 0 || (run.error < best_.error && run.iterations > 0)) best_ = run;
    best_.error = run.error;
    best_.iterations = iterations;
    // That gradient steps diverge on a matrix that is not semidefinite says nothing of the others.
    best_.status =
        method == Method::gradient && run.status == Status::diverged ? Status::stalled : run.status;
  }

  /// The float64 check of the impulses.
  void check() {
    Settings limits = *settings_;
    limits.max_iterations = 0;
    iterate(Method::pgs, limits, nullptr);
  }

  /// Returns false if the workspace of gradient steps does not fit.
  bool try_to_iterate(Method method, Watcher* watcher, std::optional<std::int64_t> most = {}) {
    Settings limits = rest();
    limits.max_iterations = most.value_or(limits.max_iterations);
    try {
      iterate(method, limits, watcher);
    } catch (const DeviceError&) {
      if (method == Method::pgs) throw;
      gradient_fits_ = false;
    } catch (const std::bad_alloc&) {
      if (method == Method::pgs) throw;
      gradient_fits_ = false;
    }
    return method == Method::pgs || gradient_fits_;
  }

  [[nodiscard]] bool could_use_gradient() const {
    return best_.status == Status::stalled && gradient_fits_ &&
           settings_->max_iterations - best_.iterations >= kFewestGradientSteps;
  }

  bool has_untried_islands() {
    return best_.status == Status::stalled &&
           !std::ranges::all_of(islands_.open(state_), &HardIsland::settled);
  }

  /// An island's own error sees a W that assembly has rounded, so the check may ask for more.
  void factorise(std::vector<HardIsland*> islands) {
    for (methods::InnerTolerance inner(settings_->tolerance); !islands.empty();) {
      const std::vector<HardIsland*> claimed = take_turns(islands, inner.target());
      if (best_.status != Status::stalled || !inner.sharpen(inner.target())) return;
      const std::set<HardIsland*> open = open_islands();
      islands = claimed;
      std::erase_if(islands, [&open](HardIsland* island) { return !open.contains(island); });
    }
  }

  /// Each island goes through the rounds by itself, so their iterations count side by side. Returns
  /// those that reached the tolerance.
  std::vector<HardIsland*> take_turns(const std::vector<HardIsland*>& islands, double tolerance) {
    Settings limits = rest(/*counts_from_start=*/true);
    limits.tolerance = tolerance;
    const bool automatic = settings_->method == Method::automatic;
    const double budget = kBudgetInSweepLimits * task_->placement.sweep_cost *
                          static_cast<double>(settings_->max_iterations);
    double constraints = 0;
    for (const HardIsland* island : islands) {
      constraints += static_cast<double>(island->constraints.size());
    }

    task_->fetch_impulses();
    const bool alone = islands_.open(state_).size() == 1;
    const Result before = best_;
    std::deque<BestIterate> trackers;
    for (HardIsland* island : islands) {
      if (deadline_.has_passed()) {
        best_.status = deadline_.status();
        return {};
      }
      island->settled = true;
      island->start = task_->on_host().impulses(island->constraints);
      trackers.emplace_back(
          island->analysis->system, island->start, best_, limits, *stopwatch_,
          BestIterate::Terms{
              .budget = automatic
                            ? budget * static_cast<double>(island->constraints.size()) / constraints
                            : HUGE_VAL,
              .in_float = task_->shape.scalar_bytes == sizeof(float),
              .reports_error = alone,
              .next_report = &next_report_});
    }
    for (std::size_t round = 0; round < kRounds.size(); ++round) {
      double cost = 0;
      for (std::size_t index = 0; index < islands.size(); ++index) {
        cost += run_round(round, *islands[index]->analysis, trackers[index]);
      }
      if (std::ranges::all_of(trackers,
                              [](const BestIterate& one) { return one.verdict().has_value(); })) {
        break;
      }
      if (automatic) give_gradient_a_turn(islands, trackers, cost);
    }
    deliver(islands, trackers);
    check();
    if (best_.error > before.error) take_back(islands, before);
    conclude(trackers);

    std::vector<HardIsland*> claimed;
    for (std::size_t index = 0; index < islands.size(); ++index) {
      if (trackers[index].verdict() != Status::solved) continue;
      claimed.push_back(islands[index]);
      solved_by_ = trackers[index].best_method();
    }
    return claimed;
  }

  /// Returns the cost of ADMM and Newton's method, if they have left the island open.
  double run_round(std::size_t round, const methods::Analysis& analysis,
                   BestIterate& tracker) const {
    if (tracker.verdict()) return 0;
    const methods::ScaledSystem& system = analysis.system;
    const Method method = settings_->method;
    const bool pivots = method == Method::automatic && system.is_lcp() &&
                        system.rows() <= methods::kMostPivotedRows &&
                        round == (system.rows() <= kMostRowsPivotedFirst ? 0 : 1);
    try {
      if (pivots || method == Method::lemke) run_pivoting(system, tracker);
      if (method == Method::lemke) tracker.end(Status::stalled);
      const double before = tracker.spent();
      if (!tracker.verdict() && method != Method::newton) {
        run_admm(analysis, tracker, kRounds.at(round).admm_patience);
      }
      if (!tracker.verdict() && method != Method::admm) {
        run_newton(analysis, tracker, kRounds.at(round).newton_patience);
      }
      if (!tracker.verdict() && tracker.at_rounding_level()) tracker.end(Status::stalled);
      return tracker.verdict() ? 0 : tracker.spent() - before;
    } catch (const std::bad_alloc&) {
      // Pivoting for stability can outgrow the plan. The best iterate so far still stands.
      tracker.end(Status::stalled);
      return 0;
    }
  }

  /// Hands the task each island's best iterate, where that has improved.
  void deliver(const std::vector<HardIsland*>& islands, std::deque<BestIterate>& trackers) {
    for (std::size_t index = 0; index < islands.size(); ++index) {
      BestIterate& tracker = trackers[index];
      best_.iterations = std::max(best_.iterations, tracker.iterations());
      const std::optional<methods::Values> x = tracker.take_improvement();
      if (!x) continue;
      task_->on_host().set_impulses(islands[index]->constraints, *x);
      best_ = {
          .method = tracker.best_method(), .iterations = best_.iterations, .error = best_.error};
    }
    task_->store_impulses();
  }

  /// Huge impulses can cancel in a method's own sums, and not in those of the check.
  void take_back(const std::vector<HardIsland*>& islands, const Result& before) {
    const std::set<HardIsland*> open = open_islands();
    for (HardIsland* island : islands) {
      if (open.contains(island)) task_->on_host().set_impulses(island->constraints, island->start);
    }
    task_->store_impulses();
    const std::int64_t iterations = std::exchange(best_, before).iterations;
    best_.iterations = iterations;
    check();
  }

  std::set<HardIsland*> open_islands() {
    return {islands_.open(state_).begin(), islands_.open(state_).end()};
  }

  void give_gradient_a_turn(const std::vector<HardIsland*>& islands,
                            std::deque<BestIterate>& trackers, double cost) {
    const double step_cost = task_->placement.gradient_step_cost;
    if (!gradient_fits_ || cost / step_cost < kFewestGradientSteps) return;
    deliver(islands, trackers);
    // Half of the iterations stay for the later rounds.
    const std::int64_t before = best_.iterations;
    const std::int64_t steps = std::llround(
        std::min(cost / step_cost, static_cast<double>(settings_->max_iterations - before) / 2));
    if (steps < kFewestGradientSteps || !try_to_iterate(Method::gradient, nullptr, steps)) return;
    task_->fetch_impulses();
    for (std::size_t index = 0; index < islands.size(); ++index) {
      const double share = static_cast<double>(islands[index]->constraints.size()) /
                           static_cast<double>(task_->shape.constraints);
      trackers[index].resume(task_->on_host().impulses(islands[index]->constraints),
                             best_.iterations,
                             share * step_cost * static_cast<double>(best_.iterations - before));
    }
  }

  /// Unless the check has passed, the status is the gravest of the islands'.
  void conclude(const std::deque<BestIterate>& trackers) {
    if (best_.status == Status::solved) return;
    for (const Status status : {Status::infeasible, Status::interrupted, Status::time_limit,
                                Status::iteration_limit, Status::stalled}) {
      best_.status = status;
      if (std::ranges::any_of(
              trackers, [status](const BestIterate& one) { return one.verdict() == status; })) {
        break;
      }
    }
    if (best_.status == Status::infeasible) {
      best_ = {.status = Status::infeasible,
               .method = Method::lemke,
               .iterations = best_.iterations,
               .error = best_.error};
    }
  }

  Task* task_;
  const Settings* settings_;
  const Stopwatch* stopwatch_;
  Deadline deadline_;
  HardIslands islands_;
  int runs_ = 0;
  /// The last run's.
  kernels::SolveState state_;
  Result best_{.error = HUGE_VAL};
  Progress reported_{.error = HUGE_VAL};
  double next_report_ = 0;
  bool gradient_fits_ = true;
  /// It names the result, even if sweeps go on to finish other islands.
  std::optional<Method> solved_by_;
};

void require_suitable(Method method, const Shape& shape) {
  if (method == Method::lemke && !shape.lcp) {
    throw InputError("method lemke solves only an Lcp; use auto, admm or newton");
  }
  if (method == Method::lemke && shape.rows > methods::kMostPivotedRows) {
    throw InputError(sentence("method lemke takes at most ", methods::kMostPivotedRows,
                              " rows, but the problem has ", shape.rows));
  }
}

}  // namespace

Method first_method(const Settings& settings, bool queued) {
  const Method method = settings.method;
  const bool named_variant = settings.variant != Variant::automatic;
  const char* obstacle = nullptr;
  if (settings.tolerance == 0) obstacle = "a tolerance of 0";
  if (named_variant) obstacle = "a named variant";
  if (queued && !named_variant) obstacle = "enqueue";
  if (method == Method::automatic) return obstacle != nullptr ? Method::pgs : method;
  if (method == Method::pgs || (method == Method::gradient && !named_variant)) return method;
  if (obstacle != nullptr) {
    throw InputError(sentence("method ", to_string(method), " cannot be used with ", obstacle,
                              "; only pgs ", named_variant ? "" : "and gradient ", "can"));
  }
  if (method > Method::gradient) {
    throw InputError(sentence("method ", to_string(method),
                              " solves no contact problem; use auto, ",
                              "pgs, gradient, admm, newton or lemke"));
  }
  return method;
}

Result solve(Task& task, const Settings& settings, const Stopwatch& stopwatch) {
  const Method method = first_method(settings, /*queued=*/false);
  if (method == Method::pgs || method == Method::gradient) {
    return kernels::result_of(task.iterate(method, settings, nullptr), task.placement.backend);
  }
  require_suitable(method, task.shape);
  Attempt attempt(task, settings, stopwatch);
  return method == Method::automatic ? attempt.solve_automatically()
                                     : attempt.solve_by_factorisation();
}

}  // namespace stiction::policy
