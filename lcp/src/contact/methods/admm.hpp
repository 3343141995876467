#pragma once

#include "contact/methods/analysis.hpp"
#include "contact/methods/best_iterate.hpp"

namespace stiction::methods {

/// Accelerated ADMM, from the best iterate. It returns when the solve has ended, or after
/// `patience` iterations that have not halved the error.
void run_admm(const Analysis& analysis, BestIterate& tracker, int patience);

}  // namespace stiction::methods
