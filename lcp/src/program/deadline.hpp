#pragma once

#include "driver.hpp"

namespace stiction::programs {

/// The time limit and the stop token, for work outside the driver's loop. Once it has passed it
/// stays so: a stage may just break off, and leave its caller to ask again.
class Deadline {
 public:
  /// One that never passes.
  Deadline() = default;
  Deadline(const Settings& settings, const Stopwatch& stopwatch)
      : settings_(&settings), stopwatch_(&stopwatch) {}

  [[nodiscard]] bool has_passed() const {
    return settings_ != nullptr &&
           (settings_->stop.stop_requested() || stopwatch_->seconds() >= settings_->time_limit);
  }

  /// Of a solve that it has ended.
  [[nodiscard]] Status status() const {
    return settings_->stop.stop_requested() ? Status::interrupted : Status::time_limit;
  }

 private:
  const Settings* settings_ = nullptr;
  const Stopwatch* stopwatch_ = nullptr;
};

}  // namespace stiction::programs
