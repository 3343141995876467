#pragma once

#include <span>

#include "solver/arrays.hpp"
#include "solver/policy.hpp"

namespace stiction::solver {

/// Gives small islands that the sweeps left unsolved to Newton's method, on the CPU. An island
/// keeps its answer unless the new one is solved or far better.
void solve_hard_islands(Arrays& arrays, const IslandLayout& layout, const Policy& policy,
                        int threads, std::span<Result> results);

}  // namespace stiction::solver
