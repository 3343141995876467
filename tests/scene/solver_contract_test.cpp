// Each joint type and contact feature, beside Bullet's own solver.

#include <BulletDynamics/ConstraintSolver/btGeneric6DofSpring2Constraint.h>

#include "scene/solver_test.hpp"

namespace stiction::testing {
namespace {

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

INSTANTIATE_TEST_SUITE_P(On, SolverJoints, every_backend(), backend_label);
INSTANTIATE_TEST_SUITE_P(On, SolverContacts, every_backend(), backend_label);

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

TEST_P(SolverJoints, AnArmSwingsAwayFromALimitThatItHasPassed) {
  const auto angle_from = [](btScalar limit) {
    Scene scene;
    use_ours(scene);
    scene.world().setGravity({0, -kGravity, 0});
    btRigidBody& post = add_box(scene, {0, 0, 5}, 0);
    btRigidBody& arm = add_box(scene, {1, 0, 0}, 1);
    const btVector3 axis(0, 0, 1);
    auto& hinge =
        join<btHingeConstraint>(scene, post, arm, -5 * axis, -btVector3(1, 0, 0), axis, axis);
    hinge.setLimit(limit, 2);
    run(scene, 0.3);
    return hinge.getHingeAngle();
  };
  const btScalar free = angle_from(-1);
  ASSERT_GT(free, 0.3);
  for (const btScalar limit : {0.001F, 0.05F, 0.2F}) EXPECT_GT(angle_from(limit), 0.99 * free);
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
  expect_motion_of_stock(
      [](Scene& scene) {
        scene.world().getSolverInfo().m_linearSlop = 0.004;
        scene.world().getSolverInfo().m_erp2 = 0.1;
        add_sliding_slab(scene).translate({0, -0.02, 0});
      },
      Scene::Kind::rigid, kFixedSweeps);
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

}  // namespace
}  // namespace stiction::testing
