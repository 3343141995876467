#include <BulletDynamics/Featherstone/btMultiBodyDynamicsWorld.h>
#include <BulletDynamics/Featherstone/btMultiBodyFixedConstraint.h>
#include <BulletDynamics/Featherstone/btMultiBodyGearConstraint.h>
#include <BulletDynamics/Featherstone/btMultiBodyJointFeedback.h>
#include <BulletDynamics/Featherstone/btMultiBodyJointLimitConstraint.h>
#include <BulletDynamics/Featherstone/btMultiBodyJointMotor.h>
#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>
#include <BulletDynamics/Featherstone/btMultiBodyPoint2Point.h>
#include <BulletDynamics/Featherstone/btMultiBodySliderConstraint.h>
#include <BulletDynamics/Featherstone/btMultiBodySphericalJointMotor.h>

#include "scene/solver_test.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

constexpr Scene::Kind kArticulated = Scene::Kind::articulated;
constexpr btScalar kLinkRadius = 0.2;

/// Balls of 1 kg in a row along x, half a metre apart, with a joint between each two.
struct Arm {
  int links = 0;
  btVector3 base{0, 0, 0};
  bool fixed = true;
  bool spherical = false;  ///< Or else hinged about z.
};

btMultiBody& add_arm(Scene& scene, const Arm& arm) {
  auto& ball = scene.make<btSphereShape>(kLinkRadius);
  btVector3 inertia;
  ball.calculateLocalInertia(1, inertia);
  auto& body = scene.make<btMultiBody>(arm.links, 1, inertia, arm.fixed, /*canSleep=*/false);
  const btQuaternion aligned = btQuaternion::getIdentity();
  const btVector3 half(0.25, 0, 0);
  for (int link = 0; link < arm.links; ++link) {
    if (arm.spherical) {
      body.setupSpherical(link, 1, inertia, link - 1, aligned, half, half);
    } else {
      body.setupRevolute(link, 1, inertia, link - 1, aligned, {0, 0, 1}, half, half);
    }
  }
  body.finalizeMultiDof();
  body.setBasePos(arm.base);
  body.setHasSelfCollision(false);
  body.setLinearDamping(0);
  body.setAngularDamping(0);
  scene.articulated_world()->addMultiBody(&body);
  for (int link = -1; link < arm.links; ++link) {
    auto& collider = scene.make<btMultiBodyLinkCollider>(&body, link);
    collider.setCollisionShape(&ball);
    collider.setWorldTransform(at(arm.base + half * static_cast<btScalar>(2 * link + 2)));
    collider.setFriction(std::sqrt(kFriction));
    if (link < 0) body.setBaseCollider(&collider);
    if (link >= 0) body.getLink(link).m_collider = &collider;
    scene.world().addCollisionObject(&collider, btBroadphaseProxy::DefaultFilter,
                                     btBroadphaseProxy::AllFilter);
  }
  return body;
}

template <class Constraint, class... Arguments>
Constraint& constrain(Scene& scene, Arguments&&... arguments) {
  auto& constraint = scene.make<Constraint>(std::forward<Arguments>(arguments)...);
  scene.articulated_world()->addMultiBodyConstraint(&constraint);
  return constraint;
}

class SolverLinks : public SolverTest {};
INSTANTIATE_TEST_SUITE_P(On, SolverLinks, every_backend(), backend_label);

TEST_P(SolverLinks, MotorsLimitsAndGearsOfTwoArms) {
  expect_motion_of_stock(
      [](Scene& scene) {
        scene.world().setGravity({0, 0, 0});
        btMultiBody* floating = &add_arm(scene, {.links = 4, .base = {0, 0, 3}, .fixed = false});
        for (int link = 0; link < 4; ++link) {
          constrain<btMultiBodyJointMotor>(scene, floating, link, 0.4, 0.05);
          constrain<btMultiBodyJointLimitConstraint>(scene, floating, link, -0.11, 0.11);
        }
        btMultiBody* geared = &add_arm(scene, {.links = 2});
        constrain<btMultiBodyJointMotor>(scene, geared, 0, 0, 1).setPositionTarget(0.5, 0.1);
        const btVector3 zero(0, 0, 0);
        const btMatrix3x3& frame = btMatrix3x3::getIdentity();
        constrain<btMultiBodyGearConstraint>(scene, geared, 0, geared, 1, zero, zero, frame, frame)
            .setGearRatio(2);
      },
      kArticulated);
}

TEST_P(SolverLinks, SphericalMotor) {
  expect_motion_of_stock(
      [](Scene& scene) {
        btMultiBody* arm = &add_arm(scene, {.links = 2, .spherical = true});
        constrain<btMultiBodySphericalJointMotor>(scene, arm, 0, 1)
            .setPositionTarget(btQuaternion({0, 1, 0}, 0.5), 0.1);
      },
      kArticulated);
}

TEST_P(SolverLinks, ConstraintsToRigidBodiesAndOtherMultibodies) {
  expect_motion_of_stock(
      [](Scene& scene) {
        scene.world().setGravity({0, 0, 0});
        const btVector3 reach(0.5, 0, 0);
        const btMatrix3x3& frame = btMatrix3x3::getIdentity();
        const auto swinging_arm = [&scene](btScalar z) {
          btMultiBody* arm = &add_arm(scene, {.links = 2, .base = {0, 0, z}});
          arm->setJointVel(0, 0.5);
          return arm;
        };
        constrain<btMultiBodyPoint2Point>(scene, swinging_arm(0), 1, &add_ball(scene, {2, 0, 0}),
                                          reach, -reach);
        constrain<btMultiBodySliderConstraint>(scene, swinging_arm(3), 1,
                                               &add_ball(scene, {2, 0, 3}), reach, -reach, frame,
                                               frame, btVector3(1, 0, 0));
        btMultiBody* load = &add_arm(scene, {.base = {2, 0, 6}, .fixed = false});
        constrain<btMultiBodyFixedConstraint>(scene, swinging_arm(6), 1, load, -1, reach, -reach,
                                              frame, frame);
      },
      kArticulated);
}

TEST_P(SolverLinks, ContactsWithTheGroundARigidBodyAndThemselves) {
  expect_motion_of_stock(
      [](Scene& scene) {
        add_plane(scene);
        add_arm(scene, {.links = 2, .base = {0, kLinkRadius, 0}, .fixed = false})
            .setBaseVel({2, 0, 0});
        add_ball(scene, {1.5, kLinkRadius, 0}, kLinkRadius).setFriction(0);
        btMultiBody& folding = add_arm(scene, {.links = 1, .base = {0, 2, 3}});
        folding.setHasSelfCollision(true);
      },
      kArticulated, kFixedSweeps);
}

// Bullet leaves the rigid body's weight out of the constraint, which then sags by gh²/erp.
TEST_P(SolverLinks, ARigidBodyHangsFromALinkWithoutSag) {
  Scene scene(kArticulated);
  use_ours(scene);
  btMultiBody* arm = &add_arm(scene, {.links = 1});
  btMultiBodyJointFeedback feedback;
  arm->getLink(0).m_jointFeedback = &feedback;
  auto& motor = constrain<btMultiBodyJointMotor>(scene, arm, 0, 0, 10);
  btRigidBody& ball = add_ball(scene, {0.5, -1, 0});
  constrain<btMultiBodyPoint2Point>(scene, arm, 0, &ball, btVector3(0, 0, 0), btVector3(0, 1, 0));
  run(scene, 0.5);
  EXPECT_NEAR(position(ball).y(), -1, 1e-4);
  EXPECT_NEAR(motor.getAppliedImpulse(0) / kStep, 2 * kGravity * 0.25, 0.01);
  EXPECT_NEAR(feedback.m_reactionForces.getLinear().y(), 2 * kGravity, 0.01);
}

TEST_P(SolverLinks, AJointFeelsItsShareOfALinkOnTheGround) {
  Scene scene(kArticulated);
  use_ours(scene);
  add_plane(scene).setFriction(0);
  btMultiBody& arm = add_arm(scene, {.links = 1, .base = {0, kLinkRadius, 0}});
  btMultiBodyJointFeedback feedback;
  arm.getLink(0).m_jointFeedback = &feedback;
  run(scene, 0.5);
  EXPECT_NEAR(arm.getLink(0).m_appliedConstraintForce.y(), kGravity, 0.01);
  EXPECT_NEAR(feedback.m_reactionForces.getLinear().y(), 0, 0.01);
}

TEST_P(SolverLinks, AJointReturnsFromFarPastItsLimit) {
  Scene scene(kArticulated);
  use_ours(scene);
  btMultiBody* arm = &add_arm(scene, {.links = 1});
  arm->setJointPos(0, -0.5);
  constrain<btMultiBodyJointLimitConstraint>(scene, arm, 0, -0.1, 0.1);
  run(scene, 2);
  EXPECT_NEAR(arm->getJointPos(0), -0.1, 0.01);
}

TEST_P(SolverLinks, AnElasticBaseNeverBouncesHigher) {
  Scene scene(kArticulated);
  use_ours(scene);
  add_plane(scene).setRestitution(1);
  btMultiBody& ball = add_arm(scene, {.base = {0, 1, 0}, .fixed = false});
  ball.getBaseCollider()->setRestitution(1);
  run(scene, 3);
  double highest = 0;
  for (int step = 0; step < 60; ++step) {
    scene.step();
    highest = larger(highest, ball.getBasePos().y());
  }
  EXPECT_NEAR(highest, 1, 0.002);
}

TEST_P(SolverLinks, GripperLiftsAndTurnsItsCubeWithoutSlip) {
  Scene scene = make_scene("gripper", {.size = 2});
  BulletDropIn& solver = use_ours(scene);
  const btCollisionObject& cube = object(scene, -1);
  const btMultiBody& robot = *scene.articulated_world()->getMultiBody(1);
  const auto in_hand = [&] {
    return robot.getLink(1).m_collider->getWorldTransform().invXform(position(cube));
  };
  const btVector3 start = in_hand();
  run(scene, 3);
  EXPECT_GT(position(cube).y(), 0.55);
  EXPECT_LT(in_hand().distance(start), 1e-3);
  EXPECT_EQ(solver.last_step().islands, 2);
  EXPECT_EQ(solver.last_step().backend, GetParam());
  const BodyProblem<btScalar> problem = solver.last_problem();
  ASSERT_EQ(problem.articulations.size(), 2);
  EXPECT_EQ(problem.articulations.data()[1].freedoms.first, 4);
}

TEST_P(SolverLinks, AFixedBaseJoinsNoIslands) {
  Scene scene(kArticulated);
  const BulletDropIn& solver = use_ours(scene);
  add_arm(scene, {}).getBaseCollider()->setCollisionShape(
      &scene.make<btBoxShape>(btVector3(5, 1, 5)));
  const btRigidBody& ball = add_ball(scene, {2, 1.5, 0});
  add_ball(scene, {-2, 1.5, 0});
  run(scene, 0.2);
  EXPECT_EQ(solver.last_step().islands, 2);
  EXPECT_NEAR(position(ball).y(), 1.5, 1e-3);
}

TEST_P(SolverLinks, ABadMultibodyIsNamedAndSpoilsNoOther) {
  Scene scene(kArticulated);
  const BulletDropIn& solver = use_ours(scene, kFixedSweeps);
  btMultiBody* good = &add_arm(scene, {.links = 1});
  btMultiBody* bad = &add_arm(scene, {.links = 1, .base = {0, 0, 3}});
  for (btMultiBody* arm : {good, bad}) constrain<btMultiBodyJointMotor>(scene, arm, 0, 1, 10);
  bad->addJointTorque(0, std::numeric_limits<btScalar>::quiet_NaN());
  scene.step();
  ASSERT_EQ(solver.last_step().faults.size(), 1);
  EXPECT_THAT(solver.last_step().faults[0].message, HasSubstr("multibody of body 2"));
  EXPECT_NEAR(good->getJointVel(0), 1, 1e-4);
}

TEST(SolverLinksSetter, SaysWhenTheWorldIgnoresIt) {
  BulletSolver solver(Device::cpu());
  Scene scene(kArticulated);
  scene.world().setConstraintSolver(&solver);
  scene.step();
  ASSERT_EQ(solver.last_step().faults.size(), 1);
  EXPECT_THAT(solver.last_step().faults[0].message, HasSubstr("setMultiBodyConstraintSolver"));
}

}  // namespace
}  // namespace stiction::testing
