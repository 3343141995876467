#pragma once

#include <vector>

#include "contact/methods/system.hpp"

namespace stiction::methods {

/// A system that is ready to be factorised, and what that will cost.
///
/// Costs are nominal seconds. They follow from counts alone, so choices made by them repeat.
struct Analysis {
  /// Throws InputError if the factors would not fit in memory.
  Analysis(System given, const Settings& settings);

  ScaledSystem system;
  std::vector<int> order{};  ///< Of the constraints, for elimination.
  double factor_cost = 0;
  double solve_cost = 0;  ///< With the vector operations of an iteration around it.
};

/// About the least that a factorisation can cost, known before W is assembled.
double least_factor_cost(double rows, double entries);

/// Throws InputError unless such a system and its reduced copies fit in memory.
void require_room_for_system(double entries);

}  // namespace stiction::methods
