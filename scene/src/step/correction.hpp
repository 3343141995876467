#pragma once

#include <vector>

#include "step/projection.hpp"
#include "step/sweeps.hpp"

namespace stiction::step {

/// Removes overlap and the drift of joints by moving bodies, which leaves no speed in them. It is a
/// second solve from rest and without friction, as a split impulse is.
template <class T>
class PositionCorrection {
 public:
  /// Sets the pushes of the islands that have velocities, and something to correct.
  void solve(Problem& problem, Sweeps<T>& sweeps);

 private:
  void add(Problem& problem, const Island& island);
  void weigh_by_load(Problem& problem, const Island& island, int shift);

  IslandArrays<T> arrays_;
  std::vector<Island*> islands_;
  std::vector<double> loads_;
  Projection projection_;
};

extern template class PositionCorrection<float>;
extern template class PositionCorrection<double>;

}  // namespace stiction::step
