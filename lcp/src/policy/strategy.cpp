// Which method runs when. Every choice here follows from counts, so that a solve repeats exactly.

#include "policy/strategy.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <new>
#include <utility>

#include "contact/methods/pivoting.hpp"
#include "messages.hpp"
#include "policy/constants.hpp"
#include "policy/island_turns.hpp"
#include "policy/switch_policy.hpp"

namespace stiction::policy {
namespace {

/// The status of a solve is the gravest of its islands'.
bool is_less_grave(Status a, Status b) {
  constexpr std::array kOrder{Status::solved,    Status::stalled,    Status::iteration_limit,
                              Status::diverged,  Status::time_limit, Status::interrupted,
                              Status::infeasible};
  return std::ranges::find(kOrder, a) < std::ranges::find(kOrder, b);
}

/// Ends a run once the islands that are left have no answer.
struct UntilObstructed final : Watcher {
  explicit UntilObstructed(HardIslands& given) : islands(&given) {}

  bool calls_off(const kernels::SolveState& state) override {
    return state.sweeps >= least_iterations && islands->only_obstructed_are_open(state);
  }

  HardIslands* islands;
  std::int64_t least_iterations = 0;
};

/// One solve, which holds the best result so far while the task's impulses hold its iterate.
class Attempt {
 public:
  Attempt(Task& task, HardIslands& islands, const Settings& settings, const Stopwatch& stopwatch)
      : task_(&task),
        settings_(&settings),
        stopwatch_(&stopwatch),
        deadline_(settings, stopwatch),
        islands_(&islands) {
    islands.begin(task, settings, deadline_);
  }

  Result solve() {
    try {
      return settings_->method == Method::automatic ? solve_automatically()
                                                    : solve_by_factorisation();
    } catch (const kernels::cpu::BrokenOff&) {
      if (runs_ == 0) throw;
      return stopped();
    }
  }

 private:
  Result stopped() {
    best_.status = deadline_.status();
    return best_;
  }

  Result solve_automatically() {
    SwitchPolicy policy(*task_, *islands_, *settings_);
    take_turns(policy);
    if (best_.status == Status::stalled && policy.called_off_sweeps()) {
      until_obstructed_.least_iterations = obstruction_ == Status::diverged ? kSweepsForWedge : 0;
      if (until_obstructed_.least_iterations > 0 || !only_obstructed_are_open()) {
        iterate(Method::pgs, rest(), &until_obstructed_);
      }
    }
    if (obstruction_ && best_.status != Status::solved) take_back_obstructed();
    if (solved_by_ && best_.method == Method::pgs) {
      best_ = {.status = best_.status,
               .method = *solved_by_,
               .iterations = best_.iterations,
               .error = best_.error};
    }
    return best_;
  }

  Result solve_by_factorisation() {
    iterate(Method::pgs, only_a_check(), nullptr);
    best_.method = settings_->method;
    best_.variant = Variant::automatic;
    if (best_.status == Status::solved || best_.status == Status::invalid_input) return best_;
    if (!deadline_.has_passed()) islands_->choose_all(state_);
    if (deadline_.has_passed()) return stopped();
    factorise();
    report_obstruction();
    best_.method = settings_->method;
    return best_;
  }

  /// Sweeps, gradient steps and factorisations, each for as long as the policy lets it run.
  void take_turns(SwitchPolicy& policy) {
    for (Method method = task_->shape.has_sweeps ? Method::pgs : Method::gradient;;) {
      policy.watch(method, best_.iterations);
      if (!try_to_iterate(method, &policy)) break;
      // Plain sweeps come last, and tell whether it was only the momentum that diverged.
      if (policy.is_accelerated() && best_.status == Status::diverged) {
        best_.status = Status::stalled;
      }
      if (policy.chooses_islands(state_)) {
        factorise();
        // Islands that were too dear go on as they were, and the others get gradient steps last.
        if (has_untried_islands()) continue;
        if (could_use_gradient()) try_to_iterate(Method::gradient, &until_obstructed_);
        break;
      }
      const bool gave_up = best_.status == Status::stalled || best_.status == Status::diverged;
      if (gave_up && deadline_.has_passed()) best_.status = deadline_.status();
      if (std::exchange(method, Method::gradient) == Method::gradient || !could_use_gradient()) {
        break;
      }
    }
  }

  /// The limits that are left. Each method knows only its own least error and its own iterations.
  [[nodiscard]] Settings rest() {
    Settings limits = *settings_;
    const std::int64_t before = best_.iterations;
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
    islands_->forget_state();
    record(method, task_->iterate(method, limits, watcher));
  }

  void record(Method method, const kernels::SolveState& state) {
    state_ = state;
    const Result run = kernels::result_of(state_, task_->placement.backend);
    const std::int64_t iterations = best_.iterations + run.iterations;
    if (runs_++ == 0 || (run.error < best_.error && run.iterations > 0)) best_ = run;
    // Gradient steps round their check otherwise, so it counts only if they have changed anything.
    if (method == Method::pgs || run.status == Status::solved) best_.error = run.error;
    best_.iterations = iterations;
    // That gradient steps diverge on a matrix that is not semidefinite says nothing of the others.
    best_.status =
        method == Method::gradient && run.status == Status::diverged ? Status::stalled : run.status;
  }

  [[nodiscard]] Settings only_a_check() const {
    Settings limits = *settings_;
    limits.max_iterations = 0;
    return limits;
  }

  /// Makes the impulses on the host the answer, with their check. `origin` tells who found them.
  void store_impulses(Result origin) {
    islands_->forget_state();
    const kernels::SolveState state = task_->store_impulses(only_a_check());
    origin.iterations = best_.iterations;
    best_ = origin;
    record(Method::pgs, state);
  }

  /// Returns false if the workspace of gradient steps does not fit.
  bool try_to_iterate(Method method, Watcher* watcher) {
    try {
      iterate(method, rest(), watcher);
    } catch (const DeviceError&) {
      if (method == Method::pgs) throw;
      gradient_fits_ = false;
    } catch (const std::bad_alloc&) {
      if (method == Method::pgs) throw;
      gradient_fits_ = false;
    }
    return method == Method::pgs || gradient_fits_;
  }

  bool only_obstructed_are_open() { return islands_->only_obstructed_are_open(state_); }

  [[nodiscard]] bool could_use_gradient() {
    return best_.status == Status::stalled && gradient_fits_ && !only_obstructed_are_open() &&
           settings_->max_iterations - best_.iterations >= kFewestGradientSteps;
  }

  bool has_untried_islands() {
    return best_.status == Status::stalled &&
           !std::ranges::all_of(islands_->open(state_), &HardIsland::settled);
  }

  /// Gives the chosen islands their turn. Each has its own iterations, which count side by side.
  void factorise() {
    const Settings limits = rest();
    const double budget = kBudgetInSweepLimits * task_->placement.sweep_cost *
                          static_cast<double>(settings_->max_iterations);
    const std::span<HardIsland* const> islands = islands_->chosen();
    // All that the islands gain would be lost with a check that is broken off.
    const Deadline deadline(*settings_, *stopwatch_,
                            std::max(task_->storing_seconds - Overtime::kSeconds / 2, 0.0));
    fetch_impulses();
    task_->on_host().remember_impulses();
    solve_islands(
        *task_, islands,
        {limits, deadline, *stopwatch_, settings_->method == Method::automatic ? budget : HUGE_VAL,
         /*reports_error=*/islands_->open(state_).size() == 1});

    const Result before = best_;
    Result found = best_;
    Status status = deadline.has_passed() ? deadline.status() : Status::stalled;
    for (const HardIsland* island : islands) {
      const auto [verdict, method, iterations] = island->result;
      if (island->is_obstructed()) {
        obstruction_ = std::max(obstruction_.value_or(verdict), verdict, is_less_grave);
      } else {
        status = std::max(status, verdict, is_less_grave);
      }
      best_.iterations = std::max(best_.iterations, before.iterations + iterations);
      if (method == Method::automatic) continue;
      found = {.method = method, .error = before.error};
      if (verdict == Status::solved) solved_by_ = method;
    }
    // The check of a large problem takes long, and these impulses have had theirs.
    const bool is_unchanged = !obstruction_ && std::ranges::all_of(islands, [](HardIsland* island) {
      return island->result.method == Method::automatic;
    });
    if (is_unchanged && deadline.has_passed()) {
      best_.status = deadline.status();
      return;
    }
    store_impulses(found);
    if (best_.error > before.error) take_back(before);
    if (best_.status != Status::solved) best_.status = status;
    if (obstruction_) task_->on_host().remember_impulses();
  }

  /// An island that has no answer keeps the impulses of its own turn, which later runs inflate.
  void fetch_impulses() {
    task_->fetch_impulses();
    if (!obstruction_) return;
    for (const HardIsland* island : islands_->open(state_)) {
      if (island->is_obstructed()) task_->on_host().restore_impulses(island->members);
    }
  }

  void take_back_obstructed() {
    const Status status = best_.status;
    fetch_impulses();
    store_impulses(best_);
    if (best_.status != Status::solved) best_.status = status;
    report_obstruction();
  }

  /// A wedge may have been solved since its turn.
  void report_obstruction() {
    if (!obstruction_ || best_.status == Status::solved) return;
    for (const HardIsland* island : islands_->open(state_)) {
      if (island->is_obstructed()) {
        best_.status = std::max(best_.status, island->result.status, is_less_grave);
      }
    }
  }

  /// Huge impulses can cancel in a method's own sums, and not in those of the check.
  void take_back(const Result& before) {
    for (const HardIsland* island : islands_->open(state_)) {
      task_->on_host().restore_impulses(island->members);
    }
    store_impulses(before);
  }

  Task* task_;
  const Settings* settings_;
  const Stopwatch* stopwatch_;
  Deadline deadline_;
  HardIslands* islands_;
  int runs_ = 0;
  /// The last run's.
  kernels::SolveState state_;
  Result best_{.error = HUGE_VAL};
  Progress reported_{.error = HUGE_VAL};
  bool gradient_fits_ = true;
  /// The gravest verdict on an island that seems to have no answer. The others go on without it.
  std::optional<Status> obstruction_;
  UntilObstructed until_obstructed_{*islands_};
  /// It names the result, even if sweeps go on to finish other islands.
  std::optional<Method> solved_by_;
};

/// A fixed count of sweeps, or a named schedule, leaves `automatic` no choice.
Method resolved_method(const Settings& settings) {
  const bool sweeps_only = settings.tolerance == 0 || settings.variant != Variant::automatic;
  return settings.method == Method::automatic && sweeps_only ? Method::pgs : settings.method;
}

void require_suitable(Method method, const Shape& shape) {
  if (method == Method::lemke && !shape.lcp) {
    throw InputError("method lemke solves only an Lcp; use auto, newton or interior-point");
  }
  if (method == Method::lemke && shape.rows > methods::kMostPivotedRows) {
    throw InputError(sentence("method lemke takes at most ", methods::kMostPivotedRows,
                              " rows, but the problem has ", shape.rows));
  }
}

}  // namespace

void require_possible(const Settings& settings, bool queued) {
  const Method method = settings.method;
  if (method == Method::automatic || method == Method::pgs) return;
  if (method > Method::interior_point) {
    throw InputError(sentence("method ", to_string(method),
                              " solves no contact problem; use auto, ",
                              "pgs, gradient, newton, interior-point, admm or lemke"));
  }
  const auto refuse = [method](const char* obstacle, const char* others) {
    throw InputError(sentence("method ", to_string(method), " cannot be used with ", obstacle,
                              "; only ", others, " can"));
  };
  if (settings.variant != Variant::automatic) refuse("a named variant", "pgs");
  if (method == Method::gradient) return;
  if (settings.tolerance == 0) refuse("a tolerance of 0", "pgs and gradient");
  if (queued && (method == Method::admm || method == Method::lemke)) {
    refuse("enqueue", "pgs, gradient, newton and interior-point");
  }
}

QueuedStages queued_stages(const Settings& settings, const Shape& shape, Variant variant) {
  const Method method = resolved_method(settings);
  if (method == Method::pgs || method == Method::gradient) {
    return {criteria_of(settings, method, variant)};
  }
  if (method != Method::automatic) {
    kernels::StopCriteria check = criteria_of(settings, Method::gradient);
    check.max_sweeps = 0;
    return {check, /*factorises=*/true};
  }
  kernels::StopCriteria sweeps = criteria_of(settings, Method::pgs, variant);
  const std::size_t most = shape.form == Shape::Form::bodies ? kMostQueuedConstraints
                           : shape.rows > shape.constraints  ? kMostQueuedMatrixRows / 3
                                                             : kMostQueuedMatrixRows;
  if (settings.max_iterations < kLeastLimitForQueuedFactorisation ||
      (shape.worlds == 0 && shape.constraints > most)) {
    return {sweeps};
  }
  sweeps.most_brief_constraints = static_cast<int>(most);
  sweeps.brief_sweeps = std::clamp(settings.min_iterations, kQueuedSweeps, settings.max_iterations);
  return {sweeps, /*factorises=*/true};
}

Result solve(Task& task, HardIslands& islands, const Settings& settings,
             const Stopwatch& stopwatch) {
  require_possible(settings, /*queued=*/false);
  const Method method = resolved_method(settings);
  if (method == Method::pgs || method == Method::gradient) {
    return kernels::result_of(task.iterate(method, settings, nullptr), task.placement.backend);
  }
  require_suitable(method, task.shape);
  return Attempt(task, islands, settings, stopwatch).solve();
}

}  // namespace stiction::policy
