#pragma once

#include <span>

#include "solver/arrays.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction::solver {

/// Scales back the impulses of each island that is not solved, as far as they would add energy.
void guard_energy(Arrays& arrays, const IslandLayout& layout, std::span<const Result> results,
                  int threads);

}  // namespace stiction::solver
