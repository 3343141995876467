#pragma once

#include <btBulletDynamicsCommon.h>

#include <vector>

namespace stiction::statics {

/// A joint is at its limit if it is this close, in metres or radians.
inline constexpr btScalar kAtLimit = 1e-3;

/// One force of a joint, in the layout that Bullet fills in. The bounds are on a step's impulse.
struct JointRow {
  btVector3 force_a{0, 0, 0};
  btVector3 torque_a{0, 0, 0};
  btVector3 force_b{0, 0, 0};
  btVector3 torque_b{0, 0, 0};
  btScalar target = 0;  ///< The speed that the row asks for.
  btScalar softness = 0;
  btScalar lower = -SIMD_INFINITY;
  btScalar upper = SIMD_INFINITY;
};

/// The forces that a joint can exert as it stands. This changes only what the joint works out anew
/// in each step.
std::vector<JointRow> rows_of(btTypedConstraint& joint, const btContactSolverInfo& info);

}  // namespace stiction::statics
