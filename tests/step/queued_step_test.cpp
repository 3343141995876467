// Stepper::enqueue, against the laws of a step and against Stepper::step.

#include <gmock/gmock.h>

#include <algorithm>

#include "kernels/backend_test.hpp"
#include "step/masonry.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// As in a world that is too large for Newton's method on what moves, so that bodies are held.
constexpr StepSettings kOnlySweepsInMotion{.budget = 0.45, .sweeps = 75};

template <class T>
void make_heavier(StepBody<T>& body, double factor) {
  for (T& entry : body.inverse_mass) entry /= static_cast<T>(factor);
  for (T& entry : body.inverse_inertia) entry /= static_cast<T>(factor);
}

class QueuedStep : public BackendTest {
 protected:
  template <class T>
  static void expect_to_stand(Masonry<T>& world, int steps = 6) {
    Stepper<T> stepper(device());
    QueuedStepReport report;
    for (int step = 0; step < steps; ++step) {
      report = world.advance(stepper, device());
      ASSERT_EQ(report.status, Status::solved) << "step " << step;
    }
    EXPECT_EQ(report.standing_islands, report.islands);
    EXPECT_EQ(report.newton_steps + report.sweeps, 0);
    EXPECT_THAT(world.velocities, Each(Twist<T>{}));
    EXPECT_LT(world.travel(), 1e-5 * world.bodies[0].size);
  }

  /// The ground bears it all, and each cube's contacts bear that cube.
  template <class T>
  static void expect_balance(const Masonry<T>& world) {
    std::vector<Eigen::Vector3d> forces(world.bodies.size(), Eigen::Vector3d::Zero());
    for (std::size_t index = 0; index < world.contacts.size(); ++index) {
      const StepContact<T>& contact = world.contacts[index];
      const Eigen::Vector3d force = StepWorld<T>::widened(world.contact_forces[index]);
      const double normal = force.dot(StepWorld<T>::widened(contact.normal));
      EXPECT_LE(force.norm(), std::hypot(1.0, contact.mu) * normal * (1 + 1e-5));
      forces[contact.a] += force;
      if (contact.b != kGround) forces[contact.b] -= force;
    }
    for (std::size_t body = 0; body < forces.size(); ++body) {
      const Eigen::Vector3d acceleration = forces[body] * world.bodies[body].inverse_mass[0];
      ASSERT_LT((acceleration - Eigen::Vector3d(0, 0, kGravity)).norm(), 1e-3 * kGravity);
    }
  }
};
INSTANTIATE_TEST_SUITE_P(On, QueuedStep, every_backend(), backend_label);

TEST_P(QueuedStep, SmallWallStandsOnBalancedForces) {
  in_both_precisions([]<class T>(T) {
    Masonry<T> world({.length = 6, .height = 6, .bonded = true});
    expect_to_stand(world, 2);
    expect_balance(world);
  });
}

TEST_P(QueuedStep, StructuresOfManyShapesAndScalesStand) {
  const std::vector<MasonryPlan> plans{
      {.height = 1},
      {.height = 33},
      {.height = 100, .side = 1},
      {.length = 25, .height = 1},
      {.length = 9, .height = 31, .bonded = true, .side = 0.02},
      {.length = 17, .depth = 2, .height = 8, .bonded = true, .side = 3},
      {.length = 5, .depth = 5, .height = 6, .looseness = 1e-5},
      {.length = 7, .height = 10, .bonded = true, .mass_ratio = 1000, .seed = 1},
      {.length = 6, .depth = 6, .height = 8, .mass_ratio = 1000, .seed = 3},
      {.height = 12, .mass_ratio = 1e4, .seed = 2}};
  for (std::size_t index = 0; index < plans.size(); ++index) {
    SCOPED_TRACE(index);
    Masonry<float> world(plans[index]);
    expect_to_stand(world);
    expect_balance(world);
  }
}

TEST_P(QueuedStep, IslandsOfVeryDifferentWeightsEachStand) {
  Masonry<double> world({.length = 5, .height = 8, .bonded = true});
  for (int island = 1; island < 40; ++island) {
    const std::size_t first = world.bodies.size();
    world.add({.length = 1 + island % 3, .height = 1 + island % 7}, {0, 1.0 * island, 0});
    for (StepBody<double>& body : std::span(world.bodies).subspan(first)) {
      for (double& entry : body.inverse_mass) entry *= std::pow(10, island % 9 - 4);
      for (double& entry : body.inverse_inertia) entry *= std::pow(10, island % 9 - 4);
    }
  }
  expect_to_stand(world);
  expect_balance(world);
  EXPECT_EQ(std::ranges::max(world.islands), 39);
}

TEST_P(QueuedStep, LockedAxesStandToo) {
  Masonry<double> world({.length = 6, .height = 10, .bonded = true});
  for (StepBody<double>& body : world.bodies) {
    body.inverse_mass[1] = body.inverse_inertia[0] = body.inverse_inertia[2] = 0;
  }
  expect_to_stand(world);
}

TEST_P(QueuedStep, SmallSlidesBouncesAndOverlapsAgreeWithTheHostsStep) {
  for (const double tolerance : {1e-5, 0.0}) {
    Masonry<double> world({});
    for (int cube = 1; cube < 5; ++cube) world.add({}, {0, 1.0 * cube, cube == 4 ? -0.01 : 0});
    world.bodies[0].velocity.linear = {1, 0.5, 0};
    world.bodies[1].velocity.linear = {0, 0, -2};
    world.bodies[2].velocity.angular = {0, 0, 3};
    const StepSettings settings{
        .tolerance = tolerance, .sweeps = 400, .max_sweeps = 1000, .method = Method::pgs};
    Stepper<double> queued(device(), settings);
    Stepper<double> host(Device::cpu(1), settings);
    for (int step = 0; step < 3; ++step) {
      world.find_contacts();
      for (StepContact<double>& contact : world.contacts) {
        contact.restitution = contact.a == 1 ? 0.5 : 0;
      }
      const StepResult result = host.step(world.seconds, world.input(), world.output());
      const auto velocities = world.velocities;
      const auto corrections = world.corrections;
      EXPECT_EQ(world.solve(queued, device()).status, result.status);
      for (std::size_t body = 0; body < velocities.size(); ++body) {
        for (const auto part : {&Twist<double>::linear, &Twist<double>::angular}) {
          const auto distance = [&](const auto& a, const auto& b) {
            return (StepWorld<double>::widened(a[body].*part) -
                    StepWorld<double>::widened(b[body].*part))
                .norm();
          };
          EXPECT_LT(distance(world.velocities, velocities), 1e-4) << body << ' ' << step;
          EXPECT_LT(distance(world.corrections, corrections), 1e-5) << body << ' ' << step;
        }
      }
      world.move();
    }
    EXPECT_GT(world.centres[4].z(), 0.125 - 0.006);
  }
}

TEST_P(QueuedStep, NoStepAddsEnergyHoweverFewItsSweeps) {
  for (const int sweeps : {1, 3, 20}) {
    Masonry<double> world({.length = 4, .height = 6, .bonded = true, .mass_ratio = 100});
    Stepper<double> stepper(device());
    world.advance(stepper, device());
    stepper.settings() = {.sweeps = 1, .max_sweeps = sweeps};
    for (int step = 0; step < 20; ++step) {
      // Without gravity the remembered loads are all too large.
      for (StepBody<double>& body : world.bodies) {
        body.acceleration.linear[2] = step % 2 == 0 ? 0 : -kGravity;
      }
      world.find_contacts();
      world.solve(stepper, device());
      double gain = 0;
      for (std::size_t index = 0; index < world.bodies.size(); ++index) {
        const StepBody<double>& body = world.bodies[index];
        const auto kinetic = [&](const Twist<double>& v) {
          return (StepWorld<double>::widened(v.linear).squaredNorm() / body.inverse_mass[0] +
                  StepWorld<double>::widened(v.angular).squaredNorm() / body.inverse_inertia[0]) /
                 2;
        };
        const Twist<double>& after = world.velocities[index];
        gain +=
            kinetic(after) - kinetic(body.velocity) -
            body.acceleration.linear[2] * after.linear[2] * world.seconds / body.inverse_mass[0];
      }
      ASSERT_LT(gain, 1e-6) << sweeps << " sweeps, step " << step;
      world.move();
    }
  }
}

TEST_P(QueuedStep, AWallUnderAHeavyLoadDoesNotSagWhileOneBrickSlides) {
  Masonry<double> world({.length = 30, .height = 12, .bonded = true});
  make_heavier(world.bodies[world.bodies.size() - 5], 100);
  Stepper<double> stepper(device(), kOnlySweepsInMotion);
  ASSERT_EQ(world.advance(stepper, device()).status, Status::solved);
  world.bodies[world.bodies.size() - 12].velocity.linear = {0, 1, 0};
  for (int step = 0; step < 6; ++step) EXPECT_EQ(world.advance(stepper, device()).newton_steps, 0);
  const std::size_t far_top = world.bodies.size() - 29;
  EXPECT_LT((world.centres[far_top] - world.starts[far_top]).norm(), 1e-4);
}

TEST_P(QueuedStep, SmallStacksThatAreStruckOrSlideUnderALoadAreSolved) {
  Masonry<float> world({.height = 6});
  world.add({.height = 2}, {0, 1, 0});
  make_heavier(world.bodies[7], 100);
  world.bodies[5].velocity.linear = {0, 0, -1};
  world.bodies[6].velocity.linear = world.bodies[7].velocity.linear = {0, 1, 0};
  Stepper<float> stepper(device());
  for (int step = 0; step < 3; ++step) {
    world.find_contacts();
    for (StepContact<float>& contact : world.contacts) contact.mu = 0.1;
    const QueuedStepReport report = world.solve(stepper, device());
    EXPECT_EQ(report.status, Status::solved);
    world.move();
  }
  EXPECT_LT((world.centres[5] - world.starts[5]).norm(), 1e-5);
  EXPECT_NEAR(world.velocities[7].linear[1], 1 - 0.1 * kGravity * 3 * world.seconds, 1e-3);
}

TEST_P(QueuedStep, ASliderTakesNoneOfWhatAStructureNeeds) {
  Masonry<float> world({.height = 2});
  for (StepBody<float>& body : world.bodies) body.velocity.linear = {3, 0, 0};
  Stepper<float> stepper(device());
  EXPECT_EQ(world.advance(stepper, device()).newton_steps, 0);
  world.add({.length = 10, .height = 20, .bonded = true, .mass_ratio = 10}, {0, 50, 0});
  EXPECT_EQ(world.advance(stepper, device()).standing_islands, 1);
}

TEST_P(QueuedStep, AnIslandOutOfRangeSpoilsNoOther) {
  for (const auto field : {&StepContact<float>::gap, &StepContact<float>::stiffness}) {
    Masonry<float> world({});
    world.add({}, {0, 1, 0});
    world.bodies[1].velocity.linear = {0, 0, -3};
    world.find_contacts();
    world.contacts[0].*field = field == &StepContact<float>::gap ? 3e38 : 1e-38;
    Stepper<float> stepper(device());
    EXPECT_EQ(world.solve(stepper, device()).status, Status::diverged);
    EXPECT_FLOAT_EQ(world.velocities[0].linear[2], -kGravity * world.seconds);
    EXPECT_NEAR(world.velocities[1].linear[2], 0, 1e-3);
  }
}

TEST_P(QueuedStep, SmallWallStandsFarFromABlowAndNotOnceItsForcesChange) {
  Masonry<double> world({.length = 40, .height = 3, .bonded = true});
  Stepper<double> stepper(device(), kOnlySweepsInMotion);
  ASSERT_EQ(world.advance(stepper, device()).standing_islands, 1);
  world.bodies.back().velocity.linear = {0, 1, 0};
  for (int step = 0; step < 2; ++step) world.advance(stepper, device());
  EXPECT_GT(world.velocities.back().linear[1], 0.5);
  for (int body = 0; body < 20; ++body) EXPECT_EQ(world.velocities[body], Twist<double>{});

  for (StepBody<double>& body : world.bodies) body.acceleration.linear = {0, kGravity, -1};
  world.advance(stepper, device());
  for (int body = 0; body < 20; ++body) EXPECT_GT(world.velocities[body].linear[1], 0.1);
  EXPECT_GT(world.velocities[80].linear[1], 0.1);
}

TEST_P(QueuedStep, HeldBodiesSwallowNoMomentum) {
  for (const auto& [speed, mass] : {std::pair(0.3, 1000.0), std::pair(3.0, 10.0)}) {
    Masonry<double> world({.length = 60});
    make_heavier(world.bodies[0], mass);
    Stepper<double> stepper(device(), kOnlySweepsInMotion);
    for (int step = 0; step < 8; ++step) {
      if (step == 2) world.bodies[0].velocity.linear[0] = speed;
      world.find_contacts();
      for (StepContact<double>& contact : world.contacts) contact.mu = 0;
      world.solve(stepper, device());
      world.move();
    }
    double momentum = 0;
    for (const StepBody<double>& body : world.bodies) {
      momentum += body.velocity.linear[0] / body.inverse_mass[0];
    }
    EXPECT_NEAR(momentum, speed * mass, 0.02 * speed * mass);
  }
}

TEST_P(QueuedStep, ALoadedTowerStandsAmongManyBodiesThatNeedNothing) {
  Masonry<double> world({.height = 1});
  for (int cube = 1; cube < 700; ++cube) world.add({}, {1.0 * cube, 0, 0});
  Stepper<double> stepper(device());
  world.advance(stepper, device());
  for (int tower = 1; tower <= 3; ++tower) {
    world.add({.height = 20, .mass_ratio = 100, .seed = 1U * tower}, {0, 1.0 * tower, 0});
  }
  for (int step = 0; step < 5; ++step) {
    ASSERT_EQ(world.advance(stepper, device()).status, Status::solved);
  }
  EXPECT_LT(world.travel(), 1e-5);
}

TEST_P(QueuedStep, AHeldBodyFallsOnceItsSupportHasGone) {
  Masonry<double> world({.length = 10, .height = 8, .bonded = true});
  Stepper<double> stepper(device(), kOnlySweepsInMotion);
  ASSERT_EQ(world.advance(stepper, device()).standing_islands, 1);
  std::erase_if(world.corners, [](const auto& corner) { return corner.b == kGround; });
  for (int step = 0; step < 20; ++step) world.advance(stepper, device());
  const double fall = kGravity * 20 * world.seconds;
  for (const Twist<double>& velocity : world.velocities) {
    ASSERT_NEAR(velocity.linear[2], -fall, 0.1 * fall);
  }
}

TEST_P(QueuedStep, AStackRidesAKinematicBodyAndASleepingOneIsLeftAlone) {
  Masonry<double> world({.height = 9});
  world.add({.height = 2}, {1, 0, 0});
  world.bodies[0].inverse_mass = {};
  world.bodies[0].inverse_inertia = {};
  world.bodies[0].acceleration = {};
  for (int body = 0; body < 9; ++body) world.bodies[body].velocity.linear = {2, 0, 1};
  world.bodies[9].asleep = world.bodies[10].asleep = true;
  Stepper<double> stepper(device());
  for (int step = 0; step < 5; ++step) {
    const QueuedStepReport report = world.advance(stepper, device());
    EXPECT_EQ(report.status, Status::solved);
    EXPECT_EQ(report.islands, 1);
  }
  EXPECT_LT(
      (StepWorld<double>::widened(world.velocities[8].linear) - Eigen::Vector3d(2, 0, 1)).norm(),
      1e-4);
  EXPECT_EQ(world.velocities[10], Twist<double>{});
  EXPECT_THAT(world.islands, ::testing::ElementsAre(-1, 0, 0, 0, 0, 0, 0, 0, 0, -1, -1));
}

TEST_P(QueuedStep, ManifoldsAreRememberedInAnyOrderAndScatteredPointsNeverTwice) {
  Masonry<double> world({.length = 5, .height = 6, .bonded = true});
  Stepper<double> stepper(device());
  for (int step = 0; step < 6; ++step) world.advance(stepper, device());
  ASSERT_EQ(world.advance(stepper, device()).newton_steps, 0);
  std::ranges::reverse(world.corners);
  QueuedStepReport report = world.advance(stepper, device());
  EXPECT_EQ(report.standing_islands, 1);
  EXPECT_EQ(report.newton_steps + report.sweeps, 0);

  std::ranges::shuffle(world.corners, std::mt19937(1));
  for (int step = 0; step < 12; ++step) report = world.advance(stepper, device());
  EXPECT_EQ(report.standing_islands, 1);
  EXPECT_LT(world.travel(), 1e-5);
}

TEST_P(QueuedStep, TheSameStepsGiveTheSameBitsAfterRestoreAndAtAnyThreadCount) {
  Masonry<float> start({.length = 20, .height = 20, .bonded = true});
  Stepper<float> stepper(device());
  const auto run = [&](Stepper<float>& own, Masonry<float> world) {
    world.advance(own, device());
    world.bodies.back().velocity.linear = {-1, 1, 0};
    for (int step = 0; step < 3; ++step) world.advance(own, device());
    return world.velocities;
  };
  const auto cold = run(stepper, start);
  Stepper<float> other(on_gpu() ? device() : Device::cpu(3));
  EXPECT_EQ(run(other, start), cold);

  const StepState saved = stepper.state();
  const auto warm = run(stepper, start);
  EXPECT_NE(warm, cold);
  other.restore(saved);
  EXPECT_EQ(run(other, start), warm);
  other.restore({});
  EXPECT_EQ(run(other, start), cold);
}

TEST_P(QueuedStep, TheMemoryOutlivesAGrowingArrayOfContacts) {
  Masonry<double> world({.height = 12});
  Stepper<double> stepper(device());
  for (int step = 0; step < 4; ++step) world.advance(stepper, device());
  world.add({.length = 30}, {0, 1, 0});
  stepper.settings().method = Method::pgs;
  world.advance(stepper, device());
  EXPECT_EQ(world.velocities[11], Twist<double>{});
}

TEST_P(QueuedStep, SmallBadValuesAreNamedAndChangeNothing) {
  Masonry<float> world({.height = 3});
  Stepper<float> stepper(device());
  for (int step = 0; step < 2; ++step) world.advance(stepper, device());
  world.find_contacts();
  std::ranges::fill(world.velocities, Twist<float>{{7, 7, 7}});
  const auto report_with = [&](auto spoil) {
    Masonry<float> bad = world;
    spoil(bad);
    const QueuedStepReport report = bad.solve(stepper, device());
    EXPECT_EQ(report.status, Status::invalid_input);
    EXPECT_EQ(bad.velocities, world.velocities);
    return std::pair(report.bad_body, report.bad_contact);
  };
  EXPECT_EQ(report_with([](auto& bad) { bad.bodies[2].centre[1] = NAN; }), std::pair(2, -1));
  EXPECT_EQ(report_with([](auto& bad) { bad.contacts[5].a = bad.contacts[9].b = 3; }),
            std::pair(-1, 5));
  EXPECT_EQ(report_with([](auto& bad) { bad.contacts[0].normal = {}; }), std::pair(-1, 0));
  EXPECT_EQ(world.solve(stepper, device()).newton_steps, 0);
  EXPECT_THAT(world.velocities, Each(Twist<float>{}));
}

TEST_P(QueuedStep, SmallCountsAreReadWhenTheStepRunsAndMustFit) {
  Masonry<float> world({.height = 2});
  world.find_contacts();
  world.contacts.back().gap = NAN;
  const Vector<StepBody<float>> bodies(device(), world.bodies);
  const Vector<StepContact<float>> contacts(device(), world.contacts);
  Vector<Twist<float>> velocities(device(), 2);
  Vector<QueuedStepReport> report(device(), 1);
  Stepper<float> stepper(device());
  const auto step_with = [&](int count) {
    const Vector<int> used(device(), std::vector{count});
    stepper.enqueue(world.seconds, {bodies, contacts, used}, {.velocities = velocities}, report);
    return report.to_host()[0];
  };
  EXPECT_TRUE(step_with(9).over_capacity);
  EXPECT_TRUE(step_with(-1).over_capacity);
  EXPECT_EQ(step_with(0).islands, 0);
  EXPECT_EQ(step_with(4).status, Status::solved);
  EXPECT_NEAR(velocities.to_host()[0].linear[2], 0, 1e-5);
  EXPECT_FLOAT_EQ(velocities.to_host()[1].linear[2], -kGravity * world.seconds);

  stepper.enqueue(world.seconds, {}, {}, report);
  EXPECT_EQ(report.to_host()[0].status, Status::solved);
}

TEST(QueuedStepInput, SizesThatCannotBeRightAreNamed) {
  Masonry<float> world({.height = 2});
  world.find_contacts();
  Stepper<float> stepper(Device::cpu(1));
  std::vector<QueuedStepReport> report(1);
  const auto refuses = [&](double seconds, const QueuedStepInput<float>& input,
                           VectorView<QueuedStepReport> reports, const char* words) {
    EXPECT_THAT([&] { stepper.enqueue(seconds, input, {.velocities = world.velocities}, reports); },
                ThrowsMessage<InputError>(HasSubstr(words)));
  };
  const std::vector<int> two{1, 1};
  refuses(0, {world.bodies, world.contacts}, report, "seconds");
  refuses(0.01, {world.bodies, world.contacts}, {}, "report");
  refuses(0.01, {{}, world.contacts}, report, "velocities");
  refuses(0.01, {world.bodies, world.contacts, two}, report, "contact_count");
  refuses(0.01, {world.bodies, world.contacts, {two.data(), 1, Memory::device}}, report,
          "contact_count and the report must both lie");
}

}  // namespace
}  // namespace stiction::testing
