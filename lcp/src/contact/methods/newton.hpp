#pragma once

#include "contact/methods/analysis.hpp"
#include "contact/methods/referee.hpp"

namespace stiction::methods {

/// Semi-smooth Newton inside a proximal loop, from the referee's best iterate. It returns when the
/// solve has ended, or after `patience` steps that have not halved the error.
void run_newton(const Analysis& analysis, Referee& referee, int patience);

}  // namespace stiction::methods
