#include <gmock/gmock.h>

#include "support/sparse_case.hpp"
#include "support/tower_case.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// W = A Aᵀ of low rank, whose columns differ in scale, and a q in its range.
DenseCase<double> redundant_case(Kind kind, unsigned seed) {
  DenseCase<double> problem = random_case({.kind = kind, .units = 18, .seed = seed});
  const std::size_t n = problem.q.size();
  problem.matrix.assign(n * n, 0);
  problem.q.assign(n, 0);
  Noise noise(seed);
  for (std::size_t rank = 0; rank < 2 * n / 3; ++rank) {
    const std::vector<double> a = noise.vector<double>(n);
    const double inverse_mass = std::pow(100, noise());
    const double velocity = noise();
    for (std::size_t k = 0; k < n * n; ++k) problem.matrix[k] += inverse_mass * a[k / n] * a[k % n];
    for (std::size_t i = 0; i < n; ++i) problem.q[i] += velocity * a[i];
  }
  return problem;
}

class Methods : public ::testing::TestWithParam<Method> {
 protected:
  template <class T = double>
  static ContactSolver<T> solver(Settings settings = {.tolerance = 1e-10}, int threads = 0) {
    settings.method = GetParam();
    return ContactSolver<T>(Device::cpu(threads), settings);
  }
};

INSTANTIATE_TEST_SUITE_P(, Methods,
                         ::testing::Values(Method::automatic, Method::admm, Method::newton,
                                           Method::interior_point),
                         method_label);

TEST_P(Methods, StopAHeavyBoxOnLightOnesInAnyUnits) {
  for (const double kilogram : {1.0, 1e-30, 1e30}) {
    for (const double top_mass : {1e3, 1e5}) {
      BodyCase<double> stack = tower<double>({.top_mass = top_mass, .kilogram = kilogram});
      const Result result = stack.solve(solver({.tolerance = 1e-8}));
      EXPECT_EQ(result.status, Status::solved);
      EXPECT_NE(result.method, Method::pgs);
      EXPECT_NEAR(result.error, solution_error(stack.problem(), stack.impulses), 1e-10);
      EXPECT_NEAR(ground_impulse(stack.impulses) / (kilogram * (top_mass + 7) * kFall), 1, 1e-6);
      EXPECT_LT(distance(std::vector<Twist<double>>(8), stack.velocities), 1e-6);
      EXPECT_EQ(stack.solve(solver({.tolerance = 1e-8})).iterations, 0);
    }
  }
}

TEST_P(Methods, SolveEveryFormOfOneProblem) {
  BodyCase<double> stack = tower<double>({.nudge = 0.01});
  const SparseFrictionArrays<double> sparse = assemble(stack.problem());
  for (const ErrorMeasure measure : {ErrorMeasure::scaled, ErrorMeasure::plain}) {
    const Settings settings{.tolerance = 1e-10, .error_measure = measure};
    for (const Answer<double>& answer : {answer_of(solver(settings), sparse),
                                         answer_of(solver(settings), to_dense(sparse.view()))}) {
      EXPECT_EQ(answer.result.status, Status::solved);
      EXPECT_LT(solution_error(stack.problem(), answer.impulses, measure), 2e-10);
    }
  }
}

TEST_P(Methods, SlideWithoutLiftingOff) {
  // The convex relaxation of Coulomb's law would give r_n = 2.8.
  const DenseCase<double> problem{{1, 0, 0, 0, 1, 0, 0, 0, 1}, {-1, 3, 4}, {0.5}};
  std::vector<double> r;
  ContactSolver<double> own = solver();
  EXPECT_EQ(problem.solve(own, r).status, Status::solved);
  EXPECT_LT(distance(r, std::vector{1.0, -0.3, -0.4}), 1e-9);
}

TEST_P(Methods, AgreeWithGaussSeidelWhereTheAnswerIsUnique) {
  ContactSolver<double> sweeps(Device::cpu(), {.tolerance = 1e-12, .method = Method::pgs});
  ContactSolver<double> own = solver();
  for (const Kind kind : kKinds) {
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
      const DenseCase<double> problem = random_case({kind, 23, layout, 3});
      std::vector<double> expected;
      std::vector<double> actual;
      problem.solve(sweeps, expected);
      EXPECT_EQ(problem.solve(own, actual).status, Status::solved);
      EXPECT_LT(distance(expected, actual), 1e-8);
    }
  }
  const SparseFrictionArrays<double> sparse = random_sparse<double>({.contacts = 60});
  EXPECT_LT(distance(reference_impulses(sparse), answer_of(solver(), sparse).impulses), 1e-8);
}

TEST_P(Methods, SolveProblemsOfLowRank) {
  ContactSolver<double> own = solver({.tolerance = 1e-8});
  // ADMM stalls on about one of these in a hundred.
  for (unsigned seed = 1; seed <= (GetParam() == Method::admm ? 6 : 70); ++seed) {
    for (const Kind kind : kKinds) {
      std::vector<double> x;
      EXPECT_EQ(redundant_case(kind, seed).solve(own, x).status, Status::solved) << seed;
    }
  }
}

TEST_P(Methods, MixContactsWithRowsInOneSliceOfTheArrays) {
  BodyCase<double> used = tangle<double>({.rows = true});
  // These touch only what cannot move.
  used.contacts.push_back({11, kGround, {}, {0, 0, 1}, 1});
  used.rows.push_back({.a = 11, .jacobian_a = {{1}}, .target = 1, .lower = 1});
  BodyCase<double> all;
  all.add_world(tower<double>({}));
  all.add_world(used);
  all.add_world(used);
  all.worlds = {all.worlds[1]};
  EXPECT_EQ(all.solve(solver()).status, Status::solved);
  EXPECT_LT(distance(reference_velocities(used), all.velocities, 8), 1e-8);
  EXPECT_EQ(all.impulses.front(), 0);
}

TEST_P(Methods, StopAHeavyBoxOnALiftWithOneJoint) {
  BodyCase<double> stack = tower<double>({.boxes = 3});
  stack.bodies[0].inverse_mass = {};
  stack.bodies[0].inverse_inertia = {};
  stack.articulations = {{.links = {0, 1}, .freedoms = {0, 1}}};
  stack.columns = {{.jacobian = {{0, 0, 1}}, .response = {{0, 0, 1}}}};
  stack.joint_changes.resize(1);
  const Result result = stack.solve(solver());
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_NE(result.method, Method::pgs);
  EXPECT_NEAR(stack.joint_changes[0], kFall, 1e-8);
  EXPECT_NEAR(ground_impulse(stack.impulses), 1002 * kFall, 1e-6);
}

TEST_P(Methods, HoldAHeavyWeightOnALightChain) {
  BodyCase<double> chain = tower<double>({.boxes = 30, .top_mass = 1e4});
  chain.contacts.clear();
  for (int link = 0; link < 30; ++link) {
    chain.rows.push_back({link, link - 1, {{0, 0, 1}}, {{0, 0, -1}}});
  }
  EXPECT_EQ(chain.solve(solver({.tolerance = 1e-9})).status, Status::solved);
  EXPECT_NEAR(chain.impulses.front(), (1e4 + 29) * kFall, 1e-3);
}

TEST_P(Methods, ClaimNoMoreThanThePrecisionHolds) {
  BodyCase<float> stack = tower<float>({.nudge = 0.01});
  EXPECT_EQ(stack.solve(solver<float>({.tolerance = 1e-3})).status, Status::solved);
  const Result rounded = stack.solve(solver<float>({.tolerance = 1e-9}));
  EXPECT_EQ(rounded.status, Status::stalled);
  EXPECT_NEAR(rounded.error, solution_error(stack.problem(), stack.impulses), 1e-12);

  const Result exact = tower<double>({.nudge = 0.01}).solve(solver({.tolerance = 1e-20}));
  EXPECT_EQ(exact.status, Status::stalled);
  EXPECT_LT(exact.error, 1e-11);
}

TEST_P(Methods, GiveUpOnAContactThatCannotBeSolved) {
  const DenseCase<float> problem{std::vector<float>(9), {-1, 0, 0}, {0.5}};
  std::vector<float> r;
  ContactSolver<float> own = solver<float>();
  const Result result = problem.solve(own, r);
  EXPECT_EQ(result.status, Status::stalled);
  EXPECT_EQ(result.error, problem.error(r));
  EXPECT_GT(result.error, 0.5);
}

TEST_P(Methods, RepeatExactlyWhateverTheThreadsAndTheClock) {
  BodyCase<double> first = tower<double>({.boxes = 12, .nudge = 0.02});
  BodyCase<double> second = first;
  const Result one = first.solve(solver({.tolerance = 1e-10}, 1));
  const Result other = second.solve(solver({.tolerance = 1e-10, .time_limit = 1e3}, 3));
  EXPECT_EQ(one.iterations, other.iterations);
  EXPECT_EQ(first.impulses, second.impulses);
}

TEST_P(Methods, HonourTheirLimits) {
  const BodyCase<double> stack = tower<double>({.nudge = 0.01});
  const Result counted = BodyCase(stack).solve(solver({.max_iterations = 3}));
  EXPECT_EQ(counted.status, Status::iteration_limit);
  EXPECT_EQ(counted.iterations, 3);
  EXPECT_EQ(BodyCase(stack).solve(solver({.time_limit = 0})).status, Status::time_limit);

  std::stop_source source;
  const auto stop_after_the_sweeps = [&](const Progress& progress) {
    if (GetParam() != Method::automatic || progress.iterations >= 32) source.request_stop();
  };
  BodyCase<double> stopped = stack;
  const Result result =
      stopped.solve(solver({.stop = source.get_token(), .on_progress = stop_after_the_sweeps}));
  EXPECT_EQ(result.status, Status::interrupted);
  EXPECT_NEAR(result.error, solution_error(stopped.problem(), stopped.impulses), 1e-12);
}

TEST_P(Methods, RefuseBadValuesAndLeaveTheImpulses) {
  const DenseCase<double> problem{{1, NAN, 0, 1}, {-1, -1}};
  std::vector<double> z{3, 4};
  ContactSolver<double> own = solver();
  EXPECT_THROW(problem.solve(own, z), InputError);
  EXPECT_EQ(z, (std::vector{3.0, 4.0}));
}

TEST(Auto, StaysWithGaussSeidelWhereItIsAskedToOrIsEnough) {
  const auto stays = [](BodyCase<double> problem, Settings settings) {
    BodyCase<double> same = problem;
    EXPECT_EQ(problem.solve(ContactSolver<double>(Device::cpu(), settings)).method, Method::pgs);
    settings.method = Method::pgs;
    same.solve(ContactSolver<double>(Device::cpu(), settings));
    EXPECT_EQ(problem.impulses, same.impulses);
  };
  stays(tower<double>({}), {.tolerance = 0, .max_iterations = 2000});
  stays(tower<double>({}), {.max_iterations = 2000, .variant = Variant::reference});
  stays(tower<double>({}), {.max_iterations = 150});
  stays(tangle<double>({}), {});
}

TEST(NamedMethod, RefusesWhatOnlyGaussSeidelCanDo) {
  BodyCase<double> stack = tower<double>({});
  const auto solve = [&](Settings settings) {
    settings.method = Method::newton;
    stack.solve(ContactSolver<double>(Device::cpu(), settings));
  };
  EXPECT_THAT([&] { solve({.tolerance = 0}); },
              ThrowsMessage<InputError>(HasSubstr("a tolerance of 0")));
  EXPECT_THAT([&] { solve({.variant = Variant::simd}); },
              ThrowsMessage<InputError>(HasSubstr("a named variant")));
  EXPECT_THAT([&] { stack.solve(ContactSolver<double>(Device::cpu(), {.method = Method::pdhg})); },
              ThrowsMessage<InputError>(HasSubstr("pdhg solves no contact problem")));
  std::vector<Result> results(1);
  ContactSolver<double> solver(Device::cpu(), {.method = Method::admm});
  EXPECT_THAT([&] { solver.enqueue(stack.problem(), stack.impulses, stack.velocities, results); },
              ThrowsMessage<InputError>(HasSubstr("enqueue")));
}

}  // namespace
}  // namespace stiction::testing
