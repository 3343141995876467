// Structures that are struck, untidy or soft, under both kinds of step.

#include <algorithm>

#include "kernels/backend_test.hpp"
#include "step/masonry.hpp"

namespace stiction::testing {
namespace {

/// Kinetic and potential, as a height of the whole mass.
double energy_height(const Masonry<double>& world) {
  double mass = 0;
  for (const StepBody<double>& body : world.bodies) mass += 1 / body.inverse_mass[0];
  return world.energy() / mass / kGravity;
}

struct Trial {
  MasonryPlan plan{};
  double stiffness = 0;
  /// The top cube starts with this velocity.
  Vector3<double> blow{};
  int steps = 20;
  StepSettings settings{};
};

/// In sides of a cube.
struct Outcome {
  double travel = 0;  ///< From where a tidy structure would have its cubes.
  double energy_gain = 0;
  int solved = 0;
};

/// `step(world, stepper)` returns the status, and moves no body.
template <class Step>
Outcome outcome_of(const Trial& trial, const Device& device, const Step& step) {
  Masonry<double> world(trial.plan);
  MasonryPlan tidy = trial.plan;
  tidy.looseness = 0;
  world.starts = Masonry<double>(tidy).starts;
  world.bodies.back().velocity.linear = trial.blow;
  Stepper<double> stepper(device, trial.settings);
  const double first = energy_height(world);
  Outcome outcome;
  for (int done = 0; done < trial.steps; ++done) {
    world.find_contacts();
    for (StepContact<double>& contact : world.contacts) contact.stiffness = trial.stiffness;
    outcome.solved += step(world, stepper) == Status::solved ? 1 : 0;
    world.move();
    outcome.energy_gain = std::max(outcome.energy_gain, (energy_height(world) - first) / tidy.side);
  }
  outcome.travel = world.travel() / tidy.side;
  return outcome;
}

Outcome on_host(const Trial& trial) {
  return outcome_of(trial, Device::cpu(1), [](Masonry<double>& world, Stepper<double>& stepper) {
    return stepper.step(world.seconds, world.input(), world.output()).status;
  });
}

constexpr Vector3<double> kBlow{0.1, 0, -1};

class QueuedStructure : public BackendTest {
 protected:
  static Outcome queued(const Trial& trial) {
    return outcome_of(trial, device(), [](Masonry<double>& world, Stepper<double>& stepper) {
      return world.solve(stepper, device()).status;
    });
  }
};
INSTANTIATE_TEST_SUITE_P(On, QueuedStructure, every_backend(), backend_label);

TEST_P(QueuedStructure, SmallTowerBearsABlow) {
  EXPECT_LT(queued({.plan = {.height = 52}, .blow = kBlow, .steps = 1}).travel, 2e-3);
}

TEST_P(QueuedStructure, StandsAfterABlow) {
  for (const MasonryPlan& plan :
       {MasonryPlan{.height = 61},
        {.length = 5, .height = 16, .bonded = true},
        {.length = 3, .depth = 3, .height = 7, .mass_ratio = 100, .seed = 1}}) {
    for (const double stiffness : {0.0, 1e8}) {
      const Outcome outcome = queued({plan, stiffness, kBlow});
      EXPECT_LT(outcome.travel, 5e-3) << plan.height << ' ' << stiffness;
      EXPECT_LT(outcome.energy_gain, 1e-5) << plan.height << ' ' << stiffness;
    }
  }
}

TEST_P(QueuedStructure, ClosesItsGapsAndStands) {
  for (MasonryPlan plan : {MasonryPlan{.height = 55},
                           {.length = 6, .height = 12, .bonded = true},
                           {.length = 3, .depth = 3, .height = 6, .mass_ratio = 1000}}) {
    for (const double looseness : {1e-4, 1e-3, 1e-2}) {
      plan.looseness = looseness;
      ++plan.seed;
      EXPECT_LT(queued({plan}).travel, 5e-3 + looseness) << plan.height << ' ' << looseness;
    }
  }
}

TEST_P(QueuedStructure, OnSoftContactsGainsNoEnergyFromItsSweeps) {
  for (const double stiffness : {1e4, 1e6, 1e8}) {
    const Trial trial{{.height = 30}, stiffness, kBlow, 60, {.method = Method::pgs}};
    EXPECT_LT(queued(trial).energy_gain, 1e-5) << stiffness;
  }
}

TEST_P(QueuedStructure, ThatOverflowsSpoilsNoOther) {
  Masonry<double> world({.length = 8, .height = 8, .bonded = true, .mass_ratio = 100});
  const std::size_t lander = world.bodies.size();
  world.add({}, {0, 5, 0});
  world.bodies[0].velocity.linear = {1e160, 0, 0};
  world.bodies[lander].velocity.linear = {0, 0, -3};
  world.find_contacts();
  Stepper<double> stepper(device());
  EXPECT_NE(world.solve(stepper, device()).status, Status::solved);
  EXPECT_NEAR(world.velocities[lander].linear[2], 0, 1e-3);
}

TEST_P(QueuedStructure, KeepsTheSpeedOfALockedAxis) {
  Masonry<double> world({.length = 6, .height = 12, .bonded = true, .looseness = 0.01});
  StepBody<double>& driven = world.bodies.back();
  driven.inverse_mass[1] = 0;
  driven.velocity.linear[1] = 0.1;
  Stepper<double> stepper(device());
  for (int step = 0; step < 8; ++step) world.advance(stepper, device());
  EXPECT_NEAR(driven.velocity.linear[1], 0.1, 1e-9);
}

TEST(Structure, OnSoftContactsGainsNoEnergyFromItsSweeps) {
  for (const double stiffness : {1e4, 1e6, 1e8}) {
    for (const double tolerance : {1e-4, 0.0}) {
      const StepSettings settings{.tolerance = tolerance, .method = Method::pgs};
      EXPECT_LT(on_host({{.height = 30}, stiffness, kBlow, 60, settings}).energy_gain, 1e-5)
          << stiffness << ' ' << tolerance;
    }
  }
}

TEST(Structure, OnSoftContactsSinksByItsWeightAndStands) {
  for (const int height : {20, 45}) {
    constexpr double kStiffness = 1e6;
    const Outcome outcome = on_host({{.height = height}, kStiffness, {0, 0, -1}, 60});
    const double sinking = kGravity * height * (height + 1) / 2 / (4 * kStiffness);
    EXPECT_NEAR(outcome.travel * MasonryPlan{}.side, sinking, 0.02 * sinking);
    EXPECT_EQ(outcome.solved, 60);
  }
}

TEST(Structure, ThatIsLargeAndUntidyKeepsCreditToSettle) {
  for (const MasonryPlan& plan :
       {MasonryPlan{.length = 20, .height = 13, .bonded = true, .looseness = 3e-4, .seed = 1},
        {.length = 6, .depth = 6, .height = 6, .mass_ratio = 1000, .looseness = 1e-4, .seed = 2}}) {
    EXPECT_LT(on_host({plan}).travel, 2e-3) << plan.length;
  }
}

}  // namespace
}  // namespace stiction::testing
