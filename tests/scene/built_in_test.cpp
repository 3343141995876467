#include "stiction/scene/built_in.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <utility>

#include "scene/observe.hpp"
#include "stiction/scene/bullet_solver.hpp"
#include "support/refusal.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

/// Bullet's own solver, with enough iterations to be near convergence on a small scene.
Scene converged(std::string_view name, const SceneOptions& options = {}) {
  Scene scene = make_scene(name, options);
  scene.world().getSolverInfo().m_numIterations = 1000;
  scene.world().getSolverInfo().m_solverMode |= SOLVER_USE_2_FRICTION_DIRECTIONS;
  return scene;
}

btVector3 travel_of_load(Scene scene, int steps) {
  const btVector3 start = position(object(scene, -1));
  advance(scene, steps);
  return position(object(scene, -1)) - start;
}

TEST(BuiltInScenes, StartWithoutOverlapAtAnySize) {
  for (const BuiltInScene& entry : built_in_scenes()) {
    for (const int size : {entry.min_size, entry.min_size + 1, 5, entry.default_size}) {
      SCOPED_TRACE(std::string(entry.name) + " of size " + std::to_string(size));
      Scene scene = make_scene(entry.name, {.size = size});
      scene.step();
      EXPECT_LT(deepest_overlap(scene), 1e-4);
    }
  }
}

TEST(BuiltInScenes, PileHasFourPointsForEachPairThatTouches) {
  Scene scene = make_scene("pile", {.size = 10});
  scene.step();
  EXPECT_EQ(scene.world().getNumCollisionObjects(), 1 + 1000);
  EXPECT_EQ(contact_count(scene), 4 * (100 + 9 * 19 * 19));
}

TEST(BuiltInScenes, CardHouseAndArchStandOnlyByFriction) {
  for (const char* name : {"card-house", "arch"}) {
    EXPECT_LT(travel_of_load(converged(name), 30).length(), 1e-3) << name;
    EXPECT_LT(travel_of_load(converged(name, {.friction = 0.1}), 30).y(), -0.05) << name;
  }
}

TEST(BuiltInScenes, InclineHoldsUntilItIsTiltedFurther) {
  EXPECT_LT(travel_of_load(converged("incline", {.friction = 0.3}), 60).length(), 1e-4);
  const double exact = 9.81 * (std::sin(SIMD_PI / 4) - 0.5 * std::cos(SIMD_PI / 4)) / 2;
  EXPECT_NEAR(travel_of_load(converged("incline", {.tilt_degrees = 45}), 60).x(), exact, 0.05);
}

TEST(BuiltInScenes, PinchHoldsOneKilogramButNotThree) {
  EXPECT_GT(travel_of_load(converged("pinch"), 30).y(), -1e-3);
  EXPECT_LT(travel_of_load(converged("pinch", {.mass_ratio = 3}), 30).y(), -0.03);
}

TEST(BuiltInScenes, GripperLiftsItsCubeToTheLimit) {
  EXPECT_NEAR(travel_of_load(converged("gripper"), 180).y(), 0.5, 0.01);
}

// The load pulls the deck's curve into a V of the same length, which is about 0.1 m deeper.
TEST(BuiltInScenes, BridgeSagsUnderItsLoadAndCarriesIt) {
  BulletSolver solver;
  Scene scene = make_scene("bridge");
  scene.set_solver(&solver);
  EXPECT_NEAR(travel_of_load(std::move(scene), 300).y(), -0.1, 0.03);
}

TEST(BuiltInScenes, VehicleDrivesHalfALapInSixSecondsButNotOnIce) {
  EXPECT_LT(travel_of_load(make_scene("vehicle"), 360).z(), -8);
  EXPECT_LT(travel_of_load(make_scene("vehicle", {.friction = 0}), 60).length(), 0.2);
}

TEST(BuiltInScenes, DominoesFallToTheLast) {
  EXPECT_LT(travel_of_load(make_scene("dominoes", {.size = 8}), 240).y(), -0.4);
}

/// How far in front of a ragdoll's upper bone the next one ends up, when a muscle folds them.
btScalar folded(int upper_bone, btScalar forward_torque) {
  Scene scene = make_scene("ragdolls", {.size = 1});
  scene.world().setGravity({0, 0, 0});
  btRigidBody& upper = body_of(scene, upper_bone);
  btRigidBody& lower = body_of(scene, upper_bone + 1);
  for (int step = 0; step < 20; ++step) {
    const btVector3 torque = upper.getWorldTransform().getBasis().getColumn(1) * forward_torque;
    upper.applyTorque(torque);
    lower.applyTorque(-torque);
    scene.step();
  }
  return upper.getWorldTransform().invXform(lower.getCenterOfMassPosition()).z();
}

TEST(BuiltInScenes, KneesFoldOnlyBackwardsAndElbowsOnlyForwards) {
  constexpr int kThigh = 4;
  constexpr int kUpperArm = 8;
  EXPECT_LT(folded(kThigh, -2), -0.1);
  EXPECT_LT(folded(kThigh, 2), 0.01);
  EXPECT_GT(folded(kUpperArm, 0.5), 0.1);
  EXPECT_GT(folded(kUpperArm, -0.5), -0.01);
}

TEST(BuiltInScenes, RefuseWhatIsOutOfRange) {
  const auto refusal = [](const char* name, const SceneOptions& options) {
    return refusal_of([&] { make_scene(name, options); });
  };
  EXPECT_THAT(refusal("heap", {}), HasSubstr("'heap'; there are pile, pyramid"));
  EXPECT_THAT(refusal("pile", {.size = 0}), HasSubstr("the size of pile is 0"));
  EXPECT_THAT(refusal("pile", {.size = 1'000'000}), HasSubstr("from 1 to 64"));
  EXPECT_THAT(refusal("chain", {.mass_ratio = 0}), HasSubstr("mass ratio"));
  EXPECT_THAT(refusal("wall", {.friction = -1}), HasSubstr("friction"));
  EXPECT_THAT(refusal("wall", {.tilt_degrees = std::numeric_limits<double>::quiet_NaN()}),
              HasSubstr("tilt"));
}

}  // namespace
}  // namespace stiction::testing
