// What a Stepper does against a squeeze or against creep must add no motion of its own.

#include <algorithm>
#include <utility>

#include "step/world.hpp"

namespace stiction::testing {
namespace {

constexpr double kOverlap = 0.01;

/// Its contacts stay as they are given, and its bodies keep their velocities.
class Squeeze : public ::testing::Test {
 protected:
  int add_cube(const Vector3<double>& centre, double mass = 1) {
    bodies.push_back({.inverse_mass = {1 / mass, 1 / mass, 1 / mass},
                      .inverse_inertia = {6 / mass, 6 / mass, 6 / mass},
                      .centre = centre});
    return static_cast<int>(bodies.size()) - 1;
  }

  /// A link that slides along x.
  int add_slider(const Vector3<double>& centre, double mass) {
    bodies.push_back({.centre = centre, .size = 1});
    const int link = static_cast<int>(bodies.size()) - 1;
    articulations = {{.links = {link, 1}, .freedoms = {0, 1}}};
    columns = {{.jacobian = {{1, 0, 0}}, .response = {{1 / mass, 0, 0}}}};
    return link;
  }

  /// Two frictionless faces across y, which part towards +x by `slope`.
  void add_jaws(int body, int jaws, double slope) {
    contacts.push_back({body, jaws, {0, -0.5, 0}, {slope, 1, 0}, -kOverlap});
    for (const double z : {-0.2, 0.2}) {
      contacts.push_back({body, jaws, {0, 0.5, z}, {slope, -1, 0}, -kOverlap});
    }
  }

  void step(int count = 1) {
    velocities.resize(bodies.size());
    corrections.resize(bodies.size());
    for (int done = 0; done < count; ++done) {
      stepper.step(kSeconds, {bodies, contacts, rows, articulations, columns},
                   {velocities, corrections});
      for (std::size_t k = 0; k < bodies.size(); ++k) bodies[k].velocity = velocities[k];
    }
  }

  static constexpr double kSeconds = 1.0 / 60;
  Stepper<double> stepper{Device::cpu(1)};
  std::vector<StepBody<double>> bodies;
  std::vector<StepContact<double>> contacts;
  std::vector<StepRow<double>> rows;
  std::vector<Articulation> articulations;
  std::vector<LinkColumn<double>> columns;
  std::vector<Twist<double>> velocities;
  std::vector<Twist<double>> corrections;
};

TEST_F(Squeeze, AWedgeMovesABodyOutAndLeavesItNoSpeed) {
  add_jaws(add_cube({}), kGround, 0.3);
  const int bystander = add_cube({0, 0, 3});
  bodies[bystander].velocity.linear[1] = 0.1;
  contacts.push_back({bystander, 0, {0, 0, 1}, {0, 0, 1}, 0.01});
  step();
  EXPECT_NEAR(velocities[0].linear[0], 0, 1e-4);
  EXPECT_GT(corrections[0].linear[0], kOverlap / 10);
  EXPECT_NEAR(velocities[bystander].linear[1], 0.1, 1e-6);
}

TEST_F(Squeeze, AWedgeLeavesALinkNoSpeed) {
  add_jaws(add_slider({}, 1), kGround, 0.3);
  step();
  EXPECT_NEAR(velocities[0].linear[0], 0, 1e-4);
  EXPECT_GT(corrections[0].linear[0], kOverlap / 10);
}

TEST_F(Squeeze, AWedgedPairKeepsItsMomentum) {
  const int body = add_cube({});
  add_jaws(body, add_cube({}), 0.3);
  for (StepBody<double>& each : bodies) each.velocity.linear[2] = 0.3;
  step();
  for (const Twist<double>& velocity : velocities) {
    EXPECT_NEAR(velocity.linear[0], 0, 1e-4);
    EXPECT_NEAR(velocity.linear[2], 0.3, 1e-6);
  }
}

TEST_F(Squeeze, AForceStillDrivesABodyBetweenJaws) {
  add_jaws(add_cube({}), kGround, 0);
  rows.push_back({.a = 0, .jacobian_a = {{1, 0, 0}}, .lower = 6, .upper = 6});
  step(60);
  EXPECT_NEAR(velocities[0].linear[0], 6, 1e-3);
}

TEST_F(Squeeze, ALinkStillHandsItsMomentumToABodyBetweenJaws) {
  add_jaws(add_cube({}), kGround, 0);
  const int ram = add_slider({-1, 0, 0}, 10);
  bodies[ram].velocity.linear[0] = 1;
  contacts.push_back({0, ram, {-0.5, 0, 0}, {1, 0, 0}});
  step(60);
  EXPECT_NEAR(velocities[0].linear[0] + 10 * velocities[ram].linear[0], 10, 1e-6);
  EXPECT_NEAR(velocities[0].linear[0], 10.0 / 11, 0.01);
}

// The stack's error is no reason to take the slide for creep.
TEST_F(Squeeze, FixedSweepsDoNotTakeASlideBack) {
  stepper.settings().tolerance = 0;
  add_cube({5, 0, 0.5});
  add_cube({0, 0, 0.5});
  add_cube({0, 0, 1.5}, 1000);
  for (int body = 0; body < 3; ++body) {
    bodies[body].acceleration.linear[2] = -kGravity;
    const auto [x, y, z] = bodies[body].centre;
    for (const auto& [dx, dy] : {std::pair(-0.5, -0.5), {-0.5, 0.5}, {0.5, -0.5}, {0.5, 0.5}}) {
      contacts.push_back(
          {body, body == 2 ? 1 : kGround, {x + dx, y + dy, z - 0.5}, {0, 0, 1}, 0, 0.5});
    }
  }
  contacts.push_back({0, 1, {2, 0, 0.5}, {0, 1, 0}, 0.015});
  step(5);
  bodies[0].velocity.linear[0] = 0.6;
  double back = 0;
  for (int done = 0; done < 90; ++done) {
    step();
    back -= std::min(velocities[0].linear[0], 0.0) * kSeconds;
  }
  EXPECT_LT(back, kGravity * kSeconds * kSeconds);
}

}  // namespace
}  // namespace stiction::testing
