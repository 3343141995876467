#pragma once

#include "contact/methods/system.hpp"
#include "cpu/island_solver.hpp"

namespace stiction::methods {

/// The most rows for pivoting. Its tableau is dense, and a solve takes a few times n³ operations.
inline constexpr int kMostPivotedRows = 1000;

/// Whether it has no contacts, and every row lies between 0 and infinity.
bool is_lcp(const kernels::math::ScaledIsland& island);

/// Lemke's method (1965) on an LCP, and then a search of the complementary cones if that fails. It
/// may end the solve as infeasible. `lcp` is the search's island, in the caller's units.
void run_pivoting(System lcp, kernels::cpu::HostSearch& search);

}  // namespace stiction::methods
