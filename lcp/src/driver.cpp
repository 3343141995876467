#include "driver.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "stiction/kernels/errors.hpp"

namespace stiction {
namespace {

using When = kernels::Sweeper::When;

// Short enough for Ctrl-C to feel immediate, and long enough to hide a round trip to the GPU.
constexpr double kRunSeconds = 0.02;
constexpr double kMostSweepsPerRun = 1e6;

/// Returns nothing if the deadline ends it. The clock only cuts the sweeps into runs, and where the
/// cuts fall changes no arithmetic and no check.
std::optional<kernels::SolveState> run(kernels::Sweeper& sweeper, const Deadline& deadline,
                                       double sweep_seconds, const Stopwatch& stopwatch,
                                       Watcher* watcher) {
  for (std::int64_t sweeps = 0; !deadline.has_passed();) {
    const double begun = stopwatch.seconds();
    const double budget = std::min(kRunSeconds, deadline.seconds_left());
    sweeper.advance(std::llround(std::clamp(budget / sweep_seconds, 1.0, kMostSweepsPerRun)));
    sweeper.check(When::due);
    kernels::SolveState state = sweeper.state();
    if (!state.running) return state;

    sweep_seconds = (stopwatch.seconds() - begun) / static_cast<double>(state.sweeps - sweeps);
    sweeps = state.sweeps;
    deadline.report(sweeps, state.best_error);
    if (watcher != nullptr && state.checked_at == sweeps && watcher->calls_off(state)) {
      state.status = Status::stalled;
      return state;
    }
  }
  return std::nullopt;
}

}  // namespace

void validate(const Settings& settings) {
  if (!(settings.tolerance >= 0 && std::isfinite(settings.tolerance))) {
    throw InputError("tolerance must be finite and not negative");
  }
  if (settings.max_iterations < 0) throw InputError("max_iterations must not be negative");
  if (settings.min_iterations < 0) throw InputError("min_iterations must not be negative");
  if (!(settings.least_q_norm >= 0 && std::isfinite(settings.least_q_norm))) {
    throw InputError("least_q_norm must be finite and not negative");
  }
  if (!(settings.time_limit >= 0)) throw InputError("time_limit must be 0 seconds or more");
  if (!(settings.relaxation > 0 && settings.relaxation < 2)) {
    throw InputError("relaxation must lie strictly between 0 and 2");
  }
}

kernels::SolveState drive(kernels::Sweeper& sweeper, const Settings& settings, double sweep_seconds,
                          const Stopwatch& stopwatch, Watcher* watcher) {
  const double begun = stopwatch.seconds();
  sweeper.check(When::now);
  // Only a check delivers progress, so a long one must begin before the time is up. The first
  // may do only half the work of the others.
  const double spare = std::max(2 * (stopwatch.seconds() - begun) - Overtime::kSeconds / 2, 0.0);
  const Deadline deadline(settings, stopwatch, spare);
  try {
    if (auto last = run(sweeper, deadline, sweep_seconds, stopwatch, watcher)) return *last;
    sweeper.check(When::now);
  } catch (const kernels::cpu::BrokenOff&) {  // NOLINT(bugprone-empty-catch)
    // The answer of the last whole check stands.
  }
  kernels::SolveState state = sweeper.state();
  if (state.running) state.status = deadline.status();
  return state;
}

}  // namespace stiction
