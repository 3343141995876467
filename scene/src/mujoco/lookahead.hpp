#pragma once

// MuJoCo lists a contact or a limit once it has closed, which is too late for a hard one. So
// collisions and constraints are found with a shallow copy of the model, whose margins reach as far
// as things can move in a step. The user's model is only read.

#include <vector>

#include "mujoco/body_motion.hpp"
#include "mujoco/mocap.hpp"

namespace stiction::mujoco {

/// The length that a joint's position is measured by: 1 for an angle.
inline double size_of_joint(const mjModel& m, int joint) {
  return m.jnt_type[joint] == mjJNT_SLIDE ? m.stat.meansize : 1;
}

/// Of a contact's two. A plane has no bounding radius, and counts as the larger.
inline int smaller_geom(const mjModel& m, const mjContact& contact) {
  const auto [first, second] = contact.geom;
  const double radius = m.geom_rbound[first];
  return radius > 0 && radius < m.geom_rbound[second] ? first : second;
}

class Lookahead {
 public:
  /// In place of mj_collision and mj_makeConstraint.
  void make_constraints(const mjModel& m, mjData& d, const MovedMocap& mocap);

 private:
  void widen_geoms(const mjModel& m, const mjData& d);
  void widen_limits(const mjModel& m, const mjData& d);
  void choose_contacts(const mjModel& m, mjData& d, const MovedMocap& mocap) const;

  mjModel widened_{};
  BodyMotion motion_;
  /// How far gravity moves a body within a step.
  double fall_ = 0;
  std::vector<double> geom_gaps_;
  std::vector<double> body_margins_;
  std::vector<double> pair_gaps_;
  std::vector<double> joint_margins_;
  std::vector<double> tendon_margins_;
};

}  // namespace stiction::mujoco
