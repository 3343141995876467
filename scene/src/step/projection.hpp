#pragma once

#include <vector>

#include "step/kept_factors.hpp"

namespace stiction::step {

/// Corrects all the positions of an island at once. Sweeps cannot shorten a taut chain, each of
/// whose links is pulled alike from both ends, and they lift a tall stack slowly and crookedly. It
/// keeps its memory.
class Projection {
 public:
  /// Adds to the bodies' pushes what they still lack, if that shows and is affordable.
  void solve(Problem& problem, Island& island);

 private:
  void assemble(Problem& problem, const Island& island, const Group& group);

  BodyMatrix matrix_;
  KeptFactors factors_;
  std::vector<MassRoot> roots_;
  std::vector<Scaled> pushes_;
};

}  // namespace stiction::step
