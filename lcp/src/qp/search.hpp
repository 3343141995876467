#pragma once

#include "monitor.hpp"
#include "program/given_program.hpp"
#include "program/transfer.hpp"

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

/// Throws InputError unless P is positive semidefinite, as far as its precision tells. Returns
/// false if the deadline came first.
[[nodiscard]] bool require_convex(const GivenProgram& program, int threads,
                                  const Deadline& deadline);

/// Looks for an optimum of a convex program, or for a ray that proves there is none.
Answer search(const GivenProgram& program, Monitor& monitor, Rounding round, int threads);

}  // namespace stiction::programs
