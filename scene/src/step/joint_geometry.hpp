#pragma once

// What a joint's rows tell of its shape, and what follows from that.

#include "step/problem.hpp"

namespace stiction::step {

inline const Motion& jacobian_at(const RowConstraint& row, int body) {
  return row.a == body ? row.jacobian_a : row.jacobian_b;
}

/// Finds where a joint holds a body. A row with the direction n at the arm r has the angular part
/// r × n, so r is the least-squares solution of Σ (|n|² 1 - n nᵀ) r = Σ n × (r × n).
class Anchor {
 public:
  void add(const Motion& jacobian);

  /// It has no part along a line that all the rows follow.
  [[nodiscard]] Triple arm() const;

  /// In a step, the point moves by h (v + ω × r) + h²/2 ω × (ω × r). This is the last term over h.
  [[nodiscard]] Triple drift(const Triple& spin, double seconds) const {
    return times(cross(spin, cross(spin, arm())), seconds / 2);
  }

 private:
  std::array<Triple, 3> moments_{};
  Triple right_{};
};

/// Adds inertia to the bodies that their joints' loads would otherwise shake apart.
void add_geometric_stiffness(Problem& problem, const Island& island);

/// Leaves the drift of the joints to the correction of positions.
void withhold_biases(Problem& problem, Island& island);

/// Once it has its velocities: adds to the rows' pushes what the turning of this step would open.
void foresee_drift(Problem& problem, Island& island);

}  // namespace stiction::step
