#pragma once

#include <vector>

#include "stability/piece.hpp"

namespace stiction::statics {

/// Where two convex pieces touch: the corners of a convex region, or none.
struct Patch {
  Vec normal{};  ///< From the second piece to the first.
  std::vector<Vec> corners{};
};

/// What is within `gap` of touching. Lengths under `noise` are taken for rounding.
Patch patch_between(const Piece& a, const Piece& b, double gap, double noise);

}  // namespace stiction::statics
