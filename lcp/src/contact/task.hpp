#pragma once

#include <vector>

#include "contact/host_problem.hpp"
#include "driver.hpp"
#include "policy/placement.hpp"

namespace stiction {

/// One staged problem and its impulses, whatever their form, precision and memory.
class Task {
 public:
  Task(const policy::Shape& given, const policy::Placement& chosen)
      : shape(given), placement(chosen) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// Gauss-Seidel or gradient steps from the impulses, of which each island gets its best iterate.
  /// With no iterations, it is the float64 check. Of `limits` it heeds the counts, the time, the
  /// token and the callback. `watcher` may be null. Throws InputError for a bad value.
  virtual kernels::SolveState iterate(Method method, const Settings& limits, Watcher* watcher) = 0;

  /// The kernels::IslandLabel of each constraint, in the solve whose latest state that is.
  [[nodiscard]] virtual std::vector<int> islands(const kernels::SolveState& state) const = 0;

  /// Made on first use, from a problem that a check has passed. Throws InputError if the copy of
  /// device arrays would not fit.
  virtual HostProblem& on_host() = 0;
  /// These copy the impulses to the problem on the host, and back.
  virtual void fetch_impulses() = 0;
  virtual void store_impulses() = 0;

  policy::Shape shape;
  policy::Placement placement;
};

}  // namespace stiction
