// Problems of bodies whose answers are known.

#include "support/body_case.hpp"

namespace stiction::testing {
namespace {

constexpr double kExact = 1e-10;
constexpr Vector3<double> kUp{0, 0, 1};

class BodyPhysics : public VariantTest {
 protected:
  static void solve(BodyCase<double>& problem) {
    ASSERT_EQ(problem.solve(solver<double>({.tolerance = 1e-13})).status, Status::solved);
  }

  /// A ball that lands on the ground at 1 m/s.
  static BodyCase<double> landing(double vx, double vy, double mu) {
    return {{ball<double>(kUp, {vx, vy, -1})}, {{.a = 0, .normal = kUp, .mu = mu}}};
  }
};

TEST_P(BodyPhysics, ABallThatGripsRollsAtFiveSeventhsOfItsSpeed) {
  BodyCase<double> problem = landing(1, 0, 1);
  solve(problem);
  EXPECT_LT(distance<double>({{{5.0 / 7, 0, 0}, {0, 5.0 / 7, 0}}}, problem.velocities), kExact);
  EXPECT_NEAR(problem.impulses[0], 1, kExact);
  EXPECT_NEAR(problem.impulses[1], -2.0 / 7, kExact);
}

TEST_P(BodyPhysics, SlidingFrictionOpposesTheSlipInAnyHeading) {
  for (int heading = 0; heading < 16; ++heading) {
    const double c = std::cos(0.4 * heading);
    const double s = std::sin(0.4 * heading);
    BodyCase<double> problem = landing(10 * c, 10 * s, 0.5);
    solve(problem);
    EXPECT_NEAR(problem.velocities[0].linear[0], 9.5 * c, kExact);
    EXPECT_NEAR(problem.velocities[0].linear[1], 9.5 * s, kExact);
  }
}

TEST_P(BodyPhysics, ATangentsLengthScalesItsFriction) {
  BodyCase<double> problem = landing(10, 0, 0.5);
  problem.contacts[0].tangents = {{{0, 1, 0}, {0.2, 0, 0}}};
  solve(problem);
  EXPECT_NEAR(problem.velocities[0].linear[0], 9.9, kExact);
  EXPECT_NEAR(problem.impulses[2], -0.5, kExact);
}

TEST_P(BodyPhysics, ATargetBouncesAndComplianceYields) {
  BodyCase<double> problem = landing(0, 0, 0);
  problem.contacts[0].target[0] = 0.5;
  solve(problem);
  EXPECT_NEAR(problem.velocities[0].linear[2], 0.5, kExact);
  problem.contacts[0].compliance = 2;  // x - 1 - 0.5 + 2 x = 0
  solve(problem);
  EXPECT_NEAR(problem.impulses[0], 0.5, kExact);
}

TEST_P(BodyPhysics, AKinematicBeltDragsAndKeepsItsSpeed) {
  BodyCase<double> problem = landing(0, 0, 0.25);
  problem.bodies.push_back({.velocity = {{5, 0, 0}}});
  problem.contacts[0].b = 1;
  solve(problem);
  EXPECT_NEAR(problem.velocities[0].linear[0], 0.25, kExact);
  EXPECT_EQ(problem.velocities[1], problem.bodies[1].velocity);
}

TEST_P(BodyPhysics, AnAxisFactorActsAsMass) {
  BodyCase<double> problem{{ball<double>({-1, 0, 0}, {1, 0, 0}), ball<double>({1, 0, 0}, {})},
                           {{.a = 1, .b = 0, .normal = {3, 0, 0}}}};
  problem.bodies[0].inverse_mass[0] = 0.5;
  solve(problem);
  EXPECT_LT(distance<double>({{{2.0 / 3}}, {{2.0 / 3}}}, problem.velocities), kExact);
}

TEST_P(BodyPhysics, SpinningFrictionScalesWithTheNormalImpulse) {
  BodyCase<double> problem = landing(0, 0, 0);
  problem.bodies[0].velocity = {{0, 0, -2}, {0, 0, 10}};
  problem.rows = {
      {.a = 0, .jacobian_a = {.angular = kUp}, .lower = -0.1, .upper = 0.1, .scaled_by = 0}};
  solve(problem);
  EXPECT_NEAR(problem.impulses[3], -0.2, kExact);
  EXPECT_NEAR(problem.velocities[0].angular[2], 9.5, kExact);
}

TEST_P(BodyPhysics, AJointCarriesAMotorsLimitedPush) {
  const Twist<double> x{{1, 0, 0}};
  const BoundedRow<double> joint{.a = 0, .b = 1, .jacobian_a = x, .jacobian_b = {{-1, 0, 0}}};
  const BoundedRow<double> motor{.a = 0, .jacobian_a = x, .target = 10, .lower = -3, .upper = 3};
  BodyCase<double> problem{{ball<double>({}, {}), ball<double>({}, {})}, {}, {joint, motor}};
  solve(problem);
  EXPECT_LT(distance<double>({{{1.5}}, {{1.5}}}, problem.velocities), kExact);
}

TEST_P(BodyPhysics, WhatCannotMoveABodyGetsNoImpulse) {
  BodyCase<double> problem = landing(0, 0, 0.5);
  problem.bodies.push_back({.velocity = {{0, 0, -1}}});
  problem.contacts.push_back({.a = 1, .normal = kUp, .mu = 1, .compliance = 1});
  problem.rows = {{.a = 0, .target = 1, .lower = 1, .upper = 2}};
  problem.impulses = {0, 0, 0, 7, 7, 7, 7};
  solve(problem);
  EXPECT_EQ(problem.impulses, (std::vector<double>{1, 0, 0, 0, 0, 0, 0}));
}

TEST_P(BodyPhysics, FreeBodiesKeepTheirVelocities) {
  BodyCase<double> problem;
  solve(problem);
  problem.bodies = {ball<double>({}, {1, 2, 3})};
  solve(problem);
  EXPECT_EQ(problem.velocities[0], problem.bodies[0].velocity);
}

INSTANTIATE_TEST_SUITE_P(, BodyPhysics, every_body_variant(), variant_label);

}  // namespace
}  // namespace stiction::testing
