// The contacts of a Stepper, against closed forms.

#include <algorithm>
#include <random>

#include "step/world.hpp"

namespace stiction::testing {
namespace {

template <class T>
class StepContacts : public ::testing::Test {};
TYPED_TEST_SUITE(StepContacts, StepScalars);

TYPED_TEST(StepContacts, RestingForcesEqualTheWeight) {
  StepWorld<TypeParam> world;
  Stepper<TypeParam> stepper(Device::cpu(1));
  world.add_stack({3, 2, 5});
  EXPECT_EQ(world.step(stepper, 10).status, Status::solved);
  EXPECT_NEAR(world.load(0) / kGravity, 10, 1e-2);
  EXPECT_NEAR(world.load(1) / kGravity, 7, 7e-3);
  EXPECT_NEAR(world.load(2) / kGravity, 5, 5e-3);
}

TYPED_TEST(StepContacts, StacksStandAtAnyScaleStepAndMassRatio) {
  std::mt19937 random(1);
  // The standard's distributions differ between libraries, and its engines do not.
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, static_cast<double>(random()) / std::mt19937::max());
  };
  for (const int count : {2, 3, 5, 10, 20}) {
    for (const double side : {0.01, 0.1, 1.0, 10.0, 100.0}) {
      for (const double ratio : {1.0, 30.0, 1000.0}) {
        StepWorld<TypeParam> world;
        // Contacts give by a millionth of the size, so a stack rings under much shorter steps.
        const double ringing = count * std::sqrt(1e-6 * side / kGravity);
        world.seconds = between(std::max(1.0 / 1000, ringing / 2), 1.0 / 30);
        std::vector<double> masses(count, between(100, 10000) * side * side * side);
        masses.back() *= ratio;
        world.add_stack(masses, side);
        SCOPED_TRACE(::testing::Message() << count << " cubes of " << side << " m, ratio " << ratio
                                          << ", steps of " << world.seconds << " s");
        const Eigen::Vector3d start = world.centres.back();
        Stepper<TypeParam> stepper(Device::cpu(1));
        EXPECT_EQ(world.step(stepper, 30).status, Status::solved);
        EXPECT_LT((world.centres.back() - start).norm(), 1e-4 * count * side);
        EXPECT_NEAR(world.load(0) / (masses[0] * (count - 1 + ratio) * kGravity), 1, 1e-2);
      }
    }
  }
}

TYPED_TEST(StepContacts, SlidingSlowsByMuTimesGravityAndThenSticks) {
  StepWorld<TypeParam> world;
  Stepper<TypeParam> stepper(Device::cpu(1));
  world.add_stack({2});
  world.bodies[0].velocity.linear = {3, 4, 0};
  world.step(stepper, 30);
  const double speed = 5 - 0.5 * kGravity * 30 * world.seconds;
  EXPECT_NEAR(world.velocities[0].linear[0], 0.6 * speed, 2e-3);
  EXPECT_NEAR(world.velocities[0].linear[1], 0.8 * speed, 2e-3);
  world.step(stepper, 40);
  EXPECT_LT(world.widened(world.velocities[0].linear).norm(), 1e-4);
}

TYPED_TEST(StepContacts, ABounceReachesTheSquareOfTheRestitution) {
  for (const double restitution : {0.0, 0.5, 0.9}) {
    StepWorld<TypeParam> world;
    world.seconds = 1.0 / 240;
    world.supports.push_back(
        {.a = world.add_cube({0, 0, 1.5}), .restitution = static_cast<TypeParam>(restitution)});
    Stepper<TypeParam> stepper(Device::cpu(1));
    world.step(stepper, 115);  // The fall of 1 m takes 108 steps.
    double peak = 0;
    for (int step = 0; step < 115; ++step) {
      world.step(stepper);
      peak = std::max(peak, world.centres[0][2] - 0.5);
    }
    EXPECT_NEAR(peak, restitution * restitution, 1e-3);
  }
}

TYPED_TEST(StepContacts, ASpringSinksByTheWeightOverItsStiffness) {
  StepWorld<TypeParam> world;
  Stepper<TypeParam> stepper(Device::cpu(1));
  world.add_stack({2});
  world.supports[0].stiffness = 500;
  world.supports[0].damping = 20;
  world.step(stepper, 120);
  EXPECT_NEAR(0.5 - world.centres[0][2], 2 * kGravity / (4 * 500), 1e-5);
}

TYPED_TEST(StepContacts, AnOverlapIsRemovedWithoutSpeed) {
  StepWorld<TypeParam> world;
  Stepper<TypeParam> stepper(Device::cpu(1));
  world.supports.push_back({.a = world.add_cube({0, 0, 0.4}), .mu = 0.5});
  for (int step = 0; step < 60; ++step) {
    world.step(stepper);
    ASSERT_NEAR(world.velocities[0].linear[2], 0, 1e-3) << "step " << step;
  }
  EXPECT_NEAR(world.centres[0][2], 0.5, 1e-4);
}

TYPED_TEST(StepContacts, FewSweepsAddNoEnergy) {
  for (const int sweeps : {1, 2, 4}) {
    StepWorld<TypeParam> world;
    world.add_stack({1, 1, 1, 1, 1});
    world.bodies.back().velocity.linear = {1, 0, -1};
    Stepper<TypeParam> stepper(Device::cpu(1),
                               {.sweeps = sweeps, .max_sweeps = sweeps, .method = Method::pgs});
    const double start = world.energy();
    for (int step = 0; step < 120; ++step) {
      world.step(stepper);
      ASSERT_LE(world.energy(), start) << sweeps << " sweeps, step " << step;
    }
  }
}

TEST(StepWithoutForces, ALoadThatHasFadedOverflowsNothing) {
  StepWorld<float> world;
  world.add_stack({1});
  world.bodies[0].acceleration = {};
  world.supports[0].warm_start = {1e-43F, 0, 0};
  Stepper<float> stepper(Device::cpu(1));
  EXPECT_EQ(world.step(stepper, 3).status, Status::solved);
}

}  // namespace
}  // namespace stiction::testing
