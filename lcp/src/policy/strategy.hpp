#pragma once

#include "contact/task.hpp"

namespace stiction::policy {

/// The method that a solve begins with, which for a queued one is also its last. Throws InputError
/// if the settings name one that they, or the queue, rule out.
Method first_method(const Settings& settings, bool queued);

/// Solves by `settings.method`.
Result solve(Task& task, const Settings& settings, const Stopwatch& stopwatch);

}  // namespace stiction::policy
