// Chains hold, what cannot be met yields, and a saved world replays.

#include "scene/solver_test.hpp"

namespace stiction::testing {
namespace {

class SolverMachines : public SolverTest {};
INSTANTIATE_TEST_SUITE_P(On, SolverMachines, every_backend(), backend_label);

/// Links of 0.5 m along `way`, from a hook at the origin. The last is the heavy one.
std::vector<btPoint2PointConstraint*> add_chain(Scene& scene, int links, btScalar mass_ratio,
                                                const btVector3& way) {
  std::vector<btPoint2PointConstraint*> joints;
  const btVector3 arm = way / 4;
  btRigidBody* last = nullptr;
  for (int link = 0; link < links; ++link) {
    btRigidBody& body = add_box(scene, arm * static_cast<btScalar>(2 * link + 1),
                                link + 1 == links ? mass_ratio : 1,
                                way.absolute() * 0.3F + btVector3(0.1, 0.1, 0.1));
    joints.push_back(last == nullptr
                         ? &join<btPoint2PointConstraint>(scene, body, -arm)
                         : &join<btPoint2PointConstraint>(scene, body, *last, -arm, arm));
    last = &body;
  }
  return joints;
}

double widest_opening(Scene& scene, std::span<btPoint2PointConstraint* const> joints, int steps) {
  double widest = 0;
  for (int step = 0; step < steps; ++step) {
    scene.step();
    for (const btPoint2PointConstraint* joint : joints) {
      const btVector3 a = joint->getRigidBodyA().getWorldTransform()(joint->getPivotInA());
      const btVector3 b = joint->getRigidBodyB().getWorldTransform()(joint->getPivotInB());
      widest = larger(widest, a.distance(b));
    }
  }
  return widest;
}

TEST_P(SolverMachines, HeavyChainsHoldWhenKickedOrDropped) {
  for (const int links : {5, 10, 21}) {
    Scene hanging;
    const auto joints = add_chain(hanging, links, 100, {0, -1, 0});
    joints.back()->getRigidBodyA().setLinearVelocity({0.5, 0, 0});
    use_ours(hanging);
    EXPECT_LT(widest_opening(hanging, joints, 180), 0.005) << links;

    Scene level;
    const auto level_joints = add_chain(level, links, 100, {1, 0, 0});
    use_ours(level);
    EXPECT_LT(widest_opening(level, level_joints, 180), 0.05) << links;
  }
}

TEST_P(SolverMachines, ADoorHoldsOnHingesThatDisagree) {
  for (const btScalar misfit :
       {btScalar{0.0005}, btScalar{0.002}, btScalar{0.004}, btScalar{0.01}}) {
    Scene scene;
    btRigidBody& door = add_box(scene, {0.5, 0, 0}, 20, {1, 2, 0.05});
    btRigidBody& frame = add_box(scene, {-1, 0, 0}, 0, {0.1, 2, 0.1});
    const btVector3 up(0, 1, 0);
    std::vector<btHingeConstraint*> hinges;
    for (const btScalar height : {btScalar{-0.8}, btScalar{0.8}}) {
      hinges.push_back(&join<btHingeConstraint>(scene, door, frame, btVector3(-0.5, height, 0),
                                                btVector3(1, height + (height > 0 ? misfit : 0), 0),
                                                up, up));
      hinges.back()->setBreakingImpulseThreshold(3000 * kStep);
    }
    use_ours(scene);
    run(scene, 5);
    EXPECT_TRUE(hinges[0]->isEnabled() && hinges[1]->isEnabled()) << misfit;
    EXPECT_LT(position(door).distance({0.5, 0, 0}), 2 * misfit);
  }
}

TEST_P(SolverMachines, HingesInALoopBreakUnderARealLoad) {
  for (const btScalar strength : {btScalar{80}, btScalar{200}}) {
    Scene scene;
    btRigidBody& door = add_box(scene, {0, 0, 0}, 20, {1, 2, 0.05});
    for (const btScalar height : {btScalar{-0.8}, btScalar{0.8}}) {
      join<btHingeConstraint>(scene, door, btVector3(0, height, 0), btVector3(0, 1, 0))
          .setBreakingImpulseThreshold(strength * kStep);
    }
    use_ours(scene);
    run(scene, 1);
    EXPECT_EQ(position(door).y() < -1, 2 * strength < 20 * kGravity) << strength;
  }
}

TEST_P(SolverMachines, ABoxKeepsItsPlaceOnATurntable) {
  Scene scene;
  const btRigidBody& box = add_box(scene, {1, 0.2499, 0}, 1, {0.5, 0.5, 0.5});
  btRigidBody& table = add_ground(scene);
  table.setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
  use_ours(scene);
  for (int step = 1; step <= 600; ++step) {
    const btScalar time = static_cast<btScalar>(step) * kStep;
    const btScalar angle = time < 2 ? time * time / 4 : time - 1;
    table.getWorldTransform().setRotation(btQuaternion({0, 1, 0}, angle));
    scene.step();
  }
  EXPECT_NEAR(std::hypot(position(box).x(), position(box).z()), 1, 0.005);
}

TEST_P(SolverMachines, JointedBodiesThatAreRestoredRepeatTheirBits) {
  Scene scene;
  const auto joints = add_chain(scene, 8, 100, {1, 0, 0});
  use_ours(scene);
  run(scene, 0.5);
  struct Saved {
    btRigidBody* body;
    btTransform pose;
    btVector3 linear;
    btVector3 angular;
  };
  std::vector<Saved> saved;
  for (btPoint2PointConstraint* joint : joints) {
    btRigidBody& body = joint->getRigidBodyA();
    saved.push_back(
        {&body, body.getWorldTransform(), body.getLinearVelocity(), body.getAngularVelocity()});
  }
  const auto replay = [&] {
    for (const Saved& each : saved) scene.world().removeRigidBody(each.body);
    for (const auto& [body, pose, linear, angular] : saved) {
      body->setLinearVelocity(linear);
      body->setAngularVelocity(angular);
      body->setCenterOfMassTransform(pose);
      scene.world().addRigidBody(body);
    }
    run(scene, 1);
    return position(*saved.back().body);
  };
  const btVector3 first = replay();
  EXPECT_EQ(replay(), first);
}

}  // namespace
}  // namespace stiction::testing
