#pragma once

#include "deadline.hpp"
#include "stiction/kernels/internal/solve_state.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction {

/// Throws InputError for a setting that is out of range.
void validate(const Settings& settings);

/// Sees every check of a running solve, and may end it as stalled.
class Watcher {
 public:
  virtual bool calls_off(const kernels::SolveState& state) = 0;

 protected:
  ~Watcher() = default;
};

/// Runs a started solve to its end, minding the clock, the stop token and the callback.
/// `sweep_seconds` is a rough guess, which sizes the first run of sweeps.
kernels::SolveState drive(kernels::Sweeper& sweeper, const Settings& settings, double sweep_seconds,
                          const Stopwatch& stopwatch, Watcher* watcher = nullptr);

}  // namespace stiction
