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

/// Runs a started solve to its end, minding the clock, the stop token and the callback.
/// `sweep_seconds` is a rough guess, which sizes the first run of sweeps.
kernels::Course drive(kernels::Sweeper& sweeper, const Settings& settings, double sweep_seconds,
                      const Stopwatch& stopwatch);

/// Queues a whole solve that was started with `goal`, and never waits.
void drive_unattended(kernels::Sweeper& sweeper, const kernels::Goal& goal);

}  // namespace stiction
