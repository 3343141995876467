#pragma once

#include <span>

#include "bench/friction_case.hpp"

namespace stiction::bench {

/// Reports each of Siconos's solvers on each case, if Siconos is there. Each runs on one thread of
/// a process of its own, up to `at_once` at a time. One that aborts or runs out of time is a miss.
void time_siconos(std::span<const FrictionCase> cases, int at_once, const Options& options);

}  // namespace stiction::bench
