// Time steps of batches in joint space, against those of single worlds.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "kernels/backend_test.hpp"
#include "stiction/step/stepper.hpp"
#include "support/joint_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

/// Random mechanisms whose contacts and limits are open, closed or overlapping.
struct SteppedWorlds : JointWorlds<double> {
  static constexpr double kSeconds = 0.01;

  explicit SteppedWorlds(const JointShape& given)
      : JointWorlds(given),
        slots(given.contacts + given.bounded_rows),
        gaps(std::size_t{1} * given.worlds * slots),
        ids(gaps.size()),
        remembered_ids(gaps.size()),
        forces(impulses.size()),
        corrections(after.size()) {
    for (int at = 0; at < static_cast<int>(gaps.size()); ++at) {
      gaps[at] = 0.002 * (at % 3 - 1);
      ids[at] = at % slots / 2;
    }
    for (double& own : mu) own *= 0.3;
  }

  void step(Stepper<double>& stepper, const Device& device) {
    stepper.enqueue_joint_space(kSeconds, {batch(), gaps, ids}, {forces, remembered_ids},
                                {after, corrections, impulses}, results);
    device.synchronize();
  }

  template <class Result, class Element>
  [[nodiscard]] std::vector<Result> used_slots(const std::vector<Element>& all, int world) const {
    const auto first = all.begin() + world * slots;
    std::vector<Result> own(first, first + contact_counts[world]);
    own.insert(own.end(), first + shape.contacts, first + shape.contacts + row_counts[world]);
    return own;
  }

  int slots;
  std::vector<double> gaps;
  std::vector<int> ids;
  std::vector<int> remembered_ids;
  std::vector<double> forces;
  std::vector<double> corrections;
};

class JointBatchStep : public BackendTest {};
INSTANTIATE_TEST_SUITE_P(On, JointBatchStep, every_backend(), backend_label);

TEST_P(JointBatchStep, SmallWorldsAgreeWithSingleSteps) {
  using ::testing::DoubleNear;
  using ::testing::Pointwise;
  SteppedWorlds given({.worlds = 12, .freedoms = 18, .block = 9});
  const StepSettings settings{.tolerance = 1e-9};
  Stepper<double> stepper(device(), settings);
  for (int step = 0; step < 2; ++step) given.step(stepper, device());
  for (int world = 0; world < given.shape.worlds; ++world) {
    SCOPED_TRACE(world);
    std::vector<double> after(18);
    std::vector<double> corrections(18);
    const auto gaps = given.used_slots<double>(given.gaps, world);
    const auto ids = given.used_slots<std::uint64_t>(given.ids, world);
    Stepper<double> single(Device::cpu(1), settings);
    given.with_world(world, [&](const auto& own) {
      for (int step = 0; step < 2; ++step) {
        single.step_joint_space(SteppedWorlds::kSeconds, {own, gaps, ids}, {after, corrections});
      }
    });
    EXPECT_EQ(given.results[world].status, Status::solved);
    EXPECT_THAT(given.part(given.after, world, 18), Pointwise(DoubleNear(1e-7), after));
    // The removal of overlaps stops at an error of 1e-4.
    EXPECT_THAT(given.part(given.corrections, world, 18), Pointwise(DoubleNear(1e-5), corrections));
  }
  EXPECT_GT(std::ranges::max(given.corrections), 1e-4);
}

TEST_P(JointBatchStep, ForcesFollowTheirIdsAndAResetForgetsThem) {
  SteppedWorlds given({.freedoms = 20, .bounded_rows = 0});
  Stepper<double> stepper(device(), {.tolerance = 1e-6});
  SteppedWorlds first = given;
  first.step(stepper, device());
  ASSERT_GT(first.results[0].iterations, 1);
  for (int step = 0; step < 5; ++step) given.step(stepper, device());

  SteppedWorlds swapped = given;
  const auto swap_halves = [](auto&... arrays) {
    (std::rotate(arrays.begin(), arrays.begin() + arrays.size() / 2, arrays.end()), ...);
  };
  swap_halves(swapped.jacobian, swapped.target, swapped.compliance, swapped.mu, swapped.gaps,
              swapped.ids);
  swapped.step(stepper, device());
  EXPECT_EQ(swapped.results[0].iterations, 0);

  std::ranges::fill(given.forces, 0);
  given.step(stepper, device());
  EXPECT_EQ(given.after, first.after);
}

TEST_P(JointBatchStep, SmallUnfinishedSolvesAddNoEnergy) {
  SteppedWorlds given({.worlds = 60, .freedoms = 6, .contacts = 5, .bounded_rows = 2, .block = 1});
  std::ranges::fill(given.target, 0);
  std::ranges::fill(given.gaps, 0);
  // These forces are wrong for the problem.
  for (std::size_t at = 0; at < given.forces.size(); ++at) given.forces[at] = 500 * std::sin(at);
  given.remembered_ids = given.ids;
  Stepper<double> stepper(device(), {.sweeps = 1, .max_sweeps = 1});
  given.step(stepper, device());
  for (int world = 0; world < given.shape.worlds; ++world) {
    double gain = 0;
    for (int j = world * 6; j < (world + 1) * 6; ++j) {
      gain += given.mass[j * 6 + j % 6] *
              (given.after[j] * given.after[j] - given.velocity[j] * given.velocity[j]);
    }
    EXPECT_LE(gain, 1e-3) << "world " << world;
  }
  EXPECT_GT(std::ranges::count(given.results, Status::iteration_limit, &Result::status), 30);
}

TEST_P(JointBatchStep, SmallBadWorldKeepsItsMemoryAndItsOutput) {
  SteppedWorlds given({.worlds = 2});
  Stepper<double> stepper(device());
  given.step(stepper, device());
  const SteppedWorlds before = given;
  given.gaps[1] = NAN;
  given.ids[0] = 77;
  given.step(stepper, device());
  EXPECT_EQ(given.results[0].status, Status::invalid_input);
  EXPECT_EQ(given.results[1].status, Status::solved);
  EXPECT_EQ(given.remembered_ids, before.remembered_ids);
  EXPECT_EQ(given.part(given.forces, 0, given.rows), given.part(before.forces, 0, given.rows));
  EXPECT_EQ(given.part(given.after, 0, 12), given.part(before.after, 0, 12));
}

}  // namespace
}  // namespace stiction::testing
