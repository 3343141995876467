// A Stepper gives the host's answer on a GPU, and with arrays in device memory.

#include "support/gpu.hpp"

#include "step/masonry.hpp"

namespace stiction::testing {
namespace {

class StepOnGpu : public GpuTest {};

TEST_F(StepOnGpu, DeviceArraysGiveTheBitsOfHostArrays) {
  auto world = shoved_stacks<float>(16);
  Stepper<float> on_host(device());
  Stepper<float> on_device(device());
  for (int step = 0; step < 5; ++step) {
    world.prepare();
    const Vector<StepBody<float>> bodies(device(), world.bodies);
    const Vector<StepContact<float>> contacts(device(), world.contacts);
    Vector<Twist<float>> velocities(device(), world.bodies.size());
    Vector<Vector3<float>> forces(device(), world.contacts.size());
    const StepResult result = on_device.step(world.seconds, {bodies, contacts},
                                             {.velocities = velocities, .contact_forces = forces});
    EXPECT_TRUE(result.through_host);
    EXPECT_FALSE(world.step(on_host).through_host);
    EXPECT_TRUE(velocities.to_host() == world.velocities);
    EXPECT_TRUE(forces.to_host() == world.contact_forces);
  }
}

TEST_F(StepOnGpu, OneGraphServesEveryFrameAndAnyCountThatFits) {
  Masonry<float> world({.length = 5, .height = 6, .bonded = true});
  world.find_contacts();
  const int capacity = static_cast<int>(world.contacts.size());
  Vector<StepBody<float>> bodies(device(), world.bodies);
  Vector<StepContact<float>> contacts(device(), world.contacts);
  Vector<int> count(device(), std::vector{capacity});
  Vector<Twist<float>> velocities(device(), bodies.size());
  Vector<QueuedStepReport> report(device(), 1);
  Stepper<float> captured(device());
  const auto work = [&] {
    captured.enqueue(world.seconds, {bodies, contacts, count}, {.velocities = velocities}, report);
  };
  work();
  captured.restore({});
  capture(work);

  Stepper<float> direct(device());
  for (int step = 0; step < 4; ++step) {
    world.find_contacts();
    bodies.assign(world.bodies);
    contacts.assign(world.contacts);
    count.assign(std::vector{capacity + 1});
    replay();
    EXPECT_TRUE(report.to_host()[0].over_capacity);

    // The last cubes lose their support.
    world.contacts.resize(step < 2 ? capacity : capacity - 20);
    world.contact_forces.resize(world.contacts.size());
    count.assign(std::vector{static_cast<int>(world.contacts.size())});
    replay();
    EXPECT_EQ(world.solve(direct, device()).standing_islands, report.to_host()[0].standing_islands);
    const std::vector<Twist<float>> found = velocities.to_host();
    for (std::size_t body = 0; body < found.size(); ++body) {
      EXPECT_NEAR(found[body].linear[2], world.velocities[body].linear[2], 1e-2) << body;
    }
    EXPECT_EQ(found.back().linear[2] == 0, step < 2);
    world.move();
  }
}

TEST_F(StepOnGpu, SweepsGiveTheVelocitiesOfTheCpu) {
  StepWorld<double> world;
  for (int stack = 0; stack < 64; ++stack) {
    world.add_stack({2, 1}, 1, 2.0 * stack);
    world.bodies.back().velocity.linear = {1, 0.01 * stack, 0};
  }
  auto expected = world;
  const StepSettings settings{.max_sweeps = 2000, .method = Method::pgs};
  Stepper<double> gpu(device(), settings);
  Stepper<double> cpu(Device::cpu(1), settings);
  for (int step = 0; step < 5; ++step) {
    const StepResult result = world.step(gpu);
    EXPECT_EQ(result.backend, Backend::cuda) << result.device_failure;
    EXPECT_EQ(result.status, Status::solved);
    EXPECT_EQ(expected.step(cpu).status, Status::solved);
  }
  for (std::size_t body = 0; body < world.bodies.size(); ++body) {
    for (int k = 0; k < 3; ++k) {
      EXPECT_NEAR(world.velocities[body].linear[k], expected.velocities[body].linear[k], 1e-3);
      EXPECT_NEAR(world.velocities[body].angular[k], expected.velocities[body].angular[k], 1e-3);
    }
  }
}

}  // namespace
}  // namespace stiction::testing
