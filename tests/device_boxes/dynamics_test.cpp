#include "dynamics.hpp"

#include <bit>

#include "device_boxes/fixture.hpp"
#include "device_boxes/measures.hpp"

namespace device_boxes::testing {
namespace {

TEST(Integration, ABodyThatStandsKeepsEveryBitOfItsPose) {
  using Bits = std::array<std::uint32_t, 3>;
  Random random;
  for (int i = 0; i < 100; ++i) {
    const Body body = random.body(1, {-0.0F, random.between(0, 200), 0.1F});
    const Body after = moved(body, {}, {}, 1.0F / 60);
    EXPECT_EQ(after, body);
    EXPECT_EQ(std::bit_cast<Bits>(after.position), std::bit_cast<Bits>(body.position));
  }
}

Vec3 angular_momentum(const Body& body) {
  const Mat3 axes = axes_of(body.orientation);
  return axes * (unit_inertia(body) * transpose_times(axes, body.angular_velocity));
}

using Flight = BackendTest;

TEST_P(Flight, ATumblingBoxKeepsItsEnergyAndAngularMomentum) {
  Random random;
  std::vector<Body> bodies;
  for (const float spin : {1.0F, 3.0F, 10.0F, 100.0F}) {
    Body& body = bodies.emplace_back(make_box({0.2F, 0.05F, 0.1F}, 2, {spin, 5, 0}));
    body.orientation = random.orientation();
    body.angular_velocity = spin * random.direction();
  }
  World world(device(), bodies, {.gravity = {}});
  for (int step = 0; step < 300; ++step) world.step();

  const std::vector<Body> after = world.bodies();
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    const double energy = energy_of({&bodies[i], 1}, {}).total;
    EXPECT_NEAR(energy_of({&after[i], 1}, {}).total / energy, 1, 1e-4);
    EXPECT_GT(length(after[i].angular_velocity - bodies[i].angular_velocity), 0.01);
    if (length(bodies[i].angular_velocity) > 5) continue;  // A step then turns it too far for that.
    const Vec3 momentum = angular_momentum(bodies[i]);
    EXPECT_LT(length(angular_momentum(after[i]) - momentum), 0.05 * length(momentum));
  }
}

TEST_P(Flight, AThrownBodyNeverGainsEnergy) {
  const WorldSettings settings;
  Body body = make_box({0.2F, 0.05F, 0.1F}, 2, {0, 5, 0});
  body.velocity = {3, 8, 0};
  body.angular_velocity = {5, 9, -4};
  World world(device(), {&body, 1}, settings);
  double energy = energy_of({&body, 1}, settings.gravity).total;
  for (int step = 0; step < 60; ++step) {
    EXPECT_EQ(world.step().contacts, 0);
    const double now = energy_of(world.bodies(), settings.gravity).total;
    EXPECT_LE(now, std::exchange(energy, now));
  }
  EXPECT_NEAR(world.bodies()[0].velocity.y, 8 - 9.81, 1e-4);
}

TEST_P(Flight, NothingTunnelsThroughAPlate) {
  Random random;
  std::vector bodies{make_box({1000, 0.01F, 1000}, 0, {0, 10, 0})};
  for (int i = 0; i < 100; ++i) {
    const Vec3 position{static_cast<float>(8 * i - 400), random.between(10.3F, 12), 0};
    bodies.push_back(random.body(0.1F, position));
    bodies.back().velocity = random.between({0, -100, -30}, {0, -20, 30});
  }
  World world(device(), bodies);
  for (int step = 0; step < 12; ++step) world.step();
  for (const Body& body : world.bodies()) EXPECT_GE(body.position.y, 10);
}

TEST_P(Flight, NothingTunnelsThroughASmallBox) {
  Random random;
  std::vector<Body> bodies;
  for (int i = 0; i < 5000; ++i) {
    const int row = i / 100;
    const Vec3 place{static_cast<float>(4 * (i % 100)), 10, static_cast<float>(4 * row)};
    Body target = make_box({0.1F, 0.1F, 0.1F}, 0, place);
    target.orientation = random.orientation();
    const Vec3 offset = random.between(0.4F, 0.7F) * random.direction();
    Body shot = random.body(0.1F, target.position + offset);
    shot.velocity = -random.between(60, 120) * offset;
    bodies.insert(bodies.end(), {i % 2 == 0 ? target : shot, i % 2 == 0 ? shot : target});
  }
  World world(device(), bodies, {.gravity = {}});
  world.step();
  const std::vector<Body> after = world.bodies();
  int missed = 0;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    if (bodies[i].mass > 0 && after[i].velocity == bodies[i].velocity) ++missed;
  }
  EXPECT_EQ(missed, 0);
}

INSTANTIATE_TEST_SUITE_P(, Flight, every_backend(), backend_label);

}  // namespace
}  // namespace device_boxes::testing
