#pragma once

#include <chrono>

#include "stiction/kernels/internal/course.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Throws InputError for a setting that is out of range.
void validate(const Settings& settings);

/// Sees every check of a running solve, and may end it as stalled.
class Watcher {
 public:
  virtual bool calls_off(const kernels::Course& course) = 0;

 protected:
  ~Watcher() = default;
};

/// Runs a started solve to its end, minding the clock, the stop token and the callback.
/// `sweep_seconds` is a rough guess, which sizes the first run of sweeps.
kernels::Course drive(kernels::Sweeper& sweeper, const Settings& settings, double sweep_seconds,
                      const Stopwatch& stopwatch, Watcher* watcher = nullptr);

/// Queues a whole solve that was started with `goal`, and never waits.
void drive_unattended(kernels::Sweeper& sweeper, const kernels::Goal& goal);

}  // namespace stiction
