#pragma once

#include "contact/methods/analysis.hpp"
#include "contact/methods/referee.hpp"

namespace stiction::methods {

/// Accelerated ADMM, from the referee's best iterate. It returns when the solve has ended, or after
/// `patience` iterations that have not halved the error.
void run_admm(const Analysis& analysis, Referee& referee, int patience);

}  // namespace stiction::methods
