#pragma once

// What follows from an island's impulses: its velocities, its error, and the work that they do.

#include "step/problem.hpp"

namespace stiction::step {

/// Sums the wrenches of the impulses.
void sum_wrenches(Problem& problem, const Island& island);

/// The float64 check. It sets the velocities from the impulses.
void measure(Problem& problem, Island& island);

/// The same, with the wrenches as they stand.
void measure_from_wrenches(Problem& problem, Island& island);

/// Stops a solved island whose velocities are all well within the tolerance, and says so. Its
/// contacts then stay as they are, and so does its answer.
bool come_to_rest(Problem& problem, const Island& island);

}  // namespace stiction::step
