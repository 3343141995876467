#pragma once

#include "solver/arrays.hpp"

namespace stiction::solver {

/// No motion removes an overlap from opposite sides, and a kinematic gripper or a press fit owes
/// all its force to one. So this turns the pushes of such contacts into targets of the main solve.
void press_squeezed_bodies(Arrays& arrays, const IslandLayout& layout);

}  // namespace stiction::solver
