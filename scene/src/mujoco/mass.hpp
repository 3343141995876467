#pragma once

// MuJoCo's integrators take the velocities from (M - h D) Δv = h f, where D is the part of ∂f/∂v
// that each treats implicitly: joint damping for Euler, and servo gains too for the others. Its own
// solver sees only M, so a contact that it has stopped moves again. Here the solver sees M - h D.

#include <vector>

#include "joint_space/solver.hpp"
#include "mujoco/engine.hpp"

namespace stiction::mujoco {

/// Fills the problem's blocks, one for each tree, with the symmetric part of M - h D.
void read_mass(const mjModel& m, mjData& d, joint_space::Problem& problem);

/// Fills the problem's velocity with what MuJoCo's integrator would give without constraints. The
/// solver has been factored.
void find_free_velocity(const mjModel& m, mjData& d, joint_space::Solver& solver,
                        std::vector<double>& scratch);

}  // namespace stiction::mujoco
