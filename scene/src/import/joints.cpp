#include <string>

#include "import/reading.hpp"

namespace stiction::importer {
namespace {

/// The two bodies of a joint. Either may be a stand-in for the world.
struct Ends {
  btRigidBody& a;
  btRigidBody& b;
};

struct Frames {
  btTransform in_a;
  btTransform in_b;
};

/// A joint to the world points to a body that is not in the file. Nearly always that one sat at the
/// origin, and the saved frame is right. If this leaves the joint further apart than its `reach`
/// explains, the body sat elsewhere, and the joint is anchored where its other end is.
Frames anchored(Loading& loading, const Ends& ends, Frames frames, btScalar reach = 0) {
  constexpr btScalar kLargestPlausibleGap = 0.5;
  const btTransform at_a = ends.a.getWorldTransform() * frames.in_a;
  const btTransform at_b = ends.b.getWorldTransform() * frames.in_b;
  if ((ends.a.isInWorld() && ends.b.isInWorld()) ||
      at_a.getOrigin().distance(at_b.getOrigin()) <= reach + kLargestPlausibleGap) {
    return frames;
  }
  loading.note("joints to a body that is not in the file are anchored where they stand");
  return ends.a.isInWorld() ? Frames{frames.in_a, at_a} : Frames{at_b, frames.in_b};
}

Frames frames_of(Loading& loading, const Ends& ends, const Value& data, btScalar reach = 0) {
  return anchored(loading, ends, {transform(data["m_rbAFrame"]), transform(data["m_rbBFrame"])},
                  reach);
}

/// A lower limit above the upper one frees the axis.
btScalar reach_between(btScalar lower, btScalar upper) {
  return lower > upper ? SIMD_INFINITY : btMax(btFabs(lower), btFabs(upper));
}

btTypedConstraint& ball_joint(Loading& loading, const Ends& ends, const Value& data) {
  const auto at = [&](const char* pivot) {
    return btTransform(btMatrix3x3::getIdentity(), vector(data[pivot]));
  };
  const Frames frames = anchored(loading, ends, {at("m_pivotInA"), at("m_pivotInB")});
  return loading.scene.make<btPoint2PointConstraint>(ends.a, ends.b, frames.in_a.getOrigin(),
                                                     frames.in_b.getOrigin());
}

btTypedConstraint& hinge(Loading& loading, const Ends& ends, const Value& data) {
  const bool angular_only = data["m_angularOnly"].flag();
  const Frames frames = frames_of(loading, ends, data, angular_only ? SIMD_INFINITY : 0);
  auto& joint = loading.scene.make<btHingeConstraint>(ends.a, ends.b, frames.in_a, frames.in_b,
                                                      data["m_useReferenceFrameA"].flag());
  joint.setAngularOnly(angular_only);
  // Bullet leaves an idle motor's numbers uninitialised.
  if (data["m_enableAngularMotor"].flag()) {
    joint.enableAngularMotor(true, scalar(data["m_motorTargetVelocity"]),
                             bound(data["m_maxMotorImpulse"]));
  }
  joint.setLimit(bound(data["m_lowerLimit"]), bound(data["m_upperLimit"]),
                 scalar(data["m_limitSoftness"]), scalar(data["m_biasFactor"]),
                 scalar(data["m_relaxationFactor"]));
  return joint;
}

btTypedConstraint& cone_twist(Loading& loading, const Ends& ends, const Value& data) {
  const Frames frames = frames_of(loading, ends, data);
  auto& joint = loading.scene.make<btConeTwistConstraint>(ends.a, ends.b, frames.in_a, frames.in_b);
  joint.setLimit(bound(data["m_swingSpan1"]), bound(data["m_swingSpan2"]),
                 bound(data["m_twistSpan"]), scalar(data["m_limitSoftness"]),
                 scalar(data["m_biasFactor"]), scalar(data["m_relaxationFactor"]));
  joint.setDamping(scalar(data["m_damping"]));
  return joint;
}

btTypedConstraint& slider(Loading& loading, const Ends& ends, const Value& data) {
  const btScalar lower = bound(data["m_linearLowerLimit"]);
  const btScalar upper = bound(data["m_linearUpperLimit"]);
  const Frames frames = frames_of(loading, ends, data, reach_between(lower, upper));
  auto& joint = loading.scene.make<btSliderConstraint>(ends.a, ends.b, frames.in_a, frames.in_b,
                                                       data["m_useLinearReferenceFrameA"].flag());
  joint.setLowerLinLimit(lower);
  joint.setUpperLinLimit(upper);
  joint.setLowerAngLimit(bound(data["m_angularLowerLimit"]));
  joint.setUpperAngLimit(bound(data["m_angularUpperLimit"]));
  joint.setUseFrameOffset(data["m_useOffsetForConstraintFrame"].flag());
  return joint;
}

/// What the three six-axis joints share. Their constructors differ in the last argument.
template <class Joint, class Convention>
Joint& six_axes(Loading& loading, const Ends& ends, const Value& data, Convention convention) {
  const btVector3 lower = vector(data["m_linearLowerLimit"], bound);
  const btVector3 upper = vector(data["m_linearUpperLimit"], bound);
  btScalar reach = 0;
  for (int axis = 0; axis < 3; ++axis) reach += reach_between(lower[axis], upper[axis]);
  const Frames frames = frames_of(loading, ends, data, reach);
  auto& joint = loading.scene.make<Joint>(ends.a, ends.b, frames.in_a, frames.in_b, convention);
  joint.setLinearLowerLimit(lower);
  joint.setLinearUpperLimit(upper);
  joint.setAngularLowerLimit(vector(data["m_angularLowerLimit"], bound));
  joint.setAngularUpperLimit(vector(data["m_angularUpperLimit"], bound));
  return joint;
}

template <class Joint>
Joint& six_dof(Loading& loading, const Ends& ends, const Value& data) {
  auto& joint = six_axes<Joint>(loading, ends, data, data["m_useLinearReferenceFrameA"].flag());
  joint.setUseFrameOffset(data["m_useOffsetForConstraintFrame"].flag());
  return joint;
}

btTypedConstraint& six_dof_spring(Loading& loading, const Ends& ends, const Value& data) {
  auto& joint = six_dof<btGeneric6DofSpringConstraint>(loading, ends, data);
  if (loading.file.version() <= 280) {
    loading.note("springs saved before Bullet 2.81 are left out, as its own importer does");
    return joint;
  }
  for (int axis = 0; axis < 6; ++axis) {
    joint.enableSpring(axis, data["m_springEnabled"].at(axis).flag());
    joint.setStiffness(axis, bound(data["m_springStiffness"].at(axis)));
    joint.setDamping(axis, bound(data["m_springDamping"].at(axis)));
    joint.setEquilibriumPoint(axis, scalar(data["m_equilibriumPoint"].at(axis)));
  }
  return joint;
}

/// Axes 0 to 2 are the linear ones, and 3 to 5 the angular ones.
void restore_axis(btGeneric6DofSpring2Constraint& joint, const Value& data, int axis) {
  const std::string prefix = axis < 3 ? "m_linear" : "m_angular";
  const auto number = [&](const char* name) {
    return bound(component(data[prefix + name], axis % 3));
  };
  const auto flag = [&](const char* name) { return data[prefix + name].at(axis % 3).flag(); };
  joint.setBounce(axis, number("Bounce"));
  joint.enableMotor(axis, flag("EnableMotor"));
  joint.setTargetVelocity(axis, number("TargetVelocity"));
  joint.setMaxMotorForce(axis, number("MaxMotorForce"));
  joint.setServo(axis, flag("ServoMotor"));
  joint.setServoTarget(axis, number("ServoTarget"));
  joint.enableSpring(axis, flag("EnableSpring"));
  joint.setStiffness(axis, number("SpringStiffness"), flag("SpringStiffnessLimited"));
  joint.setDamping(axis, number("SpringDamping"), flag("SpringDampingLimited"));
  joint.setEquilibriumPoint(axis, number("EquilibriumPoint"));

  // A parameter that was never set follows the world's, but is saved with its initial value.
  const auto restore = [&](btConstraintParams parameter, const char* name, float initial) {
    if (static_cast<float>(number(name)) != initial) joint.setParam(parameter, number(name), axis);
  };
  restore(BT_CONSTRAINT_STOP_ERP, "StopERP", 0.2F);
  restore(BT_CONSTRAINT_STOP_CFM, "StopCFM", 0);
  restore(BT_CONSTRAINT_ERP, "MotorERP", 0.9F);
  restore(BT_CONSTRAINT_CFM, "MotorCFM", 0);
}

btTypedConstraint& six_dof_spring2(Loading& loading, const Ends& ends, const Value& data) {
  const auto order = static_cast<RotateOrder>(data["m_rotateOrder"].integer(RO_XYZ, RO_ZYX));
  auto& joint = six_axes<btGeneric6DofSpring2Constraint>(loading, ends, data, order);
  for (int axis = 0; axis < 6; ++axis) restore_axis(joint, data, axis);
  return joint;
}

btTypedConstraint& gear(Loading& loading, const Ends& ends, const Value& data) {
  return loading.scene.make<btGearConstraint>(ends.a, ends.b, vector(data["m_axisInA"]),
                                              vector(data["m_axisInB"]), scalar(data["m_ratio"]));
}

/// The old fixed joint saved no frames, so it holds the bodies as they stand.
btTypedConstraint& weld(Loading& loading, const Ends& ends) {
  const btTransform& a = ends.a.getWorldTransform();
  const btTransform& b = ends.b.getWorldTransform();
  const btTransform midway(btMatrix3x3::getIdentity(), (a.getOrigin() + b.getOrigin()) / 2);
  return loading.scene.make<btFixedConstraint>(ends.a, ends.b, a.inverseTimes(midway),
                                               b.inverseTimes(midway));
}

btTypedConstraint* joint_of_type(Loading& loading, const Ends& ends, const Value& data, int type) {
  switch (type) {
    case POINT2POINT_CONSTRAINT_TYPE:
      return &ball_joint(loading, ends, data);
    case HINGE_CONSTRAINT_TYPE:
      return &hinge(loading, ends, data);
    case CONETWIST_CONSTRAINT_TYPE:
      return &cone_twist(loading, ends, data);
    case SLIDER_CONSTRAINT_TYPE:
      return &slider(loading, ends, data);
    case D6_CONSTRAINT_TYPE:
      return &six_dof<btGeneric6DofConstraint>(loading, ends, data);
    case D6_SPRING_CONSTRAINT_TYPE:
      return &six_dof_spring(loading, ends, data);
    case D6_SPRING_2_CONSTRAINT_TYPE:
      return &six_dof_spring2(loading, ends, data);
    case GEAR_CONSTRAINT_TYPE:
      return &gear(loading, ends, data);
    case FIXED_CONSTRAINT_TYPE:
      return &weld(loading, ends);
    default:
      return nullptr;
  }
}

/// Null if the body was left out.
btRigidBody* body_at(Loading& loading, const Value& pointer) {
  const auto found = loading.bodies.find(pointer.address());
  if (found != loading.bodies.end()) return found->second;
  return &loading.scene.make<btRigidBody>(btScalar{0}, nullptr, nullptr);
}

}  // namespace

void import_joint(Loading& loading, const Value& data) {
  const int type = data["m_objectType"].integer(POINT2POINT_CONSTRAINT_TYPE, MAX_CONSTRAINT_TYPE);
  btRigidBody* const a = body_at(loading, data["m_rbA"]);
  btRigidBody* const b = body_at(loading, data["m_rbB"]);
  if (a == nullptr || b == nullptr || (!a->isInWorld() && !b->isInWorld())) {
    return loading.note("joints are left out along with their bodies");
  }
  if (a == b) refuse("both its ends are the same body");
  btTypedConstraint* const joint = joint_of_type(loading, {*a, *b}, data, type);
  if (joint == nullptr) return loading.note(fmt::format("joints of type {} are left out", type));

  if (type == CONETWIST_CONSTRAINT_TYPE || type == SLIDER_CONSTRAINT_TYPE ||
      type == D6_CONSTRAINT_TYPE) {
    loading.note("6-dof, slider and cone-twist joints have no motors, since the format holds none");
  }
  loading.note_name(data);
  joint->setUserConstraintType(data["m_userConstraintType"].integer());
  joint->setUserConstraintId(data["m_userConstraintId"].integer());
  joint->enableFeedback(data["m_needsFeedback"].flag());
  if (loading.file.version() >= 280 && data.has("m_isEnabled")) {
    joint->setEnabled(data["m_isEnabled"].flag());
    joint->setBreakingImpulseThreshold(bound(data["m_breakingImpulseThreshold"]));
    joint->setOverrideNumSolverIterations(
        data["m_overrideNumSolverIterations"].integer(-1, kMaxIterations));
  }
  loading.scene.world().addConstraint(joint, data["m_disableCollisionsBetweenLinkedBodies"].flag());
}

}  // namespace stiction::importer
