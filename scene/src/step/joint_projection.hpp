#pragma once

#include <vector>

#include "step/kept_factors.hpp"

namespace stiction::step {

/// Closes all the joints of an island at once. Sweeps cannot shorten a taut chain, each of whose
/// links is pulled alike from both ends. It keeps its memory.
class JointProjection {
 public:
  /// Adds to the bodies' pushes what those of the rows still lack, if that shows and is affordable.
  void solve(Problem& problem, Island& island);

 private:
  BodyMatrix matrix_;
  KeptFactors factors_;
  std::vector<MassRoot> roots_;
  std::vector<Scaled> pushes_;
};

}  // namespace stiction::step
