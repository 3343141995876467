// The laws of a time step in joint space.

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "stiction/step/stepper.hpp"

namespace stiction::testing {
namespace {

/// Two sliders on a vertical line, of 1 kg under 1,000 kg, with a limit below each.
template <class T>
struct Sliders {
  static constexpr double kSeconds = 0.01;

  StepResult step(Stepper<T>& stepper) {
    const std::array<T, 4> mass{1, 0, 0, 1000};
    const std::array<T, 4> jacobian{1, 0, -1, 1};
    const std::array<T, 2> lower{};
    const std::array<T, 2> upper{kNoBound<T>, kNoBound<T>};
    const std::array<T, 2> gaps{static_cast<T>(heights[0]),
                                static_cast<T>(heights[1] - heights[0])};
    std::array<T, 2> free = velocities;
    for (T& velocity : free) velocity -= static_cast<T>(gravity * kSeconds);
    std::array<T, 2> corrections{};
    StepResult result = stepper.step_joint_space(
        kSeconds,
        {.problem = {.mass = {mass.data(), 2, 2, Layout::row_major},
                     .jacobian = {jacobian.data(), 2, 2, Layout::row_major},
                     .velocity = free,
                     .lower = lower,
                     .upper = upper},
         .gaps = gaps},
        {velocities, corrections, impulses});
    for (int i = 0; i < 2; ++i) heights[i] += kSeconds * velocities[i] + corrections[i];
    return result;
  }

  double gravity = 10;
  std::array<double, 2> heights{0.1, 0.3};
  std::array<T, 2> velocities{};
  std::array<T, 2> impulses{};
};

template <class T>
class JointSteps : public ::testing::Test {};
using JointScalars = ::testing::Types<float, double>;
TYPED_TEST_SUITE(JointSteps, JointScalars);

TYPED_TEST(JointSteps, AHeavyLoadLandsAndRests) {
  Stepper<TypeParam> stepper(Device::cpu(1));
  Sliders<TypeParam> world;
  for (int step = 0; step < 200; ++step) {
    ASSERT_EQ(world.step(stepper).status, Status::solved) << "step " << step;
    ASSERT_GT(world.heights[1], -1e-4) << "step " << step;
  }
  EXPECT_NEAR(world.heights[1], 0, 1e-5);
  EXPECT_NEAR(world.impulses[0] / world.kSeconds, 10'010, 1);
}

TYPED_TEST(JointSteps, AnOverlapLeavesNoSpeed) {
  Stepper<TypeParam> stepper(Device::cpu(1));
  Sliders<TypeParam> world{.gravity = 0, .heights = {-0.05, -0.08}};
  world.step(stepper);
  EXPECT_LT(world.heights[1], -0.07);
  for (int step = 0; step < 200; ++step) world.step(stepper);
  EXPECT_THAT(world.heights, ::testing::Each(::testing::DoubleNear(0, 1e-5)));
  EXPECT_THAT(world.velocities, ::testing::Each(0));
}

TYPED_TEST(JointSteps, ARestoredStateGivesTheSameBits) {
  Stepper<TypeParam> stepper(Device::cpu(1));
  Sliders<TypeParam> world;
  for (int step = 0; step < 25; ++step) world.step(stepper);
  const StepState state = stepper.state();
  Sliders<TypeParam> again = world;
  Sliders<TypeParam> forgotten = world;
  for (int step = 0; step < 3; ++step) world.step(stepper);
  stepper.restore(state);
  for (int step = 0; step < 3; ++step) again.step(stepper);
  EXPECT_EQ(again.heights, world.heights);
  stepper.restore({});
  for (int step = 0; step < 3; ++step) forgotten.step(stepper);
  EXPECT_NE(forgotten.heights, world.heights);
}

TEST(JointStep, AnUnfinishedSolveAddsNoEnergy) {
  constexpr int kFreedoms = 6;
  std::mt19937 random(0);
  const auto draw = [&] { return std::normal_distribution<>()(random); };
  const std::vector<int> sizes(kFreedoms, 1);
  const std::vector<double> masses(kFreedoms, 1);
  const std::vector<double> mu(5, 0.8);
  std::vector<double> jacobian(3 * mu.size() * kFreedoms);
  std::vector<double> before(kFreedoms);
  std::vector<double> after(kFreedoms);
  for (const Method method : {Method::automatic, Method::pgs}) {
    Stepper<double> stepper(Device::cpu(1), {.sweeps = 1, .max_sweeps = 1, .method = method});
    int unfinished = 0;
    // Each problem is unlike the last, so the remembered forces are wrong for it.
    for (int step = 0; step < 200; ++step) {
      std::ranges::generate(jacobian, draw);
      std::ranges::generate(before, [&] { return draw() * (step % 2 == 0 ? 10 : 0.1); });
      const JointSpaceProblem<double> problem{
          .block_sizes = sizes,
          .mass_blocks = masses,
          .jacobian = {jacobian.data(), 3 * mu.size(), kFreedoms, Layout::row_major},
          .velocity = before,
          .mu = mu};
      const Status status = stepper.step_joint_space(0.01, {problem}, {after}).status;
      unfinished += status == Status::iteration_limit ? 1 : 0;
      double gain = 0;
      for (int j = 0; j < kFreedoms; ++j) gain += after[j] * after[j] - before[j] * before[j];
      ASSERT_LE(gain, 1e-9) << "step " << step;
    }
    EXPECT_GT(unfinished, 100);
  }
}

}  // namespace
}  // namespace stiction::testing
