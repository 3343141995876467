// What a Bullet world may hold beside boxes, and what the caller may rely on.

#include <BulletDynamics/Featherstone/btMultiBodyDynamicsWorld.h>
#include <BulletDynamics/Featherstone/btMultiBodyJointMotor.h>
#include <BulletDynamics/Featherstone/btMultiBodyPoint2Point.h>

#include "stability/yard.hpp"

namespace stiction::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

btVector3 unit_cube() { return {1, 1, 1}; }

TEST(StabilityOfShapes, EachStandsOnItsWholeFace) {
  const auto margin_of = []<class Shape>(const Shape& shape, const btTransform& pose) {
    Yard yard{2};
    yard.ground();
    yard.add(yard.scene.make<Shape>(shape), pose);
    return yard.margin();
  };
  const btCylinderShape cylinder({0.5, 1, 0.5});
  EXPECT_NEAR(margin_of(cylinder, at({0, 1, 0})), atan_degrees(0.5 * std::cos(SIMD_PI / 16)),
              kMarginError);
  EXPECT_NEAR(margin_of(btConeShape(0.5, 2), at({0, 1.04, 0})), atan_degrees(0.48), 0.5);
  // What is round stands, but rolls at the least tilt.
  EXPECT_EQ(margin_of(cylinder, at({0, 0.5, 0}, {1, 0, 1}, 90)), 0);
  EXPECT_EQ(margin_of(btSphereShape(0.5), at({7, 0.5, 3})), 0);
  EXPECT_EQ(margin_of(btCapsuleShapeX(0.5, 2), at({0, 0.5, 0}, {0, 1, 0}, 25)), 0);
}

TEST(StabilityOfShapes, ATableStandsOnAMeshWhoseEdgesAreNoKerbs) {
  for (const btScalar friction : {btScalar{0.1}, btScalar{2}}) {
    Yard yard{friction};
    auto& mesh = yard.scene.make<btTriangleMesh>();
    for (int cell = 0; cell < 16; ++cell) {
      const btVector3 low =
          btVector3(static_cast<btScalar>(cell & 3) - 2, 0, static_cast<btScalar>(cell >> 2) - 2) /
          2;
      mesh.addTriangle(low, low + btVector3(0.5, 0, 0), low + btVector3(0, 0, 0.5));
      mesh.addTriangle(low + btVector3(0.5, 0, 0.5), low + btVector3(0.5, 0, 0),
                       low + btVector3(0, 0, 0.5));
    }
    yard.add(yard.scene.make<btBvhTriangleMeshShape>(&mesh, true), at({0, 0, 0}), 0);
    auto& table = yard.scene.make<btCompoundShape>();
    auto& leg = yard.scene.make<btBoxShape>(btVector3(0.05, 0.5, 0.75));
    table.addChildShape(at({-0.45, -0.5, 0}), &leg);
    table.addChildShape(at({0.45, -0.5, 0}), &leg);
    yard.add(table, at({0, 0.999, 0}));
    EXPECT_NEAR(yard.margin(), atan_degrees(std::min<double>(friction, 0.5)), 0.02);
  }
}

TEST(StabilityOfShapes, RollingFrictionHoldsABall) {
  Yard yard{1};
  yard.ground();
  yard.add(yard.scene.make<btSphereShape>(0.5), at({0, 0.5, 0})).setRollingFriction(0.1);
  EXPECT_NEAR(yard.margin(), atan_degrees(0.1 / 0.5), kMarginError);
}

TEST(StabilityOfShapes, FrictionMayDependOnDirection) {
  Yard yard;
  yard.ground();
  yard.box({1, 0.2, 1}, at({0, 0.1, 0})).setAnisotropicFriction({1, 1, 0.5});
  EXPECT_NEAR(yard.margin(btVector3(0, 0, 1)), atan_degrees(0.25), kMarginError);
}

TEST(StabilityOfBodies, OnlyASmallGapIsBridged) {
  Yard yard;
  yard.ground();
  btRigidBody& cube = yard.box(unit_cube(), at({0, 0.504, 0}));
  EXPECT_EQ(yard.verdict(), Verdict::stands);
  EXPECT_EQ(yard.verdict(0.003), Verdict::falls);
  cube.setWorldTransform(at({0, 0.51, 0}));
  EXPECT_EQ(yard.verdict(), Verdict::falls);
  EXPECT_EQ(yard.verdict(0.02), Verdict::stands);
  cube.setWorldTransform(at({0, 0.47, 0}));
  EXPECT_EQ(yard.verdict(0), Verdict::stands);
}

TEST(StabilityOfBodies, TheSlackIsAnAccelerationInG) {
  Yard yard{0};
  yard.scene.world().setGravity({0.1, -10, 0});
  yard.ground();
  yard.box(unit_cube(), at({0, 0.5, 0}), 1000);
  EXPECT_EQ(yard.judge({.slack = 0.009}).verdict, Verdict::falls);
  EXPECT_EQ(yard.judge({.slack = 0.011}).verdict, Verdict::stands);
}

TEST(StabilityOfBodies, EdgesThatOnlyGrazeCarryNothing) {
  Yard yard;
  for (const btScalar x : {btScalar{-1}, btScalar{1}}) yard.box(unit_cube(), at({x, 0, 0}), 0);
  yard.box(unit_cube(), at({0, 1, 0}));
  EXPECT_EQ(yard.verdict(), Verdict::falls);
}

TEST(StabilityOfBodies, SleepIsNoSupportButAKinematicBodyIs) {
  Yard yard;
  btRigidBody& shelf = yard.box(unit_cube(), at({0, 0, 0}));
  yard.box(unit_cube(), at({0, 1, 0}));
  shelf.forceActivationState(ISLAND_SLEEPING);
  EXPECT_EQ(yard.verdict(), Verdict::falls);
  shelf.setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
  EXPECT_EQ(yard.verdict(), Verdict::stands);
}

TEST(StabilityOfBodies, WhatDoesNotCollideDoesNotSupport) {
  Yard yard;
  btRigidBody& ground = yard.ground();
  btRigidBody& cube = yard.box(unit_cube(), at({0, 0.5, 0}));
  cube.setIgnoreCollisionCheck(&ground, true);
  EXPECT_EQ(yard.verdict(), Verdict::falls);
  cube.setIgnoreCollisionCheck(&ground, false);
  ground.setCollisionFlags(ground.getCollisionFlags() | btCollisionObject::CF_NO_CONTACT_RESPONSE);
  EXPECT_EQ(yard.verdict(), Verdict::falls);
  ground.setCollisionFlags(btCollisionObject::CF_STATIC_OBJECT);
  EXPECT_EQ(yard.verdict(), Verdict::stands);
  cube.getBroadphaseHandle()->m_collisionFilterMask = 0;
  EXPECT_EQ(yard.verdict(), Verdict::falls);
}

TEST(StabilityOfBodies, ALockedAxisHolds) {
  Yard yard;
  yard.ground();
  yard.box({0.1, 2, 0.1}, at({0, 1, 0})).setAngularFactor(0);
  EXPECT_NEAR(yard.margin(), atan_degrees(0.5), kMarginError);
}

TEST(StabilityOfBodies, NothingMovesWithoutBodiesOrGravity) {
  Yard yard;
  EXPECT_EQ(yard.margin(), 180);
  EXPECT_THAT(yard.judge().notices, Contains(HasSubstr("nothing in the scene can move")));
  yard.scene.world().setGravity({0, 0, 0});
  btRigidBody& cube = yard.box(unit_cube(), at({0, 5, 0}));
  EXPECT_EQ(yard.margin(), 180);
  cube.applyCentralForce({1e-3, 0, 0});
  EXPECT_EQ(yard.verdict(), Verdict::falls);
}

TEST(StabilityOfJoints, AChainHangsFromItsHook) {
  const Yard yard{.scene = make_scene("chain", {.size = 3})};
  const Stability stability = yard.judge();
  EXPECT_EQ(yard.margin(), 0);
  ASSERT_EQ(stability.joint_forces.size(), 3);
  EXPECT_EQ(stability.joint_forces[0].body_b, -1);
  EXPECT_NEAR(stability.joint_forces[0].force.y(), 102 * 9.81, 0.1);
  EXPECT_NEAR(stability.joint_forces[2].force.y(), -100 * 9.81, 0.1);
}

TEST(StabilityOfJoints, AWeldHoldsACantileverInAnyUnitOfLength) {
  for (const btScalar metre : std::initializer_list<btScalar>{1, 1000}) {
    Yard yard;
    btRigidBody& beam = yard.box(btVector3(5, 0.1, 0.1) * metre, at({0, 0, 0}));
    auto& weld =
        yard.scene.make<btGeneric6DofConstraint>(beam, at(btVector3(-2.5, 0, 0) * metre), true);
    weld.setAngularLowerLimit({0, 0, 0});
    weld.setAngularUpperLimit({0, 0, 0});
    yard.scene.world().addConstraint(&weld);
    EXPECT_EQ(yard.verdict(), Verdict::stands) << metre;
  }
}

TEST(StabilityOfJoints, AnArmNeedsALimitOrAMotorAndAJointThatLasts) {
  Yard yard;
  btRigidBody& arm = yard.box({2, 0.1, 0.1}, at({1, 0, 0}));
  auto& hinge = yard.scene.make<btHingeConstraint>(arm, btVector3(-1, 0, 0), btVector3(0, 0, 1));
  yard.scene.world().addConstraint(&hinge);
  EXPECT_EQ(yard.verdict(), Verdict::falls);
  hinge.enableAngularMotor(true, 0, 9.7 * Scene::kDefaultStep);
  EXPECT_EQ(yard.verdict(), Verdict::falls);
  hinge.enableAngularMotor(true, 0, 9.9 * Scene::kDefaultStep);
  EXPECT_EQ(yard.margin(), 180);
  hinge.enableMotor(false);
  hinge.setLimit(0, 0);
  EXPECT_EQ(yard.verdict(), Verdict::stands);
  hinge.setBreakingImpulseThreshold(9 * Scene::kDefaultStep);
  EXPECT_EQ(yard.verdict(), Verdict::falls);
}

/// Whether a body that gravity pulls along its joint's axis, or about it, stands at a limit.
template <class Joint, class Option, class Limit>
void expect_stops(Option option, const Limit& set_limits) {
  SCOPED_TRACE(typeid(Joint).name());
  const auto verdict = [&](btScalar lower, btScalar upper, bool steps) {
    Yard yard;
    btRigidBody& post = yard.box(unit_cube(), at({0, 0, 5}), 0);
    btRigidBody& body = yard.box(unit_cube(), at({0, 0, 0}));
    const btTransform frame = at({1, 0, 1}, {1, 2, 3}, 40);
    auto& joint = yard.scene.make<Joint>(post, body, at({0, 0, -5}) * frame, frame, option);
    set_limits(joint, lower, upper);
    yard.scene.world().addConstraint(&joint);
    if (!steps) return yard.verdict();
    for (int step = 0; step < 20; ++step) yard.scene.step();
    return body.getCenterOfMassPosition().length() < 0.03 ? Verdict::stands : Verdict::falls;
  };
  EXPECT_EQ(verdict(0, 0, false), Verdict::stands);
  EXPECT_EQ(verdict(-1, 1, false), Verdict::falls);
  // Which of the two limits holds is for Bullet to say.
  EXPECT_EQ(verdict(0, 1, false), verdict(0, 1, true));
  EXPECT_EQ(verdict(-1, 0, false), verdict(-1, 0, true));
  EXPECT_NE(verdict(-1, 0, false), verdict(0, 1, false));
  // A limit that has been passed still holds only one way.
  for (const btScalar past : {1e-4F, 0.01F}) {
    EXPECT_EQ(verdict(past, 1, false), verdict(0, 1, false));
    EXPECT_EQ(verdict(-1, -past, false), verdict(-1, 0, false));
  }
}

TEST(StabilityOfJoints, ALimitHoldsOnceItIsReached) {
  const auto limit_turn = [](auto& joint, btScalar lower, btScalar upper) {
    joint.setLimit(lower, upper);
  };
  expect_stops<btHingeConstraint>(false, limit_turn);
  expect_stops<btHingeConstraint>(true, limit_turn);

  for (const int axis : {0, 3}) {
    SCOPED_TRACE(axis);
    const auto limit_slider = [axis](btSliderConstraint& joint, btScalar lower, btScalar upper) {
      joint.setLowerLinLimit(axis == 0 ? lower : 0);
      joint.setUpperLinLimit(axis == 0 ? upper : 0);
      joint.setLowerAngLimit(axis == 0 ? 0 : lower);
      joint.setUpperAngLimit(axis == 0 ? 0 : upper);
    };
    expect_stops<btSliderConstraint>(true, limit_slider);
    expect_stops<btSliderConstraint>(false, limit_slider);

    const auto limit_axis = [axis](auto& joint, btScalar lower, btScalar upper) {
      for (int k = 0; k < 6; ++k) joint.setLimit(k, k == axis ? lower : 0, k == axis ? upper : 0);
    };
    expect_stops<btGeneric6DofConstraint>(true, limit_axis);
    expect_stops<btGeneric6DofSpring2Constraint>(RO_XYZ, limit_axis);
  }
}

TEST(StabilityOfJoints, AnArmSwingsAwayFromAPassedLimitOnABaseOfAnyMass) {
  for (const btScalar mass : {0.0F, 1e6F, 1e7F}) {
    Yard yard;
    if (mass > 0) yard.box({100, 1, 100}, at({0, -3, 0}), 0);
    btRigidBody& base = yard.box({4, 1, 4}, at({0, -2, 0}), mass);
    btRigidBody& arm = yard.box({2, 0.1, 0.1}, at({1, 0, 0}));
    auto& hinge = yard.scene.make<btHingeConstraint>(base, arm, at({0, 2, 0}), at({-1, 0, 0}));
    hinge.setLimit(0.01, 1);
    yard.scene.world().addConstraint(&hinge);
    EXPECT_EQ(yard.verdict(), Verdict::falls) << mass;
  }
}

TEST(StabilityOfJoints, AMultibodyIsHeldByItsMotor) {
  Scene scene(Scene::Kind::articulated);
  btMultiBodyDynamicsWorld& world = *scene.articulated_world();
  auto& pole = scene.make<btMultiBody>(2, 0, btVector3(0, 0, 0), true, false);
  const btQuaternion aligned = btQuaternion::getIdentity();
  pole.setupRevolute(0, 1, unit_cube(), -1, aligned, {0, 0, 1}, {0, 0, 0}, {0, 1, 0});
  pole.setupFixed(1, 1, unit_cube(), 0, aligned, {0, 1, 0}, {0, 1, 0});
  pole.finalizeMultiDof();
  world.addMultiBody(&pole);
  // Masses of 1 kg at 1 m and 3 m pull with 4 g sin θ.
  auto& motor = scene.make<btMultiBodyJointMotor>(&pole, 0, 0, 2 * 9.81 * Scene::kDefaultStep);
  world.addMultiBodyConstraint(&motor);
  EXPECT_NEAR(check_stability(world).margin.value_or(TiltMargin{}).degrees, 30, 0.05);

  pole.setJointPos(0, 1);
  EXPECT_EQ(check_stability(world).verdict, Verdict::falls);
  world.addMultiBodyConstraint(&scene.make<btMultiBodyPoint2Point>(
      &pole, 1, static_cast<btRigidBody*>(nullptr), unit_cube(), unit_cube()));
  EXPECT_EQ(check_stability(world).verdict, Verdict::undecided);
}

TEST(StabilityOfAWorld, LeavesItsFutureAsItWas) {
  for (const char* name : {"ragdolls", "gripper"}) {
    Scene judged = make_scene(name, {.size = 1});
    Scene alone = make_scene(name, {.size = 1});
    for (int step = 0; step < 60; ++step) {
      if (step % 20 == 0) check_stability(judged.world(), {.find_margin = false});
      judged.step();
      alone.step();
    }
    for (int i = 0; i < alone.world().getNumCollisionObjects(); ++i) {
      EXPECT_TRUE(judged.world().getCollisionObjectArray()[i]->getWorldTransform() ==
                  alone.world().getCollisionObjectArray()[i]->getWorldTransform());
    }
  }
}

TEST(StabilityOfAWorld, SaysWhatALimitLeftUndone) {
  const Yard yard{.scene = make_scene("tower", {.size = 2})};
  const Stability late = yard.judge({.time_limit = 0});
  EXPECT_EQ(late.verdict, Verdict::undecided);
  EXPECT_THAT(late.notices, Contains(HasSubstr("time_limit")));

  std::stop_source stop;
  const Stability stopped = yard.judge(
      {.stop = stop.get_token(), .on_progress = [&](std::int64_t) { stop.request_stop(); }});
  EXPECT_EQ(stopped.verdict, Verdict::stands);
  EXPECT_FALSE(stopped.margin);
  EXPECT_THAT(stopped.notices, Contains(HasSubstr("interrupted")));
}

TEST(StabilityOfAWorld, RefusesBadInput) {
  Yard yard;
  btRigidBody& cube = yard.box(unit_cube(), at({0, 0, 0}));
  const std::vector<StabilitySettings> bad{{.sides = 7},
                                           {.gap = -1},
                                           {.slack = 0},
                                           {.towards = btVector3(0, 2, 0)},
                                           {.method = Method::pgs},
                                           {.time_limit = -1}};
  for (const StabilitySettings& settings : bad) {
    EXPECT_THROW((void)yard.judge(settings), InputError);
  }
  cube.getWorldTransform().setOrigin({0, std::numeric_limits<btScalar>::quiet_NaN(), 0});
  EXPECT_THROW((void)yard.judge(), InputError);
}

}  // namespace
}  // namespace stiction::testing
