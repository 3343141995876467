#pragma once

// Linear programs that always have an optimum, and tell why another program has none.

#include "program/program.hpp"

namespace stiction::programs {

/// Minimises the rows' violation. Its first columns are the program's. If they cannot meet the
/// rows, its duals are a ray that proves it.
Program least_violation(const Program& program);

/// Finds, within a box, the direction along which the objective falls fastest while P x stays as it
/// is and no constraint comes nearer.
Program steepest_recession(const Program& program);

}  // namespace stiction::programs
