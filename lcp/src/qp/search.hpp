#pragma once

#include <span>

#include "monitor.hpp"
#include "program/given_program.hpp"

namespace stiction::programs {

/// What goes to the caller: the parts of a ProgramSolution and of a Result.
struct Answer {
  Status status = Status::stalled;
  double error = kInfinity;
  double objective = 0;
  Values x{};
  Values duals{};
  Values reduced_costs{};
};

/// Rounds values to the caller's precision.
using Rounding = void (*)(std::span<double>);

/// Looks for an optimum of a convex program, or for a ray that proves there is none.
Answer search(const GivenProgram& program, Monitor& monitor, Rounding round);

}  // namespace stiction::programs
