// What a step says about its islands.

#include "step/world.hpp"

namespace stiction::testing {
namespace {

class StepReports : public ::testing::Test {
 protected:
  StepWorld<double> world;
  Stepper<double> stepper{Device::cpu(1)};
};

TEST_F(StepReports, EachIslandHasOneAndFreeBodiesHaveNone) {
  world.add_stack({1, 1});
  world.add_cube({5, 0, 9});
  world.add_stack({1, 1, 1000}, 1, 10);
  const StepResult result = world.step(stepper);
  EXPECT_EQ(world.islands, (std::vector{0, 0, -1, 1, 1, 1}));
  EXPECT_DOUBLE_EQ(world.velocities[2].linear[2], -kGravity * world.seconds);
  ASSERT_EQ(result.islands.size(), 2U);
  EXPECT_EQ(result.islands[0].body, 0);
  EXPECT_EQ(result.islands[0].constraints, 8);
  EXPECT_EQ(result.islands[1].body, 3);
  EXPECT_EQ(result.islands[1].constraints, 12);
  EXPECT_NE(result.islands[1].method, Method::pgs);
  EXPECT_GT(result.factorisations, 0);
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_LE(result.error, stepper.settings().tolerance);
}

TEST_F(StepReports, TheWorstIslandGivesTheStatus) {
  world.add_stack({1});
  world.add_stack({1, 1, 1000}, 1, 10);
  stepper.settings() = {.max_sweeps = 100, .method = Method::pgs};
  const StepResult result = world.step(stepper);
  ASSERT_EQ(result.islands.size(), 2U);
  EXPECT_EQ(result.islands[0].status, Status::solved);
  EXPECT_EQ(result.islands[1].status, Status::iteration_limit);
  EXPECT_EQ(result.status, Status::iteration_limit);
  EXPECT_EQ(result.error, result.islands[1].error);
  EXPECT_EQ(result.factorisations, 0);
}

TEST_F(StepReports, NoToleranceMeansExactlyTheSweeps) {
  world.add_stack({1, 1});
  stepper.settings() = {.tolerance = 0, .sweeps = 7};
  const StepResult result = world.step(stepper);
  EXPECT_EQ(result.status, Status::unchecked);
  EXPECT_EQ(result.iterations, 7);
}

TEST_F(StepReports, RowsInConflictYield) {
  world.add_cube({0, 0, 0});
  for (const double target : {-1.0, 1.0}) {
    world.rows.push_back({.a = 0, .jacobian_a = {.linear = {1, 0, 0}}, .target = target});
  }
  const StepResult result = world.step(stepper, 10);
  ASSERT_EQ(result.islands.size(), 1U);
  EXPECT_TRUE(result.islands[0].yields);
  EXPECT_LE(std::abs(world.velocities[0].linear[0]), 1);
}

TEST_F(StepReports, ASleepingIslandIsLeftAlone) {
  world.add_stack({1, 1});
  for (StepBody<double>& body : world.bodies) body.asleep = true;
  EXPECT_TRUE(world.step(stepper).islands.empty());
  EXPECT_EQ(world.velocities, std::vector<Twist<double>>(2));
}

TEST_F(StepReports, AnEmptyWorldIsSolved) {
  const StepResult result = stepper.step(0.01, {}, {});
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_TRUE(result.islands.empty());
}

}  // namespace
}  // namespace stiction::testing
