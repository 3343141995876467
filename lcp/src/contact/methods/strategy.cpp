// Which method runs when. Every choice here follows from counts, so that a solve repeats exactly.

#include "contact/methods/strategy.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <new>
#include <optional>

#include "contact/messages.hpp"
#include "contact/methods/admm.hpp"
#include "contact/methods/newton.hpp"
#include "contact/methods/pivoting.hpp"

namespace stiction::methods {
namespace {

// Gauss-Seidel keeps a problem that it is on course to finish within this many more sweeps, or for
// less than the cost of this many factorisations.
constexpr double kSweepsWorthWaitingFor = 150;
constexpr double kFactorisationsPerSolve = 6;
// Its first sweeps say little about its rate.
constexpr double kFewestSweeps = 32;
// A factorisation cannot be interrupted, and a wrong forecast wastes it. So it may cost a few times
// what the sweeps have so far while that is brief, and no more than they have once it is long.
constexpr double kPausePerSpent = 4;
constexpr double kBriefPause = 0.05;
// The other methods may cost this many times what max_iterations sweeps would.
constexpr double kBudgetInSweepLimits = 10;

// ADMM and Newton fail on different problems, so they take turns, with ever more patience.
struct Round {
  int admm_patience;
  int newton_patience;
};
constexpr std::array kRounds{Round{12, 100}, Round{60, 200}, Round{300, 400}, Round{1500, 800}};
// Pivoting is exact and needs no convexity, so it goes first where it is cheap.
constexpr int kMostRowsPivotedFirst = 64;

/// The float64 check of the caller's impulses.
Result check(Task& task) { return task.sweep({.max_iterations = 0}, nullptr); }

Analysis analyse(const Task& task, const Settings& settings) {
  require_room_for_system(task.most_entries());
  return {task.assemble(), settings};
}

/// Watches Gauss-Seidel, and stops it once a factorisation promises to be faster.
class Handover final : public Watcher {
 public:
  Handover(const Task& task, const Settings& settings) : task_(&task), settings_(&settings) {}

  bool calls_off(const kernels::Course& course) override {
    const auto sweeps = static_cast<double>(course.sweeps);
    const double ahead = std::min(forecast(sweeps, course.best_error),
                                  static_cast<double>(settings_->max_iterations) - sweeps);
    if (sweeps < kFewestSweeps || course.sweeps < settings_->min_iterations) return false;
    if (ahead < kSweepsWorthWaitingFor) return false;
    const double spent = sweeps * task_->shape.sweep_cost;
    const double pause = std::min(kPausePerSpent * spent, kBriefPause + spent);
    called_off_ =
        affords(std::min(pause, ahead * task_->shape.sweep_cost / kFactorisationsPerSolve));
    return called_off_;
  }

  /// Whether other methods should go on from where the sweeps ended.
  bool is_due(const Result& swept) {
    if (swept.status != Status::stalled && swept.status != Status::diverged) return false;
    const auto left = static_cast<double>(settings_->max_iterations - swept.iterations);
    return called_off_ || affords(left * task_->shape.sweep_cost);
  }

  [[nodiscard]] bool called_off() const { return called_off_; }
  [[nodiscard]] const Analysis& analysis() const { return *analysis_; }

 private:
  /// The sweeps to the tolerance, at the rate since the last check.
  double forecast(double sweeps, double error) {
    const double rate = std::log(last_error_ / error) / (sweeps - last_sweeps_);
    last_sweeps_ = sweeps;
    last_error_ = error;
    return rate > 0 ? std::log(error / settings_->tolerance) / rate : HUGE_VAL;
  }

  /// Whether a factorisation is within this cost. Each estimate is dearer and better than the last.
  bool affords(double affordable) {
    if (too_large_ || least_factor_cost(task_->shape.rows, 0) > affordable) return false;
    try {
      if (!entries_) entries_ = task_->most_entries();
      if (least_factor_cost(task_->shape.rows, *entries_) > affordable) return false;
      if (!analysis_) analysis_ = std::make_unique<Analysis>(analyse(*task_, *settings_));
      return analysis_->factor_cost <= affordable;
    } catch (const InputError&) {
      too_large_ = true;
    } catch (const std::bad_alloc&) {
      too_large_ = true;
    }
    return false;
  }

  const Task* task_;
  const Settings* settings_;
  double last_sweeps_ = 0;
  double last_error_ = 0;
  std::optional<double> entries_;
  std::unique_ptr<Analysis> analysis_;
  bool too_large_ = false;
  bool called_off_ = false;
};

void take_turns(const Analysis& analysis, Method method, Referee& referee) {
  const ScaledSystem& system = analysis.system;
  if (method == Method::lemke) return run_pivoting(system, referee);
  const bool pivots =
      method == Method::automatic && system.is_lcp() && system.rows() <= kMostPivotedRows;
  const std::size_t pivoting_round = system.rows() <= kMostRowsPivotedFirst ? 0 : 1;
  for (std::size_t round = 0; round < kRounds.size() && !referee.verdict(); ++round) {
    if (pivots && round == pivoting_round) run_pivoting(system, referee);
    if (method != Method::newton) {
      run_admm(analysis, referee, kRounds.at(round).admm_patience);
    }
    if (method != Method::admm) {
      run_newton(analysis, referee, kRounds.at(round).newton_patience);
    }
    if (referee.at_rounding_level()) return;
  }
}

/// Goes on from `so_far`, and leaves the caller with whichever impulses the check finds best.
Result improve(Task& task, const Analysis& analysis, const Result& so_far, const Settings& settings,
               const Stopwatch& stopwatch) {
  Result best = so_far;
  Values kept = task.impulses();
  std::optional<Referee> referee;
  const auto try_out = [&](const Values& x) {
    const auto fits = [&](double value) { return std::abs(value) <= task.shape.largest_impulse; };
    if (!std::all_of(x.begin(), x.end(), fits)) return best.error;
    task.set_impulses(x);
    const double error = check(task).error;
    if (error < best.error) {
      best = {.method = referee->best_method(), .error = error};
      kept = x;
    } else {
      task.set_impulses(kept);
      check(task);  // for the velocities that go with them
    }
    return error;
  };
  referee.emplace(analysis.system, kept, so_far, settings, stopwatch, try_out);
  if (settings.method == Method::automatic) {
    referee->set_budget(kBudgetInSweepLimits * task.shape.sweep_cost *
                        static_cast<double>(settings.max_iterations));
  }
  try {
    take_turns(analysis, settings.method, *referee);
  } catch (const std::bad_alloc&) {
    // Pivoting for stability can outgrow the plan. The best iterate so far still stands.
    referee->end(Status::stalled);
  }
  if (referee->verdict() != Status::solved && referee->best_error() < best.error) {
    try_out(analysis.system.to_given_units(referee->best()));
  }
  best.status = referee->verdict().value_or(Status::stalled);
  if (best.error <= settings.tolerance) best.status = Status::solved;
  if (best.status == Status::infeasible) best.method = Method::lemke;
  best.iterations = referee->iterations();
  return best;
}

Result solve_automatically(Task& task, const Settings& settings, const Stopwatch& stopwatch) {
  Handover handover(task, settings);
  const Result swept = task.sweep(settings, &handover);
  if (!handover.is_due(swept)) return swept;
  const Result improved = improve(task, handover.analysis(), swept, settings, stopwatch);
  if (improved.status != Status::stalled || !handover.called_off()) return improved;

  // Gauss-Seidel was only slow, so it has the last word.
  Settings rest = settings;
  rest.min_iterations = 0;
  rest.max_iterations -= improved.iterations;
  if (settings.on_progress) {
    rest.on_progress = [&](const Progress& now) {
      settings.on_progress({improved.iterations + now.iterations, now.error, now.seconds});
    };
  }
  Result last = task.sweep(rest, nullptr);
  last.iterations += improved.iterations;
  if (last.error < improved.error) return last;
  Result result = improved;
  result.status = last.status;
  result.iterations = last.iterations;
  return result;
}

Result solve_as_named(Task& task, const Settings& settings, const Stopwatch& stopwatch) {
  if (settings.method > Method::lemke) {
    throw InputError("method " + std::string(to_string(settings.method)) +
                     " solves no contact problem; use auto, pgs, admm, newton or lemke");
  }
  if (settings.method == Method::lemke && !task.shape.lcp) {
    throw InputError("method lemke solves only an Lcp; use auto, admm or newton");
  }
  if (settings.method == Method::lemke && task.shape.rows > kMostPivotedRows) {
    throw InputError(sentence("method lemke takes at most ", kMostPivotedRows,
                              " rows, but the problem has ", static_cast<int>(task.shape.rows)));
  }
  Result start = check(task);
  start.method = settings.method;
  start.variant = Variant::automatic;
  if (start.status == Status::solved) return start;
  return improve(task, analyse(task, settings), start, settings, stopwatch);
}

}  // namespace

void require_gauss_seidel(const Settings& settings, const char* obstacle) {
  if (settings.method == Method::automatic || settings.method == Method::pgs) return;
  throw InputError(sentence("method ", to_string(settings.method), " cannot be used with ",
                            obstacle, "; only pgs can"));
}

bool may_leave_gauss_seidel(const Settings& settings, bool touches_device) {
  const char* obstacle = touches_device ? "arrays in device memory" : nullptr;
  if (settings.tolerance == 0) obstacle = "a tolerance of 0";
  if (settings.variant != Variant::automatic) obstacle = "a named variant";
  if (obstacle != nullptr) require_gauss_seidel(settings, obstacle);
  return obstacle == nullptr && settings.method != Method::pgs;
}

Result solve(Task& task, const Settings& settings, const Stopwatch& stopwatch) {
  return settings.method == Method::automatic ? solve_automatically(task, settings, stopwatch)
                                              : solve_as_named(task, settings, stopwatch);
}

}  // namespace stiction::methods
