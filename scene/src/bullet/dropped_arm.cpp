#include "bullet/dropped_arm.hpp"

#include <optional>

namespace stiction::solver {
namespace {

/// In the body's own frame, if the joint is one that may drop its arm now.
std::optional<btVector3> anchor_at_risk(btTypedConstraint& any, bool of_a) {
  const auto anchor_if = [of_a](auto& joint, bool may_drop) -> std::optional<btVector3> {
    if (!may_drop) return {};
    return (of_a ? joint.getFrameOffsetA() : joint.getFrameOffsetB()).getOrigin();
  };
  if (auto* hinge = dynamic_cast<btHingeConstraint*>(&any)) {
    return anchor_if(*hinge, hinge->getUseFrameOffset() && hinge->getSolveLimit() != 0);
  }
  if (auto* slider = dynamic_cast<btSliderConstraint*>(&any)) {
    return anchor_if(*slider, slider->getUseFrameOffset() && slider->getSolveAngLimit());
  }
  if (auto* six_dof = dynamic_cast<btGeneric6DofConstraint*>(&any)) {
    return anchor_if(*six_dof, six_dof->getUseFrameOffset());
  }
  auto* const spring = dynamic_cast<btGeneric6DofSpring2Constraint*>(&any);
  return spring != nullptr ? anchor_if(*spring, true) : std::nullopt;
}

}  // namespace

// Bullet takes a body for static below an inverse mass of ε, and then multiplies the other's arm by
// that one's share of the two inverse masses.
DroppedArm::DroppedArm(btTypedConstraint& joint)
    : of_a_(joint.getRigidBodyA().getInvMass() > joint.getRigidBodyB().getInvMass()) {
  const btRigidBody& light = of_a_ ? joint.getRigidBodyA() : joint.getRigidBodyB();
  const btRigidBody& heavy = of_a_ ? joint.getRigidBodyB() : joint.getRigidBodyA();
  if (!(heavy.getInvMass() < SIMD_EPSILON && light.getInvMass() > 0)) return;
  const std::optional<btVector3> anchor = anchor_at_risk(joint, of_a_);
  if (!anchor) return;
  arm_ = light.getWorldTransform().getBasis() * *anchor;
  remnant_ = 2 * arm_.length() * heavy.getInvMass() / (heavy.getInvMass() + light.getInvMass());
}

void DroppedArm::restore(const btVector3& force_a, btVector3& torque_a, const btVector3& force_b,
                         btVector3& torque_b) const {
  const btVector3& force = of_a_ ? force_a : force_b;
  btVector3& torque = of_a_ ? torque_a : torque_b;
  if (remnant_ >= 0 && !force.isZero() && torque.length() <= remnant_) torque = arm_.cross(force);
}

}  // namespace stiction::solver
