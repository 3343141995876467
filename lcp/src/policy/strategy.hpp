#pragma once

#include "policy/hard_islands.hpp"

namespace stiction::policy {

/// Throws InputError if the settings name a method that they, or the queue, rule out.
void require_possible(const Settings& settings, bool queued);

/// The launches of a queued solve, which must be chosen before anything is known of its course.
struct QueuedStages {
  kernels::StopCriteria first{};
  /// Whether the islands that are left are then factorised. Gradient steps come last, to check them
  /// and to go on with any that were too large.
  bool factorises = false;
};
QueuedStages queued_stages(const Settings& settings, const Shape& shape, Variant variant);

/// Solves by `settings.method`. `islands` is only workspace.
Result solve(Task& task, HardIslands& islands, const Settings& settings,
             const Stopwatch& stopwatch);

}  // namespace stiction::policy
