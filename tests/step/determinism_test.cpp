// The same steps give the same bits.

#include "step/world.hpp"

namespace stiction::testing {
namespace {

template <class T>
class StepBits : public ::testing::Test {};
TYPED_TEST_SUITE(StepBits, StepScalars);

template <class T>
void expect_same(const StepWorld<T>& one, const StepWorld<T>& other) {
  EXPECT_TRUE(one.velocities == other.velocities);
  EXPECT_TRUE(one.corrections == other.corrections);
  EXPECT_TRUE(one.contact_forces == other.contact_forces);
}

TYPED_TEST(StepBits, ARestoredStateReplaysInAnyStepper) {
  Stepper<TypeParam> stepper(Device::cpu(1));
  auto world = shoved_stacks<TypeParam>(4);
  world.step(stepper, 3);
  const StepState state = stepper.state();
  const auto saved = world;
  world.step(stepper, 20);

  Stepper<TypeParam> fresh(Device::cpu(1));
  for (Stepper<TypeParam>* chosen : {&stepper, &fresh}) {
    auto replay = saved;
    chosen->restore(state);
    replay.step(*chosen, 20);
    expect_same(replay, world);
  }
}

TYPED_TEST(StepBits, AnEmptyStateIsThatOfANewStepper) {
  Stepper<TypeParam> stepper(Device::cpu(1));
  auto world = shoved_stacks<TypeParam>(4);
  auto replay = world;
  world.step(stepper, 10);
  stepper.restore({});
  replay.step(stepper, 10);
  expect_same(replay, world);
}

TYPED_TEST(StepBits, ThreadsChangeNoBit) {
  Stepper<TypeParam> stepper(Device::cpu(1));
  // A smaller world would be left to one thread.
  auto alone = shoved_stacks<TypeParam>(700);
  auto shared = alone;
  Stepper<TypeParam> team(Device::cpu(4));
  const StepResult expected = alone.step(stepper, 4);
  const StepResult result = shared.step(team, 4);
  expect_same(alone, shared);
  EXPECT_EQ(result.error, expected.error);
  EXPECT_EQ(result.work, expected.work);
}

}  // namespace
}  // namespace stiction::testing
