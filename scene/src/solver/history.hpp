#pragma once

#include "solver/algebra.hpp"

namespace stiction::solver {

/// A joint row's recent impulses, from which the next solve starts.
///
/// Starting from the last impulse sums the errors of unfinished solves, and the correction of a
/// joint's drift sums them again, so that chains sway ever more. Starting nearer to zero would damp
/// that, but let them sag. Starting nearer to the running mean damps it without the sag.
struct History {
  /// The share of the way from the last load to the mean: Bullet's, for a factor of 0.85.
  static constexpr Real kDamping = 0.15;
  /// A mean that kept up with the sway would not damp it.
  static constexpr Real kMeanRate = 0.02;

  Real last = 0;
  Real mean = 0;

  [[nodiscard]] Real guess() const { return last + (mean - last) * kDamping; }

  /// A load that met the tolerance is `exact`, and needs no damping.
  void record(Real load, bool exact) {
    last = load;
    mean = exact ? load : mean + (load - mean) * kMeanRate;
  }
};

}  // namespace stiction::solver
