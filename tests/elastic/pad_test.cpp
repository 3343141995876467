#include "elastic/pad.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "ground.hpp"
#include "support/variants.hpp"

namespace stiction::elastic {
namespace {

// 35 contacts: more than a band of the GPU's sweep.
constexpr int kSmall = 6;

void run(Pad& pad, int steps) {
  for (int step = 0; step < steps; ++step) pad.step();
}

/// The farthest that the same point of two pads is apart.
double separation(const Pad& a, const Pad& b) {
  double most = 0;
  for (std::size_t i = 0; i < a.frame().surface.positions.size(); ++i) {
    const Point& p = a.frame().surface.positions[i];
    const Point& q = b.frame().surface.positions[i];
    const double gap = std::hypot(p[0] - q[0], p[1] - q[1], p[2] - q[2]);
    if (!(gap <= most)) most = std::isnan(gap) ? HUGE_VAL : gap;
  }
  return most;
}

int count(const Pad& pad, Touch touch) {
  const std::vector<SoleContact>& all = pad.frame().contacts;
  return static_cast<int>(
      std::count_if(all.begin(), all.end(), [&](const auto& one) { return one.touch == touch; }));
}

class PadVariants : public testing::VariantTest {};

TEST_P(PadVariants, SwitchingToOneLeavesTheMotionAlone) {
  Settings sweeps{.tolerance = 0, .max_iterations = 12, .variant = Variant::reference};
  Pad reference(Device::cpu(1), kSmall);
  Pad switched(device(), kSmall);
  reference.set_solver(Device::cpu(1), sweeps);
  switched.set_solver(Device::cpu(1), sweeps);
  run(reference, 140);
  run(switched, 30);
  sweeps.variant = GetParam();
  switched.set_solver(device(), sweeps);
  run(switched, 110);
  EXPECT_EQ(switched.frame().result.variant, GetParam());
  EXPECT_GT(count(switched, Touch::slip), 0);
  EXPECT_LT(separation(reference, switched), 3e-7);  // the rounding of a Point
}

INSTANTIATE_TEST_SUITE_P(Each, PadVariants, testing::every_variant(), testing::variant_label);

TEST(Pad, OfManyContactsMovesOnAGpuAsOnTheCpu) {
  if (Device::cuda_count() == 0) GTEST_SKIP() << "no CUDA device";
  Pad on_cpu(Device::cpu(), 24);
  Pad on_gpu(Device::best(), 24);
  run(on_cpu, 90);
  run(on_gpu, 90);
  EXPECT_EQ(on_gpu.frame().result.backend, Backend::cuda);
  EXPECT_EQ(on_gpu.frame().result.status, Status::solved);
  EXPECT_LT(separation(on_cpu, on_gpu), 1e-4);
}

TEST(Pad, MovesAlikeUnderEveryMethod) {
  Pad sweeping(Device::cpu(1), Pad::kFewestCells);
  run(sweeping, 100);
  for (const Method method : {Method::automatic, Method::admm, Method::newton, Method::gradient}) {
    Pad pad(Device::cpu(1), Pad::kFewestCells);
    pad.set_solver(Device::cpu(1), {.method = method});
    run(pad, 100);
    EXPECT_LT(separation(sweeping, pad), 1e-4) << to_string(method);
    EXPECT_EQ(count(pad, Touch::stick), count(sweeping, Touch::stick)) << to_string(method);
  }
}

// A step measures the gap where the node's last two positions said that it was heading.
void expect_lawful(const SoleContact& contact, const Point& last, const Point& before) {
  const double gap =
      contact.position[1] - ground_height(2 * last[0] - before[0], 2 * last[2] - before[2]);
  EXPECT_GT(gap, -1e-6);
  EXPECT_LT(contact.touch == Touch::apart ? contact.force[1] : gap, 1e-6);
  EXPECT_LE(std::hypot(contact.force[0], contact.force[2]),
            1.0001 * Pad::kDefaultFriction * contact.force[1]);
}

TEST(Pad, BendsAndThenSticksAndSlipsInTurn) {
  Pad pad(Device::cpu(1), kSmall);
  int slips = 0;
  bool stuck = false;
  float lag = 0;
  std::vector<SoleContact> last = pad.frame().contacts;
  for (int step = 0; step < 300; ++step) {
    const std::vector<SoleContact> before = std::exchange(last, pad.frame().contacts);
    pad.step();
    const Frame& frame = pad.frame();
    ASSERT_EQ(frame.result.status, Status::solved);
    for (std::size_t i = 0; i < last.size(); ++i) {
      expect_lawful(frame.contacts[i], last[i].position, before[i].position);
    }
    lag = std::max(lag, frame.grip[0] - frame.contacts[frame.contacts.size() / 2].position[0]);
    if (stuck && count(pad, Touch::stick) == 0) ++slips;
    stuck = count(pad, Touch::stick) > (stuck ? 0 : count(pad, Touch::slip));
  }
  EXPECT_GE(slips, 4);
  EXPECT_GT(lag, 0.15);
}

TEST(Pad, WithoutFrictionFeelsNoDrag) {
  Pad pad(Device::cpu(1), Pad::kFewestCells);
  pad.set_friction(0);
  run(pad, 80);
  EXPECT_GT(count(pad, Touch::slip), 0);
  for (const SoleContact& contact : pad.frame().contacts) EXPECT_EQ(contact.force[0], 0);
}

TEST(Pad, FollowsATargetWithinItsLimitsAndResets) {
  Pad pad(Device::cpu(1), Pad::kFewestCells);
  const Point reachable{-1, 1, 0.25};
  for (int step = 0; step < 20; ++step) pad.step(reachable);
  EXPECT_EQ(pad.frame().grip, reachable);

  for (int step = 0; step < 100; ++step) {
    pad.step(Point{1e30F, -std::numeric_limits<float>::infinity(), 0});
    ASSERT_EQ(pad.frame().result.status, Status::solved);
  }
  EXPECT_LT(pad.frame().grip[0] + Pad::kExtent[0] / 2, kGroundReachX);
  EXPECT_GT(pad.frame().grip[1], 0.75 * Pad::kExtent[1]);

  Pad fresh(Device::cpu(1), Pad::kFewestCells);
  pad.reset();
  run(pad, 70);
  run(fresh, 70);
  EXPECT_EQ(separation(pad, fresh), 0);
}

TEST(Pad, HasMeshesThatFaceOutwards) {
  const Pad pad(Device::cpu(1), Pad::kFewestCells);
  const Frame& frame = pad.frame();
  const Point centre{frame.grip[0], frame.grip[1] - Pad::kExtent[1] / 2, frame.grip[2]};
  for (std::size_t i = 0; i < frame.stress.size(); ++i) {
    float reach = 0;
    for (int k = 0; k < 3; ++k) {
      const float offset = frame.surface.positions.at(i)[k] - centre[k];
      reach += frame.surface.normals.at(i)[k] * offset / Pad::kExtent[k];
    }
    EXPECT_NEAR(reach, 0.5, 1e-6);
  }
  ASSERT_FALSE(pad.ground().normals.empty());
  for (const Point& normal : pad.ground().normals) EXPECT_GT(normal[1], 0.9);
}

TEST(Pad, RefusesBadInputAndCarriesOn) {
  EXPECT_THROW(Pad(Device::cpu(), Pad::kFewestCells - 1), InputError);
  EXPECT_THROW(Pad(Device::cpu(), Pad::kMostCells + 1), InputError);
  Pad pad(Device::cpu(1), Pad::kFewestCells);
  EXPECT_THROW(pad.set_friction(-1), InputError);
  EXPECT_THROW(pad.step(Point{0, NAN, 0}), InputError);
  EXPECT_THROW(pad.set_solver(Device::cpu(), {.variant = Variant::full_kernel}), InputError);
  EXPECT_THROW(pad.set_solver(Device::cpu(), {.method = Method::lemke}), InputError);
  EXPECT_THROW(pad.set_solver(Device::cpu(), {.tolerance = -1}), InputError);
  run(pad, 60);
  EXPECT_EQ(pad.frame().result.status, Status::solved);
}

}  // namespace
}  // namespace stiction::elastic
