#pragma once

#include <span>

#include "contact/host_problem.hpp"
#include "driver.hpp"
#include "policy/placement.hpp"

namespace stiction {

inline kernels::StopCriteria criteria_of(const Settings& settings, Method method,
                                         Variant variant = Variant::automatic) {
  return {.tolerance = settings.tolerance,
          .max_sweeps = settings.max_iterations,
          .measure = settings.error_measure,
          .variant = method == Method::pgs ? variant : Variant::automatic,
          .min_sweeps = settings.min_iterations,
          .least_q = settings.least_q_norm,
          .method = method,
          .keeps_analysis = settings.keep_analysis};
}

/// One staged problem and its impulses, whatever their form, precision and memory.
class Task {
 public:
  Task(const policy::Shape& given, const policy::Placement& chosen, int threads)
      : shape(given), placement(chosen), host_threads(threads) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// Gauss-Seidel or gradient steps from the impulses, of which each island gets its best iterate.
  /// With no iterations, it is the float64 check. Of `limits` it heeds the counts, the time, the
  /// token and the callback. `watcher` may be null. Throws InputError for a bad value.
  /// A set-up that runs past its Overtime throws BrokenOff.
  virtual kernels::SolveState iterate(Method method, const Settings& limits, Watcher* watcher) = 0;

  /// As Sweeper::accelerate, for the run that is under way.
  virtual bool accelerate() { return false; }

  /// The kernels::IslandLabel of each constraint, in the latest run.
  virtual void read_islands(std::span<int> labels) const = 0;

  /// Made on first use, from a problem that a check has passed. Throws InputError if the copy of
  /// device arrays would not fit, and may throw BrokenOff past the deadline.
  virtual HostProblem& on_host() = 0;
  /// Copies the impulses to the problem on the host.
  virtual void fetch_impulses() = 0;
  /// Copies them back, and checks them under `limits` that allow no iteration. If that throws
  /// BrokenOff, the answer is as it was before.
  virtual kernels::SolveState store_impulses(const Settings& limits) = 0;

  policy::Shape shape;
  policy::Placement placement;
  int host_threads;
  /// About how long store_impulses() takes, where it can be broken off.
  double storing_seconds = 0;
  /// A GPU may factorise the largest islands.
  Device device = Device::cpu(1);
};

}  // namespace stiction
