#include "kernels/backend_test.hpp"
#include "support/sparse_case.hpp"
#include "support/tower_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

class GradientSteps : public BackendTest {
 protected:
  template <class T = double>
  static ContactSolver<T> solver(Settings settings = {.tolerance = 1e-10}, int threads = 0) {
    settings.method = Method::gradient;
    return ContactSolver<T>(on_gpu() ? device() : Device::cpu(threads), settings);
  }

  static void expect_solved(const Result& result) {
    EXPECT_EQ(result.status, Status::solved);
    EXPECT_EQ(result.method, Method::gradient);
    EXPECT_EQ(result.backend, GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(On, GradientSteps, every_backend(), backend_label);

TEST_P(GradientSteps, SmallProblemsOfEveryLawAgreeWithGaussSeidel) {
  ContactSolver<double> sweeps(Device::cpu(), {.tolerance = 1e-12, .method = Method::pgs});
  ContactSolver<double> own = solver();
  for (const Kind kind : kKinds) {
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
      const DenseCase<double> problem = random_case({kind, 23, layout, 3, /*symmetric=*/true});
      std::vector<double> expected;
      std::vector<double> actual;
      problem.solve(sweeps, expected);
      expect_solved(problem.solve(own, actual));
      EXPECT_LT(distance(expected, actual), 1e-8);
    }
  }
}

TEST_P(GradientSteps, SmallSparseProblemWithALongRow) {
  const auto sparse = random_sparse<double>({.contacts = 800, .scattered = 1, .long_row = true});
  const Answer<double> answer = answer_of(solver({.tolerance = 1e-7}), sparse);
  expect_solved(answer.result);
  EXPECT_LT(distance(reference_impulses(sparse), answer.impulses), 1e-5);
}

TEST_P(GradientSteps, SmallWorldOfContactsAndRowsInOneSliceOfTheArrays) {
  BodyCase<double> used = tangle<double>({.rows = true});
  used.rows.push_back({.a = 11, .jacobian_a = {{1}}, .target = 1, .lower = 1});
  BodyCase<double> all;
  all.add_world(tower<double>({}));
  all.add_world(used);
  all.worlds = {all.worlds[1]};
  expect_solved(all.solve(solver()));
  EXPECT_LT(distance(reference_velocities(used), all.velocities, 8), 1e-8);
}

TEST_P(GradientSteps, SlideWithoutLiftingOff) {
  const DenseCase<double> problem{{1, 0, 0, 0, 1, 0, 0, 0, 1}, {-1, 3, 4}, {0.5}};
  ContactSolver<double> own = solver();
  std::vector<double> r;
  expect_solved(problem.solve(own, r));
  EXPECT_LT(distance(std::vector{1.0, -0.3, -0.4}, r), 1e-9);
}

// From far away, a correction that is still too large can hold the contact open for a while.
TEST_P(GradientSteps, ReachOneContactsAnswerFromAnyStart) {
  Noise noise(5);
  ContactSolver<double> own = solver({.tolerance = 1e-8});
  for (int trial = 0; trial < 60; ++trial) {
    const double tilt = noise() / 2;
    const std::vector w{1.0, tilt, 0.0, tilt, 1.0, 0.0, 0.0, 0.0, 1.0};
    const std::vector q{-0.2, 2 * noise(), noise()};
    const std::vector mu{1.0};
    std::vector r{std::pow(30, 1 + noise()), 0.0, 0.0};
    expect_solved(
        own.solve(FrictionProblem<double>{{w.data(), 3, 3, Layout::row_major}, q, mu}, r));
  }
}

TEST_P(GradientSteps, StopAHeavyBoxOnALiftInAnyUnits) {
  for (const double kilogram : {1.0, 1e-30, 1e30}) {
    BodyCase<double> stack = tower<double>({.boxes = 3, .kilogram = kilogram});
    stack.bodies[0].inverse_mass = {};
    stack.bodies[0].inverse_inertia = {};
    stack.articulations = {{.links = {0, 1}, .freedoms = {0, 1}}};
    stack.columns = {{.jacobian = {{0, 0, 1}}, .response = {{0, 0, 1 / kilogram}}}};
    stack.joint_changes.resize(1);
    expect_solved(stack.solve(solver()));
    EXPECT_NEAR(stack.joint_changes[0], kFall, 1e-8);
    EXPECT_NEAR(ground_impulse(stack.impulses) / kilogram, 1002 * kFall, 1e-5);
  }
}

TEST_P(GradientSteps, StopThousandsOfGrainsOnOneTray) {
  BodyCase<double> grains = tray<double>(2500, 100, /*stands=*/true);
  expect_solved(grains.solve(solver({.tolerance = 1e-6})));
  EXPECT_NEAR(grains.impulses.front(), 2500, 1);
}

// Few enough steps for racecheck.
TEST_P(GradientSteps, GainInAFewStepsOnALongRowAndOnATray) {
  const auto sparse = random_sparse<double>({.contacts = 800, .scattered = 1, .long_row = true});
  const auto [result, impulses] = answer_of(solver({.max_iterations = 6}), sparse);
  EXPECT_EQ(result.backend, GetParam());
  EXPECT_NEAR(result.error, solution_error(sparse.view(), impulses), 1e-12);
  EXPECT_LT(result.error, solution_error(sparse.view(), std::vector<double>(impulses.size())));

  BodyCase<double> grains = tray<double>(2500, 100, /*stands=*/true);
  const double at_start =
      solution_error(grains.problem(), std::vector<double>(3 * grains.contacts.size()));
  const Result stepped = grains.solve(solver({.max_iterations = 6}));
  EXPECT_EQ(stepped.iterations, 6);
  EXPECT_NEAR(stepped.error, solution_error(grains.problem(), grains.impulses), 1e-12);
  EXPECT_LT(stepped.error, at_start);
}

TEST_P(GradientSteps, RepeatExactlyWhateverTheThreadsAndTheClock) {
  BodyCase<double> first = tangle<double>({.bodies = 500, .pairs = 900, .rows = true});
  BodyCase<double> second = first;
  const Result one = first.solve(solver({.tolerance = 1e-3}, 1));
  const Result other = second.solve(solver({.tolerance = 1e-3, .time_limit = 1e3}, 3));
  expect_solved(one);
  EXPECT_EQ(one.iterations, other.iterations);
  EXPECT_EQ(first.impulses, second.impulses);
}

TEST_P(GradientSteps, HonourTheirLimitsAndClaimNoMoreThanThePrecisionHolds) {
  const BodyCase<float> stack = tower<float>({.boxes = 2, .top_mass = 30, .nudge = 0.01});
  const Result counted = BodyCase(stack).solve(solver<float>({.max_iterations = 13}));
  EXPECT_EQ(counted.status, Status::iteration_limit);
  EXPECT_EQ(counted.iterations, 13);
  EXPECT_EQ(BodyCase(stack).solve(solver<float>({.time_limit = 0})).status, Status::time_limit);

  BodyCase<float> rounded = stack;
  const Result result = rounded.solve(solver<float>({.tolerance = 1e-10}));
  EXPECT_EQ(result.status, Status::stalled);
  EXPECT_NEAR(result.error, solution_error(rounded.problem(), rounded.impulses), 1e-12);
}

TEST_P(GradientSteps, GiveUpOnAMatrixThatIsNotSemidefinite) {
  const DenseCase<double> problem{{1, -3, -3, 1}, {-1, -1}};
  ContactSolver<double> own = solver();
  std::vector<double> z;
  const Result result = problem.solve(own, z);
  EXPECT_EQ(result.status, Status::diverged);
  EXPECT_EQ(result.error, problem.error(z));
}

TEST_P(GradientSteps, SmallBatchOfBodiesGivesEachWorldItsOwnStatus) {
  std::vector<BodyCase<double>> worlds;
  BodyCase<double> batch;
  for (unsigned seed = 1; seed <= 5; ++seed) {
    worlds.push_back(
        tangle<double>({.pairs = 7 * static_cast<int>(seed), .rows = seed % 2 == 0, .seed = seed}));
    if (seed == 3) worlds.back().contacts[1].mu = -1;
    batch.add_world(worlds.back());
  }
  const std::vector<Result> results = batch.enqueue(solver(), device());
  for (std::size_t world = 0; world < worlds.size(); ++world) {
    SCOPED_TRACE(world);
    if (world == 2) {
      EXPECT_EQ(results[world].status, Status::invalid_input);
      continue;
    }
    expect_solved(results[world]);
    const int first = batch.worlds[world].bodies.first;
    EXPECT_LT(distance(reference_velocities(worlds[world]), batch.velocities, first), 1e-8);
  }
}

TEST_P(GradientSteps, TakeAFixedNumberWithAToleranceOfZero) {
  BodyCase<double> world = tangle<double>({});
  const Result result = world.solve(solver({.tolerance = 0, .max_iterations = 400}));
  EXPECT_EQ(result.status, Status::unchecked);
  EXPECT_EQ(result.iterations, 400);
  EXPECT_LT(distance(reference_velocities(tangle<double>({})), world.velocities), 1e-6);
}

TEST_P(GradientSteps, TakeOverFromSlowSweepsWhereTheFactorsWouldBeTooDear) {
  // A random graph has all but full factors. An open contact makes it one island with the stack.
  BodyCase<double> load = tower<double>({.boxes = 2, .top_mass = 100});
  load.add_beside(tangle<double>({.bodies = 1500, .pairs = 3000}));
  load.contacts.push_back({0, 2, {}, {0, 0, 1}, 0, {-100, 0, 0}});
  BodyCase<double> swept = load;
  // Over-relaxed sweeps get no momentum, which on a GPU would go before gradient steps.
  const Result result =
      load.solve(ContactSolver<double>(device(), {.max_iterations = 5000, .relaxation = 1.001}));
  expect_solved(result);
  EXPECT_NEAR(result.error, solution_error(load.problem(), load.impulses), 1e-12);
  const Settings sweeps{.max_iterations = result.iterations, .method = Method::pgs};
  EXPECT_GT(swept.solve(ContactSolver<double>(device(), sweeps)).error, 100 * result.error);
}

}  // namespace
}  // namespace stiction::testing
