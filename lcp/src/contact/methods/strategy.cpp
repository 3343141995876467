// Which method runs when. Every choice here follows from counts, so that a solve repeats exactly.

#include "contact/methods/strategy.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <new>
#include <optional>

#include "contact/methods/admm.hpp"
#include "contact/methods/gradient.hpp"
#include "contact/methods/handover.hpp"
#include "contact/methods/newton.hpp"
#include "contact/methods/pivoting.hpp"
#include "messages.hpp"

namespace stiction::methods {
namespace {

// The methods that factorise may cost this many times what max_iterations sweeps would.
constexpr double kBudgetInSweepLimits = 10;

// The methods fail on different problems, so they take turns, with ever more patience.
struct Round {
  int admm_patience;
  int newton_patience;
};
constexpr std::array kRounds{Round{12, 100}, Round{60, 200}, Round{300, 400}, Round{1500, 800}};
// Pivoting is exact and needs no convexity, so it goes first where it is cheap.
constexpr int kMostRowsPivotedFirst = 64;
// Momentum takes hundreds of steps to build up.
constexpr std::int64_t kFewestGradientSteps = 1000;

/// One solve, which holds the best result so far while the caller's impulses hold its iterate.
class Attempt {
 public:
  Attempt(Task& task, const Settings& settings, const Stopwatch& stopwatch)
      : task_(&task), settings_(&settings), stopwatch_(&stopwatch), gradient_(task, stopwatch) {}

  Result solve_automatically() {
    Handover handover(*task_, *settings_);
    best_ = task_->sweep(*settings_, &handover);
    if (!handover.should_factorise(best_) && could_use_gradient()) {
      handover.watch_gradient(gradient_.step_cost(), best_);
      take_gradient_steps(&handover);
    }
    if (handover.should_factorise(best_)) {
      factorise(handover.analysis());
      if (could_use_gradient()) take_gradient_steps(nullptr);
    }
    if (best_.status == Status::stalled && handover.called_off_sweeps()) sweep_on();
    return best_;
  }

  Result solve_as_named() {
    best_ = check();
    best_.method = settings_->method;
    best_.variant = Variant::automatic;
    if (best_.status == Status::solved || best_.status == Status::invalid_input) return best_;
    if (settings_->method == Method::gradient) {
      take_gradient_steps(nullptr);
    } else {
      factorise(analyse(*task_, *settings_));
    }
    return best_;
  }

 private:
  /// The float64 check of the caller's impulses.
  Result check() { return task_->sweep({.max_iterations = 0}, nullptr); }

  /// Gives `x` to the caller if the check finds it better. Returns its error.
  double try_out(const Values& x, Method method, Backend backend) {
    const auto fits = [&](double value) { return std::abs(value) <= task_->shape.largest_impulse; };
    if (!std::all_of(x.begin(), x.end(), fits)) return best_.error;
    const Values kept = task_->impulses();
    task_->set_impulses(x);
    const double error = check().error;
    if (error < best_.error) {
      best_ = {
          .backend = backend, .method = method, .iterations = best_.iterations, .error = error};
    } else {
      task_->set_impulses(kept);
      check();  // for the velocities that go with them
    }
    return error;
  }

  void conclude(Status status) {
    best_.status = best_.error <= settings_->tolerance ? Status::solved : status;
  }

  /// The limits that are left after so many iterations. Each method knows only its own least error.
  [[nodiscard]] Settings after(std::int64_t iterations) {
    Settings rest = *settings_;
    rest.min_iterations = 0;
    rest.max_iterations -= iterations;
    if (!settings_->on_progress) return rest;
    rest.on_progress = [this, iterations](const Progress& now) {
      least_reported_ = std::min({least_reported_, best_.error, now.error});
      settings_->on_progress({iterations + now.iterations, least_reported_, now.seconds});
    };
    return rest;
  }

  void sweep_on() {
    const Result last = task_->sweep(after(best_.iterations), nullptr);
    const std::int64_t iterations = best_.iterations + last.iterations;
    if (last.error < best_.error) best_ = last;
    best_.status = last.status;
    best_.iterations = iterations;
  }

  bool could_use_gradient() {
    return best_.status == Status::stalled &&
           settings_->max_iterations - best_.iterations >= kFewestGradientSteps &&
           gradient_.is_possible();
  }

  void take_gradient_steps(Watcher* watcher) {
    Values x = task_->impulses();
    for (Aim aim(settings_->tolerance);;) {
      Settings limits = after(best_.iterations);
      limits.tolerance = aim.target();
      const Result run = gradient_.run(x, limits, watcher);
      best_.iterations += run.iterations;
      try_out(x, run.method, run.backend);
      // That they diverge on a matrix that is not semidefinite says nothing of the other methods.
      const bool named = settings_->method == Method::gradient;
      const bool gave_up =
          run.status == Status::solved || (run.status == Status::diverged && !named);
      conclude(gave_up ? Status::stalled : run.status);
      if (best_.status == Status::solved || run.status != Status::solved) return;
      if (run.error == 0 || !aim.sharpen(run.error)) return;
    }
  }

  void factorise(const Analysis& analysis) {
    const Settings limits = after(0);
    std::optional<Referee> referee;
    const auto try_best = [&](const Values& x) {
      const Method method = referee->best_method();
      return try_out(x, method,
                     method == Method::gradient ? task_->shape.device.backend() : Backend::cpu);
    };
    referee.emplace(analysis.system, task_->impulses(), best_, limits, *stopwatch_, try_best);
    if (settings_->method == Method::automatic) {
      referee->set_budget(kBudgetInSweepLimits * task_->shape.sweep_cost *
                          static_cast<double>(settings_->max_iterations));
    }
    try {
      take_turns(analysis, *referee);
    } catch (const std::bad_alloc&) {
      // Pivoting for stability can outgrow the plan. The best iterate so far still stands.
      referee->end(Status::stalled);
    }
    if (referee->verdict() != Status::solved && referee->best_error() < best_.error) {
      try_best(analysis.system.to_given_units(referee->best()));
    }
    conclude(referee->verdict().value_or(Status::stalled));
    if (best_.status == Status::infeasible) {
      best_ = {.status = Status::infeasible, .method = Method::lemke, .error = best_.error};
    }
    best_.iterations = referee->iterations();
  }

  void take_turns(const Analysis& analysis, Referee& referee) {
    const ScaledSystem& system = analysis.system;
    const Method method = settings_->method;
    if (method == Method::lemke) return run_pivoting(system, referee);
    const bool automatic = method == Method::automatic;
    const bool pivots = automatic && system.is_lcp() && system.rows() <= kMostPivotedRows;
    const std::size_t pivoting_round = system.rows() <= kMostRowsPivotedFirst ? 0 : 1;
    for (std::size_t round = 0; round < kRounds.size() && !referee.verdict(); ++round) {
      if (pivots && round == pivoting_round) run_pivoting(system, referee);
      const double spent_before = referee.spent();
      if (method != Method::newton) run_admm(analysis, referee, kRounds.at(round).admm_patience);
      if (method != Method::admm) run_newton(analysis, referee, kRounds.at(round).newton_patience);
      if (referee.at_rounding_level()) return;
      if (automatic) give_gradient_a_turn(system, referee, referee.spent() - spent_before);
    }
  }

  void give_gradient_a_turn(const ScaledSystem& system, Referee& referee, double cost) {
    if (referee.verdict() || !gradient_.is_possible()) return;
    Settings limits = after(referee.iterations());
    // Half of the iterations stay for the later rounds.
    limits.max_iterations = std::llround(
        std::min(cost / gradient_.step_cost(), static_cast<double>(limits.max_iterations) / 2));
    limits.tolerance = referee.target();
    if (limits.max_iterations < kFewestGradientSteps) return;
    Values x = system.to_given_units(referee.best());
    const Result run = gradient_.run(x, limits, nullptr);
    referee.begin_turn(Method::gradient);
    referee.count(run.iterations, gradient_.step_cost());
    x = system.from_given_units(x);
    Values u;
    system.velocities(x, u);
    referee.offer(x, u);
  }

  Task* task_;
  const Settings* settings_;
  const Stopwatch* stopwatch_;
  Gradient gradient_;
  Result best_;
  double least_reported_ = HUGE_VAL;
};

void require_suitable(Method method, const Task::Shape& shape) {
  if (method > Method::gradient) {
    throw InputError(sentence("method ", to_string(method),
                              " solves no contact problem; use auto, ",
                              "pgs, gradient, admm, newton or lemke"));
  }
  if (method == Method::lemke && !shape.lcp) {
    throw InputError("method lemke solves only an Lcp; use auto, admm or newton");
  }
  if (method == Method::lemke && shape.rows > kMostPivotedRows) {
    throw InputError(sentence("method lemke takes at most ", kMostPivotedRows,
                              " rows, but the problem has ", static_cast<int>(shape.rows)));
  }
}

}  // namespace

void require_gauss_seidel(const Settings& settings, const char* obstacle) {
  if (settings.method == Method::automatic || settings.method == Method::pgs) return;
  throw InputError(sentence("method ", to_string(settings.method), " cannot be used with ",
                            obstacle, "; only pgs can"));
}

bool may_leave_gauss_seidel(const Settings& settings) {
  const char* obstacle = nullptr;
  if (settings.tolerance == 0) obstacle = "a tolerance of 0";
  if (settings.variant != Variant::automatic) obstacle = "a named variant";
  if (obstacle != nullptr) require_gauss_seidel(settings, obstacle);
  return obstacle == nullptr && settings.method != Method::pgs;
}

Result solve(Task& task, const Settings& settings, const Stopwatch& stopwatch) {
  require_suitable(settings.method, task.shape);
  Attempt attempt(task, settings, stopwatch);
  return settings.method == Method::automatic ? attempt.solve_automatically()
                                              : attempt.solve_as_named();
}

}  // namespace stiction::methods
