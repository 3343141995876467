// What Bullet's users rely on a constraint solver for, beside Bullet's own solver.

#include <BulletCollision/CollisionDispatch/btSimulationIslandManager.h>
#include <BulletDynamics/ConstraintSolver/btGeneric6DofSpring2Constraint.h>
#include <BulletDynamics/MLCPSolvers/btMLCPSolver.h>
#include <BulletDynamics/MLCPSolvers/btSolveProjectedGaussSeidel.h>

#include <cfenv>
#include <limits>
#include <stdexcept>

#include "scene/solver_test.hpp"
#include "stiction/lcp/certificate.hpp"
#include "stiction/scene/bullet_mlcp.hpp"

#if STICTION_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

constexpr btScalar kNan = std::numeric_limits<btScalar>::quiet_NaN();

template <class Joint, class... Arguments>
Joint& join(Scene& scene, Arguments&&... arguments) {
  auto& joint = scene.make<Joint>(std::forward<Arguments>(arguments)...);
  scene.world().addConstraint(&joint, true);
  return joint;
}

/// Two tumbling boxes side by side, the first of which hangs from a point.
struct Pair {
  explicit Pair(Scene& scene)
      : a(add_box(scene, {0, 0, 0}, 2, {1, 0.5, 0.7})),
        b(add_box(scene, {1.5, 0, 0}, 1, {1, 0.3, 0.6})) {
    join<btPoint2PointConstraint>(scene, a, btVector3(0.2, 1, 0));
    b.setAngularVelocity({1, 0.5, -1});
  }

  btRigidBody& a;
  btRigidBody& b;
  btTransform in_a = at({0.75, 0, 0});
  btTransform in_b = at({-0.75, 0, 0});
};

/// The ground comes second, or Bullet's own solver would lose some of the slab's points.
btRigidBody& add_sliding_slab(Scene& scene, const btVector3& velocity = {3, 0, 0}) {
  btRigidBody& slab = add_box(scene, {0, 0.2499, 0});
  add_ground(scene);
  slab.setLinearVelocity(velocity);
  return slab;
}

/// Has Bullet call `change` on each new point of this body, while this object lives.
class PointCallback {
 public:
  using Change = void (*)(btManifoldPoint&);

  explicit PointCallback(Change change) {
    current = change;
    gContactAddedCallback = [](btManifoldPoint& point, const btCollisionObjectWrapper*, int, int,
                               const btCollisionObjectWrapper*, int, int) {
      current(point);
      return true;
    };
  }
  ~PointCallback() { gContactAddedCallback = nullptr; }

  static void enable(btCollisionObject& body) {
    body.setCollisionFlags(body.getCollisionFlags() |
                           btCollisionObject::CF_CUSTOM_MATERIAL_CALLBACK);
  }

 private:
  static inline Change current = nullptr;
};

class SolverJoints : public SolverTest {};
class SolverContacts : public SolverTest {};
class SolverSteps : public SolverTest {};

INSTANTIATE_TEST_SUITE_P(On, SolverJoints, every_backend(), backend_label);
INSTANTIATE_TEST_SUITE_P(On, SolverContacts, every_backend(), backend_label);
INSTANTIATE_TEST_SUITE_P(On, SolverSteps, every_backend(), backend_label);

TEST_P(SolverJoints, PointToPointWithDampingSoftnessAndAClamp) {
  expect_motion_of_stock([](Scene& scene) {
    const Pair pair(scene);
    auto& joint = join<btPoint2PointConstraint>(scene, pair.a, pair.b, pair.in_a.getOrigin(),
                                                pair.in_b.getOrigin());
    joint.m_setting.m_damping = 0.7;
    joint.m_setting.m_impulseClamp = 0.15;
    joint.setParam(BT_CONSTRAINT_CFM, 0.1);
  });
}

TEST_P(SolverJoints, HingeWithAMotorAndLimits) {
  expect_motion_of_stock([](Scene& scene) {
    const Pair pair(scene);
    auto& hinge = join<btHingeConstraint>(scene, pair.a, pair.b, pair.in_a, pair.in_b);
    hinge.setLimit(-0.4, 0.4);
    hinge.enableAngularMotor(true, 1, 0.05);
  });
}

TEST_P(SolverJoints, ConeTwist) {
  expect_motion_of_stock([](Scene& scene) {
    const Pair pair(scene);
    join<btConeTwistConstraint>(scene, pair.a, pair.b, pair.in_a, pair.in_b)
        .setLimit(0.3, 0.5, 0.2);
  });
}

TEST_P(SolverJoints, SliderWithAMotorAndLimits) {
  expect_motion_of_stock([](Scene& scene) {
    const Pair pair(scene);
    auto& slider = join<btSliderConstraint>(scene, pair.a, pair.b, pair.in_a, pair.in_b, true);
    slider.setLowerLinLimit(-0.1);
    slider.setUpperLinLimit(0.3);
    slider.setPoweredLinMotor(true);
    slider.setTargetLinMotorVelocity(0.5);
    slider.setMaxLinMotorForce(20);
  });
}

TEST_P(SolverJoints, SixFreedomsWithASpring) {
  expect_motion_of_stock([](Scene& scene) {
    const Pair pair(scene);
    auto& joint =
        join<btGeneric6DofSpringConstraint>(scene, pair.a, pair.b, pair.in_a, pair.in_b, true);
    joint.setLinearLowerLimit({-1, 0, 0});
    joint.setLinearUpperLimit({1, 0, 0});
    joint.setAngularLowerLimit({-0.3, 0, -0.5});
    joint.setAngularUpperLimit({0.3, 0, 0.5});
    joint.enableSpring(0, true);
    joint.setStiffness(0, 40);
    joint.setDamping(0, 0.01);
    // The spring's speed depends on the number of iterations, so both worlds need the same.
    scene.world().getSolverInfo().m_numIterations = 500;
  });
}

TEST_P(SolverJoints, SixFreedomsWithASpringAndAServo) {
  expect_motion_of_stock([](Scene& scene) {
    const Pair pair(scene);
    auto& joint = join<btGeneric6DofSpring2Constraint>(scene, pair.a, pair.b, pair.in_a, pair.in_b);
    joint.setLimit(1, -1, 1);
    joint.enableSpring(1, true);
    joint.setStiffness(1, 60);
    joint.setDamping(1, 1);
    joint.enableMotor(3, true);
    joint.setServo(3, true);
    joint.setServoTarget(3, 0.5);
    joint.setTargetVelocity(3, 1);
    joint.setMaxMotorForce(3, 5);
  });
}

TEST_P(SolverJoints, FixedUniversalAndSuspension) {
  expect_motion_of_stock([](Scene& scene) {
    const Pair pair(scene);
    join<btFixedConstraint>(scene, pair.a, pair.b, pair.in_a, pair.in_b);
  });
  btVector3 anchor(0.75, 0, 0);
  btVector3 first(0, 1, 0);
  btVector3 second(0, 0, 1);
  expect_motion_of_stock([&](Scene& scene) {
    const Pair pair(scene);
    join<btUniversalConstraint>(scene, pair.a, pair.b, anchor, first, second);
  });
  expect_motion_of_stock([&](Scene& scene) {
    const Pair pair(scene);
    join<btHinge2Constraint>(scene, pair.a, pair.b, anchor, first, second);
  });
}

TEST_P(SolverJoints, GearsBetweenHingesOnAKinematicBody) {
  expect_motion_of_stock([](Scene& scene) {
    const btVector3 axis(0, 0, 1);
    btRigidBody& frame = add_box(scene, {0, 0, -2}, 0);
    frame.setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
    frame.setActivationState(ISLAND_SLEEPING);  // Or Bullet would reset its velocity.
    frame.setLinearVelocity({0.1, 0, 0});
    btRigidBody& small = add_ball(scene, {0, 0, 0});
    btRigidBody& large = add_ball(scene, {2, 0, 0}, 1);
    join<btHingeConstraint>(scene, small, frame, btVector3(0, 0, 0), axis * 2, axis, axis)
        .enableAngularMotor(true, 3, 0.01);
    join<btHingeConstraint>(scene, large, btVector3(0, 0, 0), axis);
    join<btGearConstraint>(scene, small, large, axis, axis, 2);
  });
}

TEST_P(SolverJoints, GiveFeedbackAndBreakAtTheirThreshold) {
  Scene scene;
  use_ours(scene);
  btRigidBody& weight = add_box(scene, {0, 0, 0}, 3);
  auto& joint = join<btPoint2PointConstraint>(scene, weight, btVector3(0, 0, 0));
  btJointFeedback feedback;
  joint.setJointFeedback(&feedback);
  scene.world().setGravity({0, 0, -kGravity});
  const btScalar load = 3 * kGravity * kStep;
  joint.setBreakingImpulseThreshold(load * btScalar{1.01});
  run(scene, 0.1);
  EXPECT_TRUE(joint.isEnabled());
  EXPECT_NEAR(feedback.m_appliedForceBodyA.z(), 3 * kGravity, 1e-2);
  EXPECT_NEAR(feedback.m_appliedForceBodyB.z(), -3 * kGravity, 1e-2);
  EXPECT_NEAR(joint.internalGetAppliedImpulse(), load, 1e-4);

  joint.setBreakingImpulseThreshold(load / 2);
  scene.step();
  EXPECT_FALSE(joint.isEnabled());
  EXPECT_NEAR(weight.getLinearVelocity().z(), -kGravity * kStep / 2, 1e-4);
  scene.step();
  EXPECT_TRUE(feedback.m_appliedForceBodyA.isZero());
}

TEST_P(SolverJoints, BreakOnABodyThatHasVeryMany) {
  Scene scene;
  use_ours(scene);
  btRigidBody& hub = add_ball(scene, {0, 0, 0});
  for (int index = 1; index <= 40; ++index) {
    const btVector3 place(2 * static_cast<btScalar>(index), 0, 0);
    btRigidBody& ball = add_ball(scene, place);
    ball.setLinearVelocity({index % 2 == 0 ? btScalar{10} : btScalar{-10}, 0, 0});
    join<btPoint2PointConstraint>(scene, hub, ball, btVector3(0, 0, 0), -place)
        .setBreakingImpulseThreshold(3);
  }
  scene.step();
  for (int index = 0; index < 40; ++index) {
    EXPECT_FALSE(scene.world().getConstraint(index)->isEnabled()) << index;
  }
}

TEST_P(SolverJoints, AnOverrideGivesMoreSweepsToThoseJointsAlone) {
  Scene scene;
  use_ours(scene, kFixedSweeps);
  scene.world().getSolverInfo().m_numIterations = 2;
  const auto add_chain = [&](btScalar x, int sweeps) -> btRigidBody& {
    btRigidBody& upper = add_ball(scene, {x, 0, 0}, 0.2);
    btRigidBody& lower = add_box(scene, {x, -1, 0}, 10);
    const btVector3 up(0, 0.5, 0);
    join<btPoint2PointConstraint>(scene, upper, up).setOverrideNumSolverIterations(sweeps);
    join<btPoint2PointConstraint>(scene, upper, lower, -up, up)
        .setOverrideNumSolverIterations(2 * sweeps);
    return lower;
  };
  const btRigidBody& favoured = add_chain(0, 200);
  const btRigidBody& plain = add_chain(5, -1);
  scene.step();
  EXPECT_NEAR(favoured.getLinearVelocity().y(), 0, 1e-5);
  EXPECT_LT(plain.getLinearVelocity().y(), -0.1);
}

TEST_P(SolverContacts, FrictionSlopAndErp) {
  expect_motion_of_stock([](Scene& scene) {
    scene.world().getSolverInfo().m_linearSlop = 0.004;
    scene.world().getSolverInfo().m_erp2 = 0.1;
    add_sliding_slab(scene).translate({0, -0.02, 0});
  });
}

TEST_P(SolverContacts, DeepOverlapWithAndWithoutSplitImpulses) {
  for (const int split : {0, 1}) {
    expect_motion_of_stock([split](Scene& scene) {
      scene.world().getSolverInfo().m_splitImpulse = split;
      add_plane(scene);
      add_ball(scene, {0, 0.38, 0});
    });
  }
}

TEST_P(SolverContacts, Restitution) {
  expect_motion_of_stock([](Scene& scene) {
    scene.world().setGravity({0, 0, 0});
    for (const btScalar speed :
         std::initializer_list<btScalar>{0.15, 2.0}) {  // The first is too slow to bounce.
      add_ball(scene, {0, 0, 20 * speed}).setRestitution(1);
      btRigidBody& ball = add_ball(scene, {-1, 0, 20 * speed});
      ball.setRestitution(0.7);
      ball.setLinearVelocity({speed, 0, 0});
    }
  });
}

TEST_P(SolverContacts, StiffnessAndDamping) {
  expect_motion_of_stock([](Scene& scene) {
    add_plane(scene);
    add_ball(scene, {0, 0.5, 0}).setContactStiffnessAndDamping(600, 3);
  });
}

TEST_P(SolverContacts, CfmAndErpOfAPointOrOfTheWorld) {
  const PointCallback callback([](btManifoldPoint& point) {
    point.m_contactPointFlags |= BT_CONTACT_FLAG_HAS_CONTACT_CFM | BT_CONTACT_FLAG_HAS_CONTACT_ERP;
    point.m_contactCFM = 0.05;
    point.m_contactERP = 0.4;
  });
  expect_motion_of_stock([](Scene& scene) {
    scene.world().getSolverInfo().m_globalCfm = 0.01;
    add_plane(scene);
    PointCallback::enable(add_ball(scene, {0, 0.5, 0}));
    add_ball(scene, {3, 0.5, 0});
  });
}

TEST_P(SolverContacts, AnisotropicFriction) {
  for (const btVector3& velocity : {btVector3(2, 0, 0), btVector3(0, 0, 2)}) {
    expect_motion_of_stock([&](Scene& scene) {
      scene.world().getSolverInfo().m_solverMode |= SOLVER_USE_2_FRICTION_DIRECTIONS;
      add_sliding_slab(scene, velocity).setAnisotropicFriction({0.3, 1, 0.8});
    });
  }
}

TEST_P(SolverContacts, RollingAndSpinningFriction) {
  expect_motion_of_stock([](Scene& scene) {
    add_plane(scene);
    for (const btVector3& spin : {btVector3(0, 3, 0), btVector3(0, 0, -4)}) {
      btRigidBody& ball = add_ball(scene, {0, 0.5, spin.y()});
      ball.setRollingFriction(0.05);
      ball.setSpinningFriction(0.02);
      ball.setAnisotropicFriction({1, 1, 0.5}, btCollisionObject::CF_ANISOTROPIC_ROLLING_FRICTION);
      ball.setAngularVelocity(spin);
      ball.setLinearVelocity(spin.cross({0, 0.5, 0}));
    }
  });
}

TEST_P(SolverContacts, RollingFrictionFromACallback) {
  const PointCallback callback(
      [](btManifoldPoint& point) { point.m_combinedRollingFriction = 0.05; });
  expect_motion_of_stock([](Scene& scene) {
    PointCallback::enable(add_plane(scene));
    btRigidBody& ball = add_ball(scene, {0, 0.5, 0});
    ball.setLinearVelocity({0.5, 0, 0});
    ball.setAngularVelocity({0, 0, -1});
  });
}

TEST_P(SolverContacts, Belt) {
  const PointCallback callback([](btManifoldPoint& point) {
    point.m_contactPointFlags |= BT_CONTACT_FLAG_LATERAL_FRICTION_INITIALIZED;
    point.m_lateralFrictionDir1 = {0, 0, 1};
    point.m_contactMotion1 = 1;
    point.m_frictionCFM = 0.1;
  });
  expect_motion_of_stock([](Scene& scene) {
    scene.world().getSolverInfo().m_solverMode |= SOLVER_ENABLE_FRICTION_DIRECTION_CACHING;
    PointCallback::enable(add_plane(scene));
    add_ball(scene, {0, 0.5, 0}).setAngularFactor(0);
  });
}

TEST_P(SolverContacts, AnchorPullsABodyBack) {
  Scene scene;
  use_ours(scene);
  add_ground(scene);
  btRigidBody& slab = add_box(scene, {0, 0.25, 0});
  slab.setCollisionFlags(btCollisionObject::CF_HAS_FRICTION_ANCHOR);
  run(scene, 0.1);
  slab.translate({0.002, 0, 0});
  scene.step();
  EXPECT_NEAR(slab.getLinearVelocity().x(), -0.2 * 0.002 / kStep, 1e-4);
  run(scene, 1);
  EXPECT_NEAR(position(slab).x(), 0, 1e-5);
}

TEST_P(SolverContacts, KinematicTableCarriesSeparateIslands) {
  expect_motion_of_stock([](Scene& scene) {
    add_box(scene, {0, 0.2499, 0});
    add_box(scene, {0, 0.2499, 3});
    btRigidBody& table = add_ground(scene);
    table.setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
    table.forceActivationState(DISABLE_DEACTIVATION);
    scene.world().setInternalTickCallback(
        [](btDynamicsWorld* world, btScalar step) {
          auto& moved = *static_cast<btRigidBody*>(world->getWorldUserInfo());
          moved.translate(btVector3(1, 0.1, 0) * step);
        },
        &table);
  });
}

TEST_P(SolverContacts, ProcessingThresholdLeavesGapsAlone) {
  expect_motion_of_stock([](Scene& scene) {
    add_plane(scene);
    add_ball(scene, {0, 0.505, 0}).setContactProcessingThreshold(0);
  });
}

TEST_P(SolverContacts, ABodyLockedAlongTheNormalIsNotFlungAside) {
  Scene scene;
  use_ours(scene);
  add_plane(scene).getWorldTransform().setRotation(btQuaternion({0, 0, 1}, 1e-6));
  btRigidBody& ball = add_ball(scene, {0, 0.48, 0});
  ball.setLinearFactor({1, 0, 1});
  run(scene, 0.1);
  EXPECT_LT(ball.getLinearVelocity().length(), 1e-4);
}

TEST_P(SolverContacts, WrittenImpulsesBalanceGravity) {
  Scene scene = make_scene("incline");
  use_ours(scene);
  run(scene, 0.1);
  btVector3 sum = scene.world().getGravity() * kStep;
  for_each_point(scene, [&](const btPersistentManifold& manifold, const btManifoldPoint& point) {
    sum += (point.m_normalWorldOnB * point.m_appliedImpulse +
            point.m_lateralFrictionDir1 * point.m_appliedImpulseLateral1 +
            point.m_lateralFrictionDir2 * point.m_appliedImpulseLateral2) *
           (manifold.getBody0()->isStaticObject() ? btScalar{-1} : btScalar{1});
  });
  EXPECT_LT(sum.length(), 1e-4);
}

TEST_P(SolverSteps, FreeBodiesTakeForcesAndGyroscopicTerms) {
  expect_motion_of_stock([](Scene& scene) {
    const std::array<int, 4> modes{0, BT_ENABLE_GYROSCOPIC_FORCE_EXPLICIT,
                                   BT_ENABLE_GYROSCOPIC_FORCE_IMPLICIT_WORLD,
                                   BT_ENABLE_GYROSCOPIC_FORCE_IMPLICIT_BODY};
    for (const int flags : modes) {
      btRigidBody& body =
          add_box(scene, {3 * static_cast<btScalar>(flags), 0, 0}, 1, {1, 0.2, 0.5});
      body.setFlags(flags);
      body.setAngularVelocity({1, 2, 5});
      body.applyForce({30, 0, 0}, {0, 0.3, 0});
    }
  });
}

TEST_P(SolverSteps, FixedModeRunsTheWorldsSweepsFromItsWarmStart) {
  Scene scene = make_scene("incline");
  const BulletDropIn& solver = use_ours(scene, kFixedSweeps);
  btContactSolverInfo& info = scene.world().getSolverInfo();
  info.m_numIterations = 77;
  run(scene, 0.1);
  EXPECT_EQ(solver.last_step().status, Status::unchecked);
  EXPECT_EQ(solver.last_step().iterations, 77);
  EXPECT_EQ(solver.last_step().backend, GetParam());

  // With no sweeps, only the warm start holds the slab, along the slope as well as across it.
  const btRigidBody& slab = *btRigidBody::upcast(&object(scene, -1));
  const btVector3 fall = scene.world().getGravity() * kStep;
  info.m_numIterations = 0;
  scene.step();
  EXPECT_LT(slab.getLinearVelocity().distance(fall * 0.15), 1e-4);
  info.m_solverMode = 0;
  scene.step();
  EXPECT_LT(slab.getLinearVelocity().distance(fall * 1.15), 1e-4);
}

TEST_P(SolverSteps, EachIslandStopsByItself) {
  Scene scene;
  const BulletDropIn& solver = use_ours(scene, {.max_iterations = 40});
  add_ground(scene);
  const btRigidBody& easy = add_box(scene, {5, 0.25, 0});
  scene.step();
  EXPECT_EQ(solver.last_step().status, Status::solved);
  add_box(scene, {0, 0.25, 0});
  add_box(scene, {0, 0.75, 0}, 1000);
  scene.step();
  EXPECT_EQ(solver.last_step().status, Status::iteration_limit);
  EXPECT_EQ(solver.last_step().iterations, 40);
  EXPECT_EQ(solver.last_step().islands, 2);
  EXPECT_GT(solver.last_step().error, 0.01);
  EXPECT_LT(easy.getLinearVelocity().length(), 1e-4);
}

TEST_P(SolverSteps, LastProblemHoldsEveryIslandAsOneWorld) {
  Scene scene;
  BulletDropIn& solver = use_ours(scene);
  EXPECT_TRUE(solver.last_problem().bodies.empty());
  add_plane(scene);
  for (const btScalar x : std::initializer_list<btScalar>{0, 3, 6}) {
    add_ball(scene, {x, 0.5, 0}).setRollingFriction(0.1);
  }
  run(scene, 1);
  EXPECT_EQ(solver.last_problem().contacts.size(), 3);
  const BodyProblem<btScalar> problem = solver.last_problem();
  std::vector<btScalar> impulses(problem.impulse_count());
  for (int contact = 0; contact < 3; ++contact) impulses[3 * contact] = kGravity * kStep;
  EXPECT_LT(solution_error(problem, impulses), 1e-4);
}

TEST_P(SolverSteps, BodiesSleepAndWakeWithOrWithoutIslands) {
  for (const bool split : {true, false}) {
    Scene scene;
    const BulletDropIn& solver = use_ours(scene);
    scene.world().getSimulationIslandManager()->setSplitIslands(split);
    add_ground(scene);
    btRigidBody& slab = add_box(scene, {0, 0.25, 0});
    slab.forceActivationState(ACTIVE_TAG);
    btRigidBody& ghost = add_box(scene, {0.3, 0.3, 0}, 0);
    ghost.setCollisionFlags(ghost.getCollisionFlags() | btCollisionObject::CF_NO_CONTACT_RESPONSE);
    run(scene, 2.5);
    EXPECT_FALSE(slab.isActive());
    EXPECT_EQ(solver.last_step().islands, 0);
    const btRigidBody& ball = add_ball(scene, {0, 1.05, 0});
    run(scene, 0.5);
    EXPECT_TRUE(slab.isActive());
    EXPECT_LT(position(slab).distance({0, 0.25, 0}), 1e-3);
    EXPECT_NEAR(position(ball).y(), 1, 1e-3);
    EXPECT_EQ(slab.getCompanionId(), -1);
  }
}

TEST_P(SolverSteps, AGroupOutsideAStepIsSolvedAtOnce) {
  Scene scene;
  btRigidBody& ball = add_ball(scene, {0, 0, 0});
  btPoint2PointConstraint pin(ball, {0, 0, 0});
  btTypedConstraint* joint = &pin;
  ball.setLinearVelocity({1, 2, 3});
  BulletSolver(device()).solveGroup(nullptr, 0, nullptr, 0, &joint, 1, {}, nullptr, nullptr);
  EXPECT_LT(ball.getLinearVelocity().length(), 1e-5);
}

TEST_P(SolverSteps, ABadBodyIsNamedAndSpoilsNoOther) {
  const std::array<std::function<void(btRigidBody&)>, 5> spoilers{
      [](btRigidBody& body) {
        body.setLinearVelocity({0, kNan, 0});
      },
      [](btRigidBody& body) {
        body.applyTorque({INFINITY, 0, 0});
      },
      [](btRigidBody& body) { body.setAngularFactor(-1); },
      [](btRigidBody& body) { body.setFriction(kNan); },
      [](btRigidBody& body) {  // Turned, this tensor has a positive diagonal.
        body.setInvInertiaDiagLocal({9, 9, -1});
        body.setCenterOfMassTransform(btTransform(btQuaternion({0, 1, 0}, 0.7), position(body)));
      }};
  for (const BulletSettings& settings : {BulletSettings{}, kFixedSweeps}) {
    for (const auto& spoil : spoilers) {
      Scene scene;
      const BulletDropIn& solver = use_ours(scene, settings);
      add_ground(scene);
      const btRigidBody& good = add_box(scene, {5, 0.25, 0});
      btRigidBody& bad = add_box(scene, {0, 0.25, 0});
      spoil(bad);
      scene.step();
      const StepReport& report = solver.last_step();
      EXPECT_EQ(report.status, Status::invalid_input);
      ASSERT_EQ(report.faults.size(), 1);
      EXPECT_EQ(report.faults[0].object, &bad);
      EXPECT_THAT(report.faults[0].message, HasSubstr("body 2"));
      EXPECT_LT(good.getLinearVelocity().length(), 1e-3);
      run(scene, 0.1);
      EXPECT_NEAR(position(good).y(), 0.25, 1e-4);
    }
  }
}

TEST_P(SolverSteps, ARefusedIslandStopsNoOtherSplitImpulse) {
  Scene scene;
  const BulletDropIn& solver = use_ours(scene);
  add_plane(scene);
  const btRigidBody& good = add_ball(scene, {5, 0.4, 0});
  btRigidBody& bad = add_ball(scene, {0, 0.4, 0});
  bad.setInvInertiaDiagLocal({9, 9, -1});
  bad.setCenterOfMassTransform(btTransform(btQuaternion({0, 1, 0}, 0.7), position(bad)));
  scene.step();
  EXPECT_EQ(solver.last_step().faults.size(), 1);
  EXPECT_NEAR(position(good).y(), 0.42, 1e-4);
}

TEST_P(SolverSteps, AnIslandThatOverflowsSpoilsNoOther) {
  for (const BulletSettings& settings : {BulletSettings{}, kFixedSweeps}) {
    Scene scene;
    const BulletDropIn& solver = use_ours(scene, settings);
    add_ground(scene);
    const btRigidBody& good = add_box(scene, {5, 0.25, 0});
    btRigidBody& heavy = add_box(scene, {0, 0.25, 0}, 1000);
    join<btPoint2PointConstraint>(scene, heavy, btVector3(0, 0, 0));
    scene.world().getDispatchInfo().m_useContinuous = false;  // Or Bullet disables the body.
    heavy.setLinearVelocity({0, -SIMD_INFINITY / 2, 0});
    scene.step();
    EXPECT_EQ(solver.last_step().status, Status::invalid_input);
    ASSERT_EQ(solver.last_step().faults.size(), 1);
    EXPECT_EQ(solver.last_step().faults[0].object, &heavy);
    EXPECT_LT(good.getLinearVelocity().length(), 1e-3);
  }
}

TEST_P(SolverSteps, TroubleIsReportedAndNeverThrown) {
  struct Throwing : btPoint2PointConstraint {
    using btPoint2PointConstraint::btPoint2PointConstraint;
    void getInfo1(btConstraintInfo1* /*info*/) override { throw std::runtime_error("no rows"); }
  };
  Scene scene;
  const BulletDropIn& solver = use_ours(scene);
  const auto complaint = [&] {
    scene.step();
    EXPECT_EQ(solver.last_step().status, Status::invalid_input);
    return solver.last_step().faults.empty() ? "" : solver.last_step().faults[0].message;
  };
  btRigidBody& ball = add_ball(scene, {0, 0, 0});
  join<btPoint2PointConstraint>(scene, ball, btVector3(kNan, 0, 0));
  EXPECT_THAT(complaint(), HasSubstr("joint between body 0"));
  join<Throwing>(scene, ball, btVector3(0, 0, 0));
  EXPECT_THAT(complaint(), HasSubstr("no rows"));
  EXPECT_EQ(ball.getCompanionId(), -1);
  scene.world().getSolverInfo().m_sor = 2;
  EXPECT_THAT(complaint(), HasSubstr("m_sor"));
  EXPECT_THROW(BulletSolver(device(), {.tolerance = -1}), InputError);
}

TEST(SolverThreads, ChangeNoBit) {
  const auto velocities = [](int threads) {
    Scene scene = make_scene("pile", {.size = 10});
    BulletSolver solver(Device::cpu(threads), {.max_iterations = 2});
    scene.set_solver(&solver);
    run(scene, 2 * kStep);
    std::vector<btScalar> all;
    for (int index = 1; index <= 1000; ++index) {
      all.push_back(btRigidBody::upcast(&object(scene, index))->getLinearVelocity().y());
    }
    return all;
  };
  EXPECT_EQ(velocities(1), velocities(3));
  std::fesetround(FE_UPWARD);
  EXPECT_EQ(velocities(1), velocities(3));
  std::fesetround(FE_TONEAREST);
}

#if STICTION_HAS_CUDA
// No one may wait for a stream that is being captured, so the solve fails without harming the GPU.
TEST(SolverDevice, AfterAFailureTheCpuSolvesTheStep) {
  if (Device::cuda_count() == 0) GTEST_SKIP() << "no CUDA device";
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  {
    Scene scene = make_scene("incline");
    BulletSolver solver(Device::cuda(0, stream));
    scene.set_solver(&solver);
    scene.step();
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    scene.step();
    cudaGraph_t graph = nullptr;
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    EXPECT_THAT(solver.last_step().device_failure, HasSubstr("CUDA"));
    EXPECT_EQ(solver.last_step().backend, Backend::cpu);
    EXPECT_EQ(solver.last_step().status, Status::solved);
    EXPECT_LT(btRigidBody::upcast(&object(scene, -1))->getLinearVelocity().length(), 1e-4);
    scene.step();
    EXPECT_EQ(solver.last_step().backend, Backend::cuda);
    EXPECT_EQ(solver.last_step().device_failure, "");
  }
  cudaStreamDestroy(stream);
}
#endif

class SolverMlcp : public SolverTest {};
INSTANTIATE_TEST_SUITE_P(On, SolverMlcp, every_backend(), backend_label);

TEST_P(SolverMlcp, SweepsAsBulletsGaussSeidelDoes) {
  BulletMlcpSolver ours(device(), kFixedSweeps);
  btSolveProjectedGaussSeidel stock;
  const auto final_position = [](btMLCPSolverInterface& method) {
    btMLCPSolver solver(&method);
    Scene scene;
    scene.set_solver(&solver);
    btRigidBody& slab = add_sliding_slab(scene);
    join<btPoint2PointConstraint>(scene, slab, add_ball(scene, {0, 2, 0}), btVector3(0, 1, 0),
                                  btVector3(0, -0.75, 0));
    run(scene, 0.1);
    EXPECT_EQ(solver.getNumFallbacks(), 0);
    return position(slab);
  };
  EXPECT_LT(final_position(ours).distance(final_position(stock)), 1e-5);
  EXPECT_EQ(ours.last_call().iterations, 10);
  EXPECT_EQ(ours.last_call().backend, GetParam());
}

TEST_P(SolverMlcp, ReachesItsToleranceAndRefusesBadInput) {
  btMatrixXu matrix(2, 2);
  for (int k = 0; k < 4; ++k) matrix.setElem(k / 2, k % 2, k % 3 == 0 ? 2 : 1);
  const auto pair = [](btScalar first, btScalar second) {
    btVectorXu vector(2);
    vector[0] = first;
    vector[1] = second;
    return vector;
  };
  btAlignedObjectArray<int> scaled_by;
  scaled_by.push_back(-1);
  scaled_by.push_back(0);
  btVectorXu x = pair(0, 0);
  BulletMlcpSolver solver(device());
  const auto solve = [&](const btVectorXu& b) {
    return solver.solveMLCP(matrix, b, x, pair(0, -0.5), pair(SIMD_INFINITY, 0.5), scaled_by, 10);
  };
  ASSERT_TRUE(solve(pair(5, 9)));
  EXPECT_EQ(solver.last_call().status, Status::solved);
  EXPECT_NEAR(x[1], 1, 1e-3);
  EXPECT_FALSE(solve(pair(5, kNan)));
  EXPECT_EQ(solver.last_call().faults.size(), 1);
  EXPECT_NEAR(x[0], 2, 1e-3);
}

}  // namespace
}  // namespace stiction::testing
