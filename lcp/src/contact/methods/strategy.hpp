#pragma once

#include "contact/methods/system.hpp"
#include "driver.hpp"

namespace stiction::methods {

/// One problem and the caller's impulses, whatever their form, precision and memory.
class Task {
 public:
  struct Shape {
    double rows = 0;
    double sweep_cost = 0;       ///< In nominal seconds.
    double copy_cost = 0;        ///< Of setting up gradient steps.
    double largest_impulse = 0;  ///< That the caller's precision can hold.
    bool lcp = false;
    Device device = Device::cpu(1);  ///< Where it is swept.
  };

  Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// Gauss-Seidel from the caller's impulses, which get the best iterate. With no sweeps, it is the
  /// float64 check. Of `limits` it heeds the counts, the time, the token and the callback.
  /// `watcher` may be null. Throws InputError for a bad value.
  virtual Result sweep(const Settings& limits, Watcher* watcher) = 0;

  /// About the most nonzeros that W can have. This and what follows need a problem that a check has
  /// passed.
  [[nodiscard]] virtual double most_entries() const = 0;
  [[nodiscard]] virtual System assemble() const = 0;
  [[nodiscard]] virtual kernels::GradientProblem gradient_form() const = 0;

  /// The caller's impulses, in the order of the system's rows.
  [[nodiscard]] virtual Values impulses() const = 0;
  virtual void set_impulses(const Values& x) = 0;

  Shape shape;
};

/// Throws InputError if the settings name another method, which the `obstacle` rules out.
void require_gauss_seidel(const Settings& settings, const char* obstacle);

/// Whether a solve may use other methods. Throws InputError if it may not, and yet names one.
bool may_leave_gauss_seidel(const Settings& settings);

/// Solves by `settings.method`, where it may leave Gauss-Seidel.
Result solve(Task& task, const Settings& settings, const Stopwatch& stopwatch);

}  // namespace stiction::methods
