#pragma once

#include <span>
#include <vector>

#include "solver/policy.hpp"
#include "solver/solvers.hpp"

namespace stiction::solver {

/// Removes overlap by moving bodies, which leaves no speed in them. It is a second solve of a
/// step's worlds from rest and without friction, as Bullet's split impulse is for deep overlaps.
class PositionCorrection {
 public:
  /// Solves for the pushes in `step`. Returns false if that overflowed for some world.
  bool solve(const Arrays& step, const IslandLayout& layout, std::span<const Result> results,
             const Policy& policy, Solvers& solvers);

  /// The velocity that moves a body for one step, by its place in the step's arrays.
  [[nodiscard]] const Twist<Real>& velocity(int place) const { return arrays_.velocities[place]; }
  [[nodiscard]] std::span<const Real> joint_velocities() const { return arrays_.joint_changes; }
  /// Without one, the two above are not valid.
  [[nodiscard]] bool moves_any() const { return moves_any_; }

 private:
  void add_world(const Arrays& step, const World& world, const Policy& policy);

  /// Its bodies have the places that they have in the step.
  Arrays arrays_;
  std::vector<World> worlds_;
  std::vector<Real> turn_shares_;
  std::vector<Result> results_;
  bool moves_any_ = false;
};

}  // namespace stiction::solver
