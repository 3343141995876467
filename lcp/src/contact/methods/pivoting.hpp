#pragma once

#include "contact/methods/best_iterate.hpp"

namespace stiction::methods {

/// The most rows for pivoting. Its tableau is dense, and a solve takes a few times n³ operations.
inline constexpr int kMostPivotedRows = 1000;

/// Lemke's method (1965) on an LCP, and then a search of the complementary cones if that fails. It
/// may end the solve as infeasible.
void run_pivoting(const ScaledSystem& lcp, BestIterate& tracker);

}  // namespace stiction::methods
