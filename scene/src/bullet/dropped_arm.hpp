#pragma once

#include <btBulletDynamicsCommon.h>

namespace stiction::solver {

/// Against a static body, several of Bullet's joints drop the other's lever arm once an angular
/// limit is passed. That helps ten sweeps, but hangs the body by its centre of mass.
class DroppedArm {
 public:
  /// Call it after the joint's getInfo1, which tests its limits.
  explicit DroppedArm(btTypedConstraint& joint);

  /// Gives one row of the joint its torque back, if it has lost it.
  void restore(const btVector3& force_a, btVector3& torque_a, const btVector3& force_b,
               btVector3& torque_b) const;

 private:
  bool of_a_ = false;
  btVector3 arm_{0, 0, 0};
  /// No torque of a unit force is larger once the arm is dropped. It is negative if none is.
  btScalar remnant_ = -1;
};

}  // namespace stiction::solver
