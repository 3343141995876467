// Each schedule against the plain float64 loop.

#include "support/body_case.hpp"

namespace stiction::testing {
namespace {

constexpr Tangle kLarge{.bodies = 1500, .pairs = 2500, .rows = true};

class BodySolve : public VariantTest {
 protected:
  static void expect_reference_answer(const Tangle& shape) {
    const auto expected = reference_velocities(tangle<double>(shape));
    in_both_precisions([&]<class T>(T) {
      BodyCase<T> problem = tangle<T>(shape);
      const Result result = problem.solve(solver<T>({.tolerance = kReachable<T>}));
      EXPECT_EQ(result.status, Status::solved);
      EXPECT_EQ(result.variant, GetParam());
      EXPECT_LE(solution_error(problem.problem(), problem.impulses), kReachable<T>);
      // The tolerance bounds each row's residual, and a velocity gathers those of many rows.
      const double rows = std::ssize(problem.impulses);
      EXPECT_LT(distance(expected, problem.velocities), 2 * kReachable<T> * std::sqrt(rows));
    });
  }
};

TEST_P(BodySolve, ASmallTangleWithRows) { expect_reference_answer({.rows = true}); }

TEST_P(BodySolve, ALargeTangleWithRows) { expect_reference_answer(kLarge); }

TEST_P(BodySolve, AHubWithThousandsOfContacts) {
  expect_reference_answer({.bodies = 900, .pairs = 700, .rows = true, .hub = true});
}

TEST_P(BodySolve, ATrayAndItsGrainsFallOnTogether) {
  for (const float mass : {40.0F, 400.0F, 40'000.0F}) {
    BodyCase<float> problem = tray(400, mass, false);
    EXPECT_EQ(problem.solve(solver<float>({.tolerance = 1e-5})).status, Status::solved) << mass;
    for (const Twist<float>& velocity : problem.velocities) {
      ASSERT_NEAR(velocity.linear[2], -400 / (400 + mass), 2e-4) << mass;
    }
  }
}

TEST_P(BodySolve, ATraysFootCarriesItsGrains) {
  BodyCase<double> problem = tray(400, 100.0, true);
  EXPECT_EQ(problem.solve(solver<double>({.tolerance = 1e-12})).status, Status::solved);
  EXPECT_NEAR(problem.impulses[0], 400, 1e-8);
}

TEST_P(BodySolve, ATrayConservesMomentumInEachSweep) {
  BodyCase<double> problem = tray(390, 10.0, false);
  problem.solve(solver<double>({.tolerance = 0, .max_iterations = 2}));
  double momentum = 9 * problem.velocities[0].linear[2];
  for (const Twist<double>& velocity : problem.velocities) momentum += velocity.linear[2];
  EXPECT_NEAR(momentum, -390, 1e-10);
}

TEST_P(BodySolve, OneSweepBringsATraysWarmStartIntoItsCones) {
  BodyCase<double> problem = tray(390, 10.0, false);
  problem.impulses.assign(problem.problem().impulse_count(), -5);
  problem.solve(solver<double>({.tolerance = 0, .max_iterations = 1}));
  for (std::size_t at = 0; at < problem.impulses.size(); at += 3) {
    const double* x = &problem.impulses[at];
    ASSERT_LE(std::hypot(x[1], x[2]), 0.5 * x[0] + 1e-12) << at;
  }
}

TEST_P(BodySolve, UnitsChangeNoAnswer) {
  const auto expected = reference_velocities(tangle<double>({}));
  for (const double unit : {1e-200, 1e200}) {
    BodyCase<double> problem = tangle<double>({});
    const auto convert = [](Vector3<double>& speeds, double factor) {
      for (double& speed : speeds) speed *= factor;
    };
    for (RigidBody<double>& body : problem.bodies) {
      convert(body.velocity.linear, unit);
      convert(body.velocity.angular, unit);
    }
    for (Contact<double>& contact : problem.contacts) convert(contact.target, unit);
    EXPECT_EQ(problem.solve(solver<double>({.tolerance = 1e-11})).status, Status::solved);
    for (Twist<double>& velocity : problem.velocities) {
      convert(velocity.linear, 1 / unit);
      convert(velocity.angular, 1 / unit);
    }
    EXPECT_LT(distance(expected, problem.velocities), 1e-9) << unit;
  }
}

TEST_P(BodySolve, FixedSweepsGoOnFromTheirWarmStart) {
  BodyCase<double> whole = tangle<double>({.rows = true});
  BodyCase<double> halves = whole;
  const Result result = whole.solve(solver<double>({.tolerance = 0, .max_iterations = 4}));
  EXPECT_NEAR(result.error, solution_error(whole.problem(), whole.impulses), 1e-14);
  for (int half = 0; half < 2; ++half) {
    halves.solve(solver<double>({.tolerance = 0, .max_iterations = 2}));
  }
  EXPECT_LT(distance(whole.velocities, halves.velocities), 1e-13);
}

TEST_P(BodySolve, RepeatsItsBitsAfterAnotherProblem) {
  auto gauss_seidel = solver<float>({.tolerance = 1e-5});
  BodyCase<float> first = tangle<float>(kLarge);
  first.add_beside(tangle<float>({.bodies = 300, .pairs = 200, .rows = true, .hub = true}));
  BodyCase<float> second = first;
  const Result expected = first.solve(gauss_seidel);
  tangle<float>({.bodies = 99, .pairs = 99, .hub = true}).solve(gauss_seidel);
  EXPECT_EQ(second.solve(gauss_seidel).error, expected.error);
  EXPECT_EQ(second.impulses, first.impulses);
  EXPECT_EQ(second.velocities, first.velocities);
}

TEST_P(BodySolve, AnAnswerIsAWarmStartThatNeedsNoSweep) {
  BodyCase<double> problem = tangle<double>({.rows = true});
  EXPECT_GT(problem.solve(solver<double>()).iterations, 0);
  const auto expected = std::exchange(problem.velocities, {});
  EXPECT_EQ(problem.solve(solver<double>()).iterations, 0);
  EXPECT_EQ(problem.velocities, expected);
}

TEST_P(BodySolve, ForcedSweepsRefineAWarmStartThatPasses) {
  BodyCase<double> problem = tangle<double>({.rows = true});
  const Result cold = problem.solve(solver<double>({.min_iterations = 2}));
  EXPECT_EQ(cold.status, Status::solved);
  EXPECT_GT(cold.iterations, 2);
  const Result warm = problem.solve(solver<double>({.min_iterations = 9}));
  EXPECT_EQ(warm.status, Status::solved);
  EXPECT_EQ(warm.iterations, 9);
  EXPECT_LT(warm.error, cold.error / 2);
  EXPECT_EQ(problem.solve(solver<double>({.max_iterations = 3, .min_iterations = 9})).iterations,
            3);
}

TEST_P(BodySolve, ForcedSweepsThatShedAWarmStartHaveNotDiverged) {
  BodyCase<double> floating = tangle<double>({});
  for (RigidBody<double>& body : floating.bodies) body.velocity = {};
  for (Contact<double>& contact : floating.contacts) contact.target = {1e-18};
  floating.impulses.assign(floating.problem().impulse_count(), 1);
  const Settings fixed{.tolerance = 0, .max_iterations = 1};
  EXPECT_EQ(BodyCase(floating).solve(solver<double>(fixed)).status, Status::unchecked);
  EXPECT_EQ(floating.solve(solver<double>({.min_iterations = 1})).status, Status::solved);
}

TEST_P(BodySolve, AFloorUnderQLetsNoisePass) {
  BodyCase<double> problem{{ball<double>({0, 0, 1}, {0, 0, -1e-9})}, {{0, kGround, {}, {0, 0, 1}}}};
  const Result result = problem.solve(solver<double>({.least_q_norm = 0.01}));
  EXPECT_EQ(result.iterations, 0);
  EXPECT_NEAR(result.error, 1e-7, 1e-20);
}

TEST_P(BodySolve, EnqueueEqualsASolve) {
  auto gauss_seidel = solver<float>({.tolerance = 0, .max_iterations = 5});
  BodyCase<float> solved = tangle<float>({.rows = true});
  BodyCase<float> queued = solved;
  const Result expected = solved.solve(gauss_seidel);
  Result result;
  queued.make_room();
  gauss_seidel.enqueue(queued.problem(), queued.impulses, queued.velocities, {&result, 1});
  device().synchronize();
  EXPECT_EQ(result.status, Status::unchecked);
  EXPECT_EQ(result.iterations, 5);
  EXPECT_EQ(result.error, expected.error);
  EXPECT_EQ(queued.impulses, solved.impulses);
}

TEST_P(BodySolve, OneWorldLeavesTheRestOfTheArraysAlone) {
  const BodyCase<double> used = tangle<double>({.rows = true});
  BodyCase<double> problem;
  for (int copy = 0; copy < 3; ++copy) problem.add_world(used);
  problem.worlds = {problem.worlds[1]};
  problem.contacts.front().a = problem.contacts.back().a = 1'000'000;
  problem.velocities.assign(problem.bodies.size(), {{7}});
  EXPECT_EQ(problem.solve(solver<double>({.tolerance = 1e-12})).status, Status::solved);
  EXPECT_LT(distance(reference_velocities(used), problem.velocities, 12), 1e-10);
  EXPECT_EQ(problem.velocities[11], Twist<double>{{7}});
  EXPECT_EQ(problem.velocities[24], Twist<double>{{7}});
  EXPECT_LE(solution_error(problem.problem(), problem.impulses), 1e-12);
}

INSTANTIATE_TEST_SUITE_P(, BodySolve, every_body_variant(), variant_label);

TEST(BodyPlacement, SmallProblemsStayOnTheCpu) {
  const Result tiny = tangle<float>({.pairs = 4}).solve(ContactSolver<float>());
  EXPECT_EQ(tiny.variant, Variant::reference);
  const Result small = tangle<float>({.bodies = 60, .pairs = 100}).solve(ContactSolver<float>());
  EXPECT_EQ(small.variant, Variant::simd);
}

class BodyBatch : public VariantTest {
 protected:
  static Tangle shape_of(int world) {
    return {.bodies = 3 + world % 40,
            .pairs = world == 9 ? 90 : world % 50,
            .rows = world % 3 == 0,
            .hub = world == 9,
            .seed = static_cast<unsigned>(world)};
  }

  template <class T>
  static BodyCase<T> batch(int worlds) {
    BodyCase<T> problem;
    for (int world = 0; world < worlds; ++world) problem.add_world(tangle<T>(shape_of(world)));
    problem.make_room();
    return problem;
  }

  template <class T>
  static std::vector<Result> enqueue(BodyCase<T>& problem, const Settings& settings) {
    return problem.enqueue(solver<T>(settings), device());
  }
};

TEST_P(BodyBatch, EachWorldStopsAtItsOwnAnswer) {
  constexpr int kWorlds = 60;
  in_both_precisions([]<class T>(T) {
    BodyCase<T> problem = batch<T>(kWorlds);
    const std::vector<Result> results = enqueue(problem, {.tolerance = kReachable<T>});
    for (int world = 0; world < kWorlds; ++world) {
      SCOPED_TRACE(world);
      EXPECT_EQ(results[world].status, Status::solved);
      const auto expected = reference_velocities(tangle<double>(shape_of(world)));
      EXPECT_LT(distance(expected, problem.velocities, problem.worlds[world].bodies.first),
                50 * kReachable<T>);
    }
    EXPECT_EQ(results[0].iterations, 0);
    EXPECT_GT(results[9].iterations, results[1].iterations);
  });
}

TEST_P(BodyBatch, BadWorldsSpoilNoOther) {
  const Settings five{.tolerance = 0, .max_iterations = 5};
  BodyCase<float> expected = batch<float>(1100);
  BodyCase<float> problem = expected;
  enqueue(expected, five);

  const std::vector<World> worlds = problem.worlds;
  problem.bodies[worlds[2].bodies.first].velocity.linear[0] = NAN;
  problem.contacts[worlds[4].contacts.first].b = worlds[4].bodies.count;
  problem.worlds[6].contacts.count = std::numeric_limits<int>::max();
  problem.worlds[1090] = worlds[7];
  const std::vector<Result> results = enqueue(problem, five);
  for (const int bad : {2, 4, 6, 1090}) {
    EXPECT_EQ(results[bad].status, Status::invalid_input) << bad;
    const auto [bodies, contacts, rows, articulations, freedoms] = worlds[bad];
    std::fill_n(expected.velocities.begin() + bodies.first, bodies.count, Twist<float>{});
    std::fill_n(expected.impulses.begin() + 3 * contacts.first, 3 * contacts.count, 0);
    std::fill_n(expected.impulses.end() - std::ssize(expected.rows) + rows.first, rows.count, 0);
  }
  EXPECT_EQ(results.back().status, Status::unchecked);
  EXPECT_EQ(problem.velocities, expected.velocities);
  EXPECT_EQ(problem.impulses, expected.impulses);
}

INSTANTIATE_TEST_SUITE_P(, BodyBatch, every_batch_variant(), variant_label);

}  // namespace
}  // namespace stiction::testing
