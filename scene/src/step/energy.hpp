#pragma once

// The first law of a step: it adds no energy, however early its solve stops.

#include "step/problem.hpp"

namespace stiction::step {

/// Scales the measured impulses of an unsolved island back until they add no energy.
void guard_energy(Problem& problem, Island& island);

/// Scales the velocities instead, where the impulses do not give them.
void guard_velocities(Problem& problem, const Island& island);

/// Closing a loaded joint by a velocity is work, which can turn a taut chain into a catapult. So is
/// pressing on a wedge. Returns whether the measured step gains energy by that, and keeps the
/// account of it.
bool gains_by_biases(Problem& problem, Island& island);

}  // namespace stiction::step
