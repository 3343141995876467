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
      // The error is relative to ‖q‖, which grows as the root of the number of rows.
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

TEST_P(BodySolve, RepeatsItsBitsAfterAnotherProblem) {
  auto gauss_seidel = solver<float>({.tolerance = 1e-5});
  BodyCase<float> first = tangle<float>(kLarge);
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
    auto gauss_seidel = solver<T>(settings);
    std::vector<Result> results(problem.worlds.size());
    gauss_seidel.enqueue(problem.problem(), problem.impulses, problem.velocities, results);
    device().synchronize();
    return results;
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
    const auto [bodies, contacts, rows] = worlds[bad];
    std::fill_n(expected.velocities.begin() + bodies.first, bodies.count, Twist<float>{});
    std::fill_n(expected.impulses.begin() + 3 * contacts.first, 3 * contacts.count, 0);
    std::fill_n(expected.impulses.end() - std::ssize(expected.rows) + rows.first, rows.count, 0);
  }
  EXPECT_EQ(results.back().status, Status::unchecked);
  EXPECT_EQ(problem.velocities, expected.velocities);
  EXPECT_EQ(problem.impulses, expected.impulses);
}

INSTANTIATE_TEST_SUITE_P(, BodyBatch, ::testing::Values(Variant::reference, Variant::full_kernel),
                         variant_label);

}  // namespace
}  // namespace stiction::testing
