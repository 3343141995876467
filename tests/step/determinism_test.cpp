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

// A stepper keeps its islands for as long as it finds the same bodies and manifolds.
TYPED_TEST(StepBits, NoChangeThatKeepsTheCountsGoesUnnoticed) {
  using World = StepWorld<TypeParam>;
  const std::vector<void (*)(World&)> changes{
      [](World& /*world*/) {},
      [](World& world) { world.contacts[5].b = kGround; },
      [](World& world) { world.contacts[6].id = 9; },
      [](World& world) { std::swap(world.contacts[1], world.contacts[13]); },
      [](World& world) { world.bodies[3].asleep = world.bodies[4].asleep = true; },
      [](World& world) { world.bodies[1] = {.centre = world.bodies[1].centre}; },
      [](World& world) { world.rows[0].b = 3; },
      [](World& world) { world.rows[0].id = 4; }};
  for (std::size_t index = 0; index < changes.size(); ++index) {
    SCOPED_TRACE(index);
    World world;
    world.add_stack({1, 2, 3});
    world.add_stack({4, 5}, 1, 3);
    world.rows.push_back(
        {.a = 2, .jacobian_a = {{1, 0, 0}}, .jacobian_b = {{-1, 0, 0}}, .target = 1});
    Stepper<TypeParam> stepper(Device::cpu(1));
    world.step(stepper, 3);
    world.prepare();
    changes[index](world);
    World other = world;
    Stepper<TypeParam> fresh(Device::cpu(1));
    fresh.restore(stepper.state());
    stepper.step(world.seconds, world.input(), world.output());
    fresh.step(other.seconds, other.input(), other.output());
    expect_same(world, other);
    EXPECT_EQ(world.islands, other.islands);
  }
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

TYPED_TEST(StepBits, ThreadsWithinAnIslandChangeNoBit) {
  StepWorld<TypeParam> world;
  world.add_stack(std::vector<double>(1100, 1));
  for (std::size_t body = 0; body < world.bodies.size(); ++body) {
    world.bodies[body].velocity.linear =
        world.rounded({0.01 * static_cast<double>(body % 7), 0, 0});
  }
  for (const double tolerance : {0.0, 1e-4}) {
    const StepSettings settings{.tolerance = tolerance, .method = Method::pgs};
    Stepper<TypeParam> stepper(Device::cpu(1), settings);
    Stepper<TypeParam> team(Device::cpu(3), settings);
    auto alone = world;
    auto shared = world;
    EXPECT_EQ(alone.step(stepper, 3).error, shared.step(team, 3).error);
    expect_same(alone, shared);
  }
}

}  // namespace
}  // namespace stiction::testing
