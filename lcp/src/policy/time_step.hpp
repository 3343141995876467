#pragma once

// What `auto` means for an island of a time step, where sweeps are a budget and not a safeguard.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "policy/constants.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction::policy {

/// The default limit on its sweeps. `iterations` are those that the engine's own solver would take.
inline std::int64_t sweeps_in_step(int constraints, Backend backend, int iterations) {
  const double factor =
      std::max(kSmallIslandFactor * kSmallIsland / std::max(constraints, kSmallIsland),
               backend == Backend::cuda ? kLargeIslandFactorOnGpu : kLargeIslandFactorOnCpu);
  return std::llround(factor * iterations);
}

/// How many steps of Newton's method follow such sweeps, out of a limit of `most_sweeps` on the
/// CPU. A user who has chosen that limit is willing to pay for a small miss too.
inline std::int64_t newton_steps_in_step(int constraints, const Result& swept,
                                         std::int64_t most_sweeps, bool chosen) {
  const bool unfinished =
      swept.status == Status::iteration_limit || swept.status == Status::stalled;
  const bool affordable =
      constraints <= kLargestHandedOn && most_sweeps >= kFewestSweepsForHandingOn;
  const bool worthwhile = constraints <= kSmallIsland || chosen || swept.error > kGlaringError;
  return unfinished && affordable && worthwhile ? most_sweeps / kSweepsPerNewtonStep : 0;
}

}  // namespace stiction::policy
