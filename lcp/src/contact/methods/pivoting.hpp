#pragma once

#include <deque>
#include <vector>

#include "contact/methods/tableau.hpp"
#include "cpu/island_solver.hpp"

namespace stiction::methods {

/// The most rows for pivoting. Its tableau is dense, and a solve takes a few times n³ operations.
inline constexpr int kMostPivotedRows = 1000;

/// Whether it has no contacts, and every row lies between 0 and infinity.
bool is_lcp(const kernels::math::ScaledIsland& island);

/// It is kept for the next solve.
struct PivotingMemory {
  DenseLcp lcp;
  /// One for each depth of the search.
  std::deque<Tableau> tableaux;
  std::vector<bool> held;
  Values point;
  Values prices;
  Values multipliers;
  Values scratch;
};

/// Lemke's method (1965) on an LCP, and then a search of the complementary cones if that fails. It
/// may end the solve as infeasible. `memory.lcp.matrix` holds the island's, in the caller's units.
void run_pivoting(PivotingMemory& memory, kernels::cpu::HostSearch& search);

}  // namespace stiction::methods
