#pragma once

#include "stiction/lcp/assembly.hpp"

namespace stiction {

/// Adds the motion of articulations to a W that was assembled with their links immovable. Contacts
/// must have their tangents, as those from our Bullet solvers do.
void add_link_coupling(const BodyProblem<double>& problem, SparseFrictionArrays<double>& arrays);

}  // namespace stiction
