// However early its solve stops, a step adds no energy.

#include "scene/solver_test.hpp"

namespace stiction::testing {
namespace {

struct Peaks {
  double gain = 0;    ///< Of energy_as_height.
  double rising = 0;  ///< The upward speed of any body.
};

Peaks watch(Scene& scene, int steps) {
  const double first = energy_as_height(scene);
  Peaks peaks;
  for (int step = 0; step < steps; ++step) {
    scene.step();
    peaks.gain = larger(peaks.gain, energy_as_height(scene) - first);
    for (int index = 0; index < scene.world().getNumCollisionObjects(); ++index) {
      const btRigidBody& body = body_of(scene, index);
      peaks.rising = larger(peaks.rising, body.getLinearVelocity().y());
    }
  }
  return peaks;
}

class SolverEnergy : public SolverTest {};
INSTANTIATE_TEST_SUITE_P(On, SolverEnergy, every_backend(), backend_label);

// So few sweeps leave these small structures as far from solved as the default leaves large ones.
TEST_P(SolverEnergy, StructuresThatAreNotSolvedThrowNothing) {
  const std::vector<std::pair<const char*, SceneOptions>> scenes{
      {"wall", {.size = 9}},
      {"pyramid", {.size = 11, .mass_ratio = 30}},
      {"tower", {.size = 37}},
      {"pile", {.size = 4, .mass_ratio = 1000}}};
  for (const auto& [name, options] : scenes) {
    Scene stock = make_scene(name, options);
    const double usual = watch(stock, 90).rising;
    for (const int sweeps : {2, 7}) {
      SCOPED_TRACE(::testing::Message() << name << " with " << sweeps << " sweeps");
      Scene scene = make_scene(name, options);
      use_ours(scene, {.max_iterations = sweeps});
      const Peaks peaks = watch(scene, 90);
      EXPECT_LT(peaks.gain, 0.01);
      EXPECT_LT(peaks.rising, 2 * usual + 1);
    }
  }
}

TEST_P(SolverEnergy, AWarmStartFromALostLoadThrowsNothing) {
  for (const btScalar load : {btScalar{1e2}, btScalar{1e3}, btScalar{1e4}}) {
    for (const int boxes : {4, 6, 8}) {
      SCOPED_TRACE(::testing::Message() << boxes << " boxes under " << load);
      Scene scene;
      add_ground(scene);
      for (int level = 0; level < boxes; ++level) {
        add_box(scene, {0, static_cast<btScalar>(0.25 + 0.5 * level), 0});
      }
      btRigidBody& top = body_of(scene, -1);
      top.setGravity({0, -load * kGravity, 0});
      use_ours(scene);
      run(scene, 4 * kStep);
      ASSERT_NEAR(position(top).y(), 0.5 * boxes - 0.25, 0.02);
      // The tolerance leaves a share of the load's speed, which is no part of the warm start.
      for (int level = 1; level <= boxes; ++level) {
        body_of(scene, level).setLinearVelocity({0, 0, 0});
        body_of(scene, level).setAngularVelocity({0, 0, 0});
      }
      top.setGravity({0, -kGravity, 0});
      scene.world().getSolverInfo().m_numIterations = 1;
      EXPECT_LT(watch(scene, 30).rising, 0.5);
    }
  }
}

TEST_P(SolverEnergy, RemovingOverlapLeavesNoSpeed) {
  for (const btScalar depth : {btScalar{0.005}, btScalar{0.03}, btScalar{0.2}}) {
    Scene scene;
    scene.world().setGravity({0, 0, 0});
    add_plane(scene);
    const btRigidBody& ball = add_ball(scene, {0, btScalar{0.5} - depth, 0});
    use_ours(scene);
    EXPECT_EQ(watch(scene, 60).rising, 0) << depth;
    EXPECT_NEAR(position(ball).y(), 0.5, 1e-4) << depth;
  }
}

TEST_P(SolverEnergy, ASqueezeStillGrips) {
  for (const int jaws : {2, 3}) {
    for (const btScalar depth : {btScalar{0.002}, btScalar{0.015}}) {
      Scene scene;
      const btRigidBody& held =
          jaws == 2 ? add_box(scene, {0, 0, 0}, 1, {1, 1, 1}) : add_ball(scene, {0, 0, 0});
      for (int jaw = 0; jaw < jaws; ++jaw) {
        const btQuaternion turn(
            {0, 1, 0}, SIMD_2_PI * static_cast<btScalar>(jaw) / static_cast<btScalar>(jaws));
        add_box(scene, {0, 0, 0}, 0, {1, 9, 1.5})
            .setWorldTransform(btTransform(turn, quatRotate(turn, {1 - depth, 0, 0})));
      }
      use_ours(scene);
      run(scene, 1);
      EXPECT_GT(position(held).y(), -0.05) << jaws << " jaws at " << depth;
    }
  }
}

TEST_P(SolverEnergy, AStalledMotorLendsNoEnergyToItsIsland) {
  Scene scene = make_scene("wall", {.size = 9});
  btRigidBody& brick = body_of(scene, -1);
  btRigidBody& rotor = add_ball(scene, position(brick) + btVector3(0, 0, 1), 0.1);
  join<btFixedConstraint>(scene, brick, rotor, at({0, 0, 1}), at({0, 0, 0}));
  join<btHingeConstraint>(scene, brick, rotor, at({0, 0, 1}), at({0, 0, 0}))
      .enableAngularMotor(true, 100, 0.1);
  use_ours(scene, {.max_iterations = 3});
  EXPECT_LT(watch(scene, 90).gain, 0.01);
}

TEST_P(SolverEnergy, AChainThatIsNotSolvedGainsNothing) {
  for (const int links : {40, 90}) {
    Scene scene;
    btRigidBody* above = &add_ball(scene, {0, 0, 0}, 0.05);
    join<btPoint2PointConstraint>(scene, *above, btVector3(0, 0, 0));
    for (int link = 1; link < links; ++link) {
      btRigidBody& next = add_ball(scene, {0, static_cast<btScalar>(-0.25 * link), 0}, 0.05);
      join<btPoint2PointConstraint>(scene, *above, next, btVector3(0, -0.125, 0),
                                    btVector3(0, 0.125, 0));
      above = &next;
    }
    use_ours(scene, {.max_iterations = 2});
    EXPECT_LT(watch(scene, 300).gain, 0.01) << links;
  }
}

}  // namespace
}  // namespace stiction::testing
