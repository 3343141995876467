#pragma once

#include <span>

#include "solver/arrays.hpp"
#include "solver/policy.hpp"

namespace stiction::solver {

/// Gives each small island that the sweeps left unsolved to Newton's method, on the CPU. An
/// island keeps whichever answer is better.
void solve_hard_islands(Arrays& arrays, const Layout& layout, const Policy& policy, int threads,
                        std::span<Result> results);

}  // namespace stiction::solver
