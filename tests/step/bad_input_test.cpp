// Bad input is refused with its cause, and changes nothing.

#include <gmock/gmock.h>

#include <limits>

#include "step/world.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Scene = StepWorld<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Spoils one step of a running world, which must then go on as if that step had not been tried.
void expect_refusal(const char* cause, void (*spoil)(Scene&)) {
  SCOPED_TRACE(cause);
  Scene world = shoved_stacks<double>(2);
  world.rows = {{.a = 2, .jacobian_a = {.linear = {0, 1, 0}}}};
  Scene undisturbed = world;
  Stepper<double> stepper(Device::cpu(1));
  world.step(stepper, 2);

  Scene bad = world;
  spoil(bad);
  const Scene before = bad;
  EXPECT_THAT([&] { stepper.step(bad.seconds, bad.input(), bad.output()); },
              ThrowsMessage<InputError>(HasSubstr(cause)));
  EXPECT_EQ(bad.velocities, before.velocities);
  EXPECT_EQ(bad.corrections, before.corrections);
  EXPECT_EQ(bad.contact_forces, before.contact_forces);
  EXPECT_EQ(bad.row_forces, before.row_forces);

  world.step(stepper);
  Stepper<double> other(Device::cpu(1));
  undisturbed.step(other, 3);
  EXPECT_EQ(world.contact_forces, undisturbed.contact_forces);
}

TEST(StepRefuses, BadBodies) {
  expect_refusal("bodies[1].inverse_mass", [](Scene& s) { s.bodies[1].inverse_mass[0] = -1; });
  expect_refusal("bodies[2].inverse_inertia", [](Scene& s) { s.bodies[2].inverse_inertia[3] = 9; });
  expect_refusal("bodies[0].size", [](Scene& s) { s.bodies[0].size = -1; });
  expect_refusal("bodies[5]", [](Scene& s) { s.bodies[5].velocity.angular[1] = kNan; });
}

TEST(StepRefuses, BadContacts) {
  expect_refusal("contacts[3] must join", [](Scene& s) { s.contacts[3].a = 6; });
  expect_refusal("contacts[4] must join", [](Scene& s) { s.contacts[4].b = s.contacts[4].a; });
  expect_refusal("contacts[5].normal", [](Scene& s) { s.contacts[5].normal = {}; });
  expect_refusal("contacts[6]", [](Scene& s) { s.contacts[6].gap = kNan; });
  expect_refusal("contacts[7]", [](Scene& s) { s.contacts[7].mu = -1; });
}

TEST(StepRefuses, BadRows) {
  expect_refusal("rows[0] must join", [](Scene& s) { s.rows[0].b = -2; });
  expect_refusal("rows[0]", [](Scene& s) { s.rows[0].error = kNan; });
  expect_refusal("bounds", [](Scene& s) { s.rows[0].lower = kNoBound<double>; });
  expect_refusal("rows[0].scaled_by", [](Scene& s) { s.rows[0].scaled_by = 0; });
}

TEST(StepRefuses, BadStepLengthsAndOutputs) {
  expect_refusal("seconds", [](Scene& s) { s.seconds = 0; });
  expect_refusal("seconds", [](Scene& s) { s.seconds = kNan; });
  expect_refusal("velocities", [](Scene& s) { s.velocities.pop_back(); });
  expect_refusal("contact_forces", [](Scene& s) { s.contact_forces.emplace_back(); });
}

TEST(StepRefuses, BadSettingsAtFirstAndLater) {
  const auto expect_refused = [](const char* cause, const StepSettings& settings) {
    const auto names_cause = ThrowsMessage<InputError>(HasSubstr(cause));
    EXPECT_THAT([&] { return Stepper<float>(Device::cpu(1), settings); }, names_cause);
    Stepper<float> stepper(Device::cpu(1));
    stepper.settings() = settings;
    EXPECT_THAT([&] { stepper.step(0.01, {}, {}); }, names_cause);
  };
  expect_refused("tolerance", {.tolerance = -1});
  expect_refused("budget", {.budget = kNan});
  expect_refused("sweeps", {.sweeps = -1});
  expect_refused("method", {.method = Method::admm});
  expect_refused("relaxation", {.relaxation = 2});
}

}  // namespace
}  // namespace stiction::testing
