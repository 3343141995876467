#pragma once

#include <memory>

#include "contact/methods/strategy.hpp"

namespace stiction::methods {

/// Gradient steps on a task's device. Its copy of the problem is made on first use.
class Gradient {
 public:
  Gradient(const Task& task, const Stopwatch& stopwatch) : task_(&task), stopwatch_(&stopwatch) {}

  /// In nominal seconds. Throws InputError or DeviceError if the copy would not fit.
  [[nodiscard]] double step_cost();

  /// Whether the copy fits.
  [[nodiscard]] bool is_possible();

  /// Goes on from `x`, which gets the best iterate. `watcher` may be null.
  Result run(Values& x, const Settings& limits, Watcher* watcher);

 private:
  void prepare();

  const Task* task_;
  const Stopwatch* stopwatch_;
  std::unique_ptr<kernels::GradientSweeper> sweeper_;
  double step_cost_ = 0;
  bool too_large_ = false;
};

}  // namespace stiction::methods
