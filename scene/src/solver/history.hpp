#pragma once

#include "solver/algebra.hpp"

namespace stiction::solver {

/// A load's recent history, from which the next solve starts.
///
/// Starting from the last load sums the errors of unfinished solves, and the removal of overlap
/// sums them again, so that tall stacks sway ever more. Bullet damps this by starting nearer to
/// zero, and its stacks sag. Starting nearer to the load's running mean damps it without the sag.
template <class Value>
struct History {
  /// The share of the way from the last load to the mean: Bullet's, for a factor of 0.85.
  static constexpr Real kDamping = 0.15;
  /// A mean that kept up with the sway would not damp it.
  static constexpr Real kMeanRate = 0.02;

  Value last;
  Value mean;

  [[nodiscard]] Value guess(Real damping = kDamping) const {
    return last + (mean - last) * damping;
  }

  /// A load that met the tolerance is `exact`, and needs no damping.
  void record(const Value& load, bool exact) {
    last = load;
    mean = exact ? load : mean + (load - mean) * kMeanRate;
  }
};

}  // namespace stiction::solver
