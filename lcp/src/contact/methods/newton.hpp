#pragma once

#include "contact/methods/analysis.hpp"
#include "contact/methods/best_iterate.hpp"

namespace stiction::methods {

/// Semi-smooth Newton inside a proximal loop, from the best iterate. It returns when the
/// solve has ended, or after `patience` steps that have not halved the error.
void run_newton(const Analysis& analysis, BestIterate& tracker, int patience);

}  // namespace stiction::methods
