#include <limits>

#include "device_boxes/fixture.hpp"
#include "device_boxes/measures.hpp"
#include "device_boxes/wall.hpp"

namespace device_boxes::testing {
namespace {

constexpr Vec3 kGravity = WorldSettings{}.gravity;

World with_ball_thrown(const Device& device, const Wall& wall, const WorldSettings& settings = {}) {
  World world(device, wall.bodies(), settings);
  world.set_body(wall.ball_index(), wall.ball_thrown_at(0, wall.height() / 2, kGravity));
  return world;
}

std::vector<Body> after_steps(World world, int steps) {
  for (int step = 0; step < steps; ++step) world.step();
  return world.bodies();
}

TEST(WallScene, HasAsManyBodiesAsAskedFor) {
  for (const int size : {Wall::kFewestBodies, 9, 100, 4609, 100'000}) {
    EXPECT_EQ(std::ssize(Wall(size).bodies()), size);
  }
  EXPECT_THROW(Wall(Wall::kFewestBodies - 1), stiction::InputError);
  EXPECT_THROW(Wall(Wall::kMostBodies + 1), stiction::InputError);
}

class BoxWorld : public BackendTest {
 protected:
  static void expect_to_stand(int size, int steps) {
    SCOPED_TRACE(size);
    const Wall wall(size);
    World world(device(), wall.bodies());
    int solved = 0;
    for (int step = 0; step < steps; ++step) {
      if (world.step().report.status == stiction::Status::solved) ++solved;
    }
    EXPECT_GE(solved, 0.9 * steps);
    EXPECT_LT(max_travel(wall.bodies(), world.bodies()), 1e-3);
  }
};

TEST_P(BoxWorld, SmallWallStands) { expect_to_stand(20, 4); }

TEST_P(BoxWorld, WallsStand) {
  for (const int size : {Wall::kFewestBodies, 61, 300, on_gpu() ? 20'000 : 1000}) {
    expect_to_stand(size, 60);
  }
}

TEST_P(BoxWorld, ACollapseGainsNoEnergy) {
  const Wall wall(on_gpu() ? 3000 : 200);
  World world = with_ball_thrown(device(), wall);
  const double first = energy_of(world.bodies(), kGravity).height();
  double least = first;
  for (int step = 0; step < 120; ++step) {
    world.step();
    const double energy = energy_of(world.bodies(), kGravity).height();
    ASSERT_LE(energy, first + 1e-5) << "step " << step;
    // Removing overlap lifts bodies a little.
    ASSERT_LE(energy, least + 2e-3) << "step " << step;
    least = std::min(least, energy);
  }
  EXPECT_LT(least, 0.95 * first);
  for (const Body& body : world.bodies()) EXPECT_GT(body.position.y, 0.04);
}

TEST_P(BoxWorld, TwoRunsGiveTheSameBits) {
  const Wall wall(on_gpu() ? 3000 : 150);
  const std::vector<Body> first = after_steps(with_ball_thrown(device(), wall), 60);
  EXPECT_TRUE(first == after_steps(with_ball_thrown(device(), wall), 60));
  EXPECT_GT(max_travel(wall.bodies(), first), 0.3);
}

TEST_P(BoxWorld, SmallListsGrowWithoutLosingAStep) {
  const Wall wall(20);
  // The stepper's budget would depend on the capacity.
  const stiction::StepSettings solver{.max_sweeps = 12};
  const WorldSettings cramped{.pairs_per_body = 0, .contacts_per_body = 0, .solver = solver};
  const WorldSettings roomy{.pairs_per_body = 20, .contacts_per_body = 80, .solver = solver};
  const std::vector<Body> grown = after_steps(with_ball_thrown(device(), wall, cramped), 10);
  EXPECT_LT(max_travel(grown, after_steps(with_ball_thrown(device(), wall, roomy), 10)), 1e-4);
  EXPECT_GT(max_travel(wall.bodies(), grown), 0.1);
}

TEST_P(BoxWorld, SmallWorldGrowsAfterItsGraphIsCaptured) {
  std::vector<Body> bodies;
  for (const float x : {0.0F, 1.0F, 2.0F}) {
    bodies.push_back(make_box({0.1F, 0.1F, 0.1F}, 1, {x, 0.15F, 0}));
  }
  World world(device(), bodies, {.pairs_per_body = 0, .contacts_per_body = 1});
  for (int step = 0; step < 3; ++step) EXPECT_EQ(world.step().contacts, 0);
  for (int step = 0; step < 6; ++step) world.step();
  EXPECT_EQ(world.step().contacts, 12);
  for (const Body& body : world.bodies()) EXPECT_NEAR(body.position.y, 0.1, 1e-4);
}

TEST_P(BoxWorld, SmallWorldRefusesABadBodyAndGoesOn) {
  const Wall wall(Wall::kFewestBodies);
  EXPECT_THROW(World(device(), {}), stiction::InputError);
  World world = with_ball_thrown(device(), wall);
  EXPECT_THROW(world.set_body(Wall::kFewestBodies, {}), stiction::InputError);
  const std::vector<Body> before = world.bodies();
  Body bad = before[2];
  bad.velocity.x = std::numeric_limits<float>::quiet_NaN();
  world.set_body(2, bad);
  EXPECT_THROW(world.step(), stiction::InputError);
  world.set_body(2, before[2]);
  EXPECT_TRUE(world.bodies() == before);
  world.step();
  EXPECT_FALSE(world.bodies() == before);
}

TEST_P(BoxWorld, AgreesWithOneThreadOfTheCpu) {
  // A collapse is chaotic, so these are bodies that slide, roll and land beside a wall.
  std::vector<Body> bodies = Wall(200).bodies();
  bodies.back().velocity = {2, 0, 0};
  bodies.push_back(make_box({0.2F, 0.1F, 0.1F}, 3, {0, 0.1F, 2}));
  bodies.back().velocity = {3, 0, 1};
  bodies.push_back(make_box({0.2F, 0.1F, 0.2F}, 3, {0, 0.5F, 4}));

  const std::vector<Contact> ours = detect(device(), bodies).contacts;
  const std::vector<Contact> theirs = detect(Device::cpu(1), bodies).contacts;
  ASSERT_EQ(ours.size(), theirs.size());
  for (std::size_t i = 0; i < ours.size(); ++i) {
    ASSERT_EQ(std::pair(ours[i].a, ours[i].b), std::pair(theirs[i].a, theirs[i].b));
    ASSERT_NEAR(ours[i].gap, theirs[i].gap, 1e-6);
  }
  EXPECT_LT(max_travel(after_steps(World(device(), bodies), 60),
                       after_steps(World(Device::cpu(1), bodies), 60)),
            2e-3);
}

INSTANTIATE_TEST_SUITE_P(, BoxWorld, every_backend(), backend_label);

}  // namespace
}  // namespace device_boxes::testing
