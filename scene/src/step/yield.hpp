#pragma once

// The stiffness of an island's constraints, and what becomes of those that cannot be met.

#include "step/problem.hpp"

namespace stiction::step {

/// No correction can move a body out of overlaps from opposite sides. So those get a target, and
/// press on it. That is the force of a kinematic gripper.
void press_squeezed_bodies(Problem& problem, Island& island);

/// Takes that back where it would shoot a body out of a wedge. A correction then moves the body.
void release_pressed_contacts(Problem& problem, Island& island);

/// An island that yields gets as much give as it takes to keep its conflict's impulses moderate.
void set_give(Problem& problem, const Island& island);

/// The most by which an impulse has grown past the load at which the island yields, if it has
/// targets.
double overload_of(Problem& problem, const Island& island);

/// A loop of joints that are slightly out of true is locked in theory, by a lever that no real part
/// would bear. This says whether it is to yield although its load is real.
bool is_jammed(const Island& island, double overload);

/// Whether the change of its impulses mostly loads the springs against each other, and moves
/// little.
bool is_self_stress(Problem& problem, const Island& island);

/// Takes the measured velocities for the targets, and leaves no more than that load in the memory.
/// The island then has to be solved again.
void concede(Problem& problem, Island& island);

/// Whether the correction of drift may be what has brought a joint in a loop to its strength.
bool breaks_by_biases(const Problem& problem, const Island& island);

/// A loop of joints may carry any stress that moves nothing, up to its rows' bounds. So a row that
/// does not give way is reported just inside them, and the engine does not break it.
void ease_rows_that_hold(Problem& problem, const Island& island);

}  // namespace stiction::step
