// The joints, motors and limits of a Stepper, against closed forms.

#include <algorithm>

#include "step/world.hpp"

namespace stiction::testing {
namespace {

template <class T>
class StepRows : public ::testing::Test {};
TYPED_TEST_SUITE(StepRows, StepScalars);

TYPED_TEST(StepRows, APendulumStaysClosedAndGainsNoEnergy) {
  StepWorld<TypeParam> world;
  Stepper<TypeParam> stepper(Device::cpu(1));
  world.seconds = 1.0 / 240;
  world.add_cube({1, 0, 0}, 0.1);
  double tension = 0;
  for (int step = 0; step < 480; ++step) {
    const Eigen::Vector3d rod = world.centres[0];
    ASSERT_NEAR(rod.norm(), 1, 2e-3) << "step " << step;
    world.rows = {{.a = 0,
                   .jacobian_a = {.linear = world.rounded(rod.normalized())},
                   .error = static_cast<TypeParam>(rod.norm() - 1)}};
    ASSERT_EQ(world.step(stepper).status, Status::solved);
    ASSERT_LT(world.energy(), 1e-3 * kGravity) << "step " << step;
    tension = std::max<double>(tension, -world.row_forces[0]);
  }
  // A bob that starts level with its pivot pulls with three times its weight at the bottom.
  EXPECT_NEAR(tension / kGravity, 3, 0.06);
}

TYPED_TEST(StepRows, AMotorPullsAtItsBoundUntilItReachesItsSpeed) {
  StepWorld<TypeParam> world;
  Stepper<TypeParam> stepper(Device::cpu(1));
  world.add_cube({0, 0, 0}, 1, 2);
  world.rows = {
      {.a = 0, .jacobian_a = {.linear = {1, 0, 0}}, .target = 1, .lower = -4, .upper = 4}};
  for (int step = 1; step < 30; ++step) {
    world.step(stepper);
    ASSERT_NEAR(world.row_forces[0], 4, 1e-5);
    ASSERT_NEAR(world.velocities[0].linear[0], 2 * step * world.seconds, 1e-5);
  }
  world.step(stepper, 10);
  EXPECT_NEAR(world.velocities[0].linear[0], 1, 1e-4);
  EXPECT_NEAR(world.row_forces[0], 0, 1e-2);
}

TYPED_TEST(StepRows, ALimitLeavesRoomAndThenBearsTheWeight) {
  StepWorld<TypeParam> world;
  Stepper<TypeParam> stepper(Device::cpu(1));
  world.add_cube({0, 0, 0.2}, 1, 2);
  world.rows = {{.a = 0, .jacobian_a = {.linear = {0, 0, 1}}, .lower = 0}};
  for (int step = 0; step < 30; ++step) {
    world.rows[0].error = world.bodies[0].centre[2];
    world.step(stepper);
    ASSERT_GT(world.centres[0][2], -1e-4);
    ASSERT_EQ(world.row_forces[0] > 0, step >= 11) << "step " << step;
  }
  EXPECT_NEAR(world.row_forces[0] / kGravity, 2, 2e-3);
}

}  // namespace
}  // namespace stiction::testing
