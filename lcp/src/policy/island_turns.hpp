#pragma once

#include <span>

#include "policy/hard_islands.hpp"

namespace stiction::policy {

/// What the islands of one turn may spend.
struct TurnLimits {
  /// Their callback is called on this thread, with the iterations of one island.
  const Settings& settings;
  const Deadline& deadline;
  const Stopwatch& stopwatch;
  /// In nominal seconds, which the islands share by their sizes.
  double budget = 0;
  /// Whether the error of an island is that of the whole problem.
  bool reports_error = false;
};

/// Solves each of some planned islands by the methods that factorise, and fills its result. The
/// threads share a large island, and each takes small ones.
void solve_islands(Task& task, std::span<HardIsland* const> islands, const TurnLimits& limits);

}  // namespace stiction::policy
