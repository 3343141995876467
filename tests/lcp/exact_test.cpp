// Newton's method and the interior-point method, on problems that sweeps cannot finish.

#include <gmock/gmock.h>

#include <atomic>
#include <span>
#include <stop_token>

#include "kernels/backend_test.hpp"
#include "support/batch_case.hpp"
#include "support/hard_case.hpp"
#include "support/sparse_case.hpp"

namespace stiction::testing {
namespace {

double largest_of(const std::vector<double>& values) {
  return std::abs(std::ranges::max(values, {}, [](double value) { return std::abs(value); }));
}

class Exact : public ::testing::TestWithParam<Method> {
 protected:
  static ContactSolver<double> solver(Settings settings = {}, int threads = 1) {
    settings.method = GetParam();
    return ContactSolver<double>(Device::cpu(threads), settings);
  }
};

INSTANTIATE_TEST_SUITE_P(, Exact,
                         ::testing::Values(Method::automatic, Method::newton,
                                           Method::interior_point),
                         method_label);

TEST_P(Exact, PassTheCheckOnEveryFamilyAtAnyMassRatio) {
  ContactSolver<double> own = solver();
  for (const Family family : kFamilies) {
    for (const double load : {1.0, 1e2, 1e4, 1e6}) {
      for (unsigned seed = 1; seed <= 6; ++seed) {
        SCOPED_TRACE(::testing::Message() << family << ' ' << load << ' ' << seed);
        BodyCase<double> problem = hard_case(family, 1 + static_cast<int>(seed % 3), load, seed);
        EXPECT_EQ(problem.solve(own).status, Status::solved);
        EXPECT_LE(solution_error(problem.problem(), problem.impulses), 1e-6);
      }
    }
  }
}

TEST_P(Exact, PassTheCheckOnTallStacksUnderHeavyLoads) {
  ContactSolver<double> own = solver();
  for (const int boxes : {44, 62, 90}) {
    for (const double load : {1e4, 1e6}) {
      BodyCase<double> stack = askew_stack(boxes, load, boxes);
      EXPECT_EQ(stack.solve(own).status, Status::solved) << boxes << ' ' << load;
      EXPECT_LE(solution_error(stack.problem(), stack.impulses), 1e-6);
    }
  }
}

// Most of these give way under their load, and need several attempts. Which few Newton's method
// leaves unsolved depends on the machine's rounding.
TEST_P(Exact, PassTheCheckOnHeapsThatMove) {
  constexpr int kLayers = 5;
  ContactSolver<double> own = solver();
  int stalled = 0;
  unsigned seed = 0;
  for (const double mu : {0.2, 0.5, 1.0}) {
    for (const double load : {1.0, 1e2, 1e4, 1e6}) {
      for (const int fixed_balls : {0, 0, kLayers * kLayers, kLayers * kLayers}) {
        BodyCase<double> heap = ball_heap(kLayers, load, ++seed);
        for (Contact<double>& contact : heap.contacts) contact.mu = mu;
        for (RigidBody<double>& ball : std::span(heap.bodies).first(fixed_balls)) {
          ball = {.centre = ball.centre};
        }
        const bool solved = heap.solve(own).status == Status::solved;
        EXPECT_EQ(solved, solution_error(heap.problem(), heap.impulses) <= 1e-6) << seed;
        stalled += solved ? 0 : 1;
      }
    }
  }
  EXPECT_LE(stalled, GetParam() == Method::newton ? 3 : 0);
}

TEST(InteriorPoint, BearsAMillionTimesTheirMassOnBallsThatLieOnAFixedLayer) {
  ContactSolver<double> solver(Device::cpu(1), {.method = Method::interior_point});
  for (const int layers : {5, 6}) {
    for (unsigned seed = 1; seed <= 10; ++seed) {
      BodyCase<double> heap = ball_heap(layers, 1e6, seed);
      for (RigidBody<double>& ball : std::span(heap.bodies).first(layers * layers)) {
        ball = {.centre = ball.centre};
      }
      EXPECT_EQ(heap.solve(solver).status, Status::solved) << layers << ' ' << seed;
    }
  }
}

TEST_P(Exact, SolveAnAssembledMatrixAsItsBodies) {
  for (unsigned seed = 1; seed <= 4; ++seed) {
    const BodyCase<double> heap = ball_heap(4, 1e3, seed);
    const Answer<double> answer = answer_of(solver(), assemble(heap.problem()));
    EXPECT_EQ(answer.result.status, Status::solved);
    EXPECT_LE(solution_error(heap.problem(), answer.impulses), 1e-6);
  }
}

TEST_P(Exact, LeaveLockedAxesStill) {
  for (unsigned seed = 1; seed <= 4; ++seed) {
    BodyCase<double> stack = askew_stack(12, 1e4, seed);
    for (RigidBody<double>& body : stack.bodies) {
      // It moves in the plane y = 0, and turns only about an axis that is none of the world's.
      const double turn = body.inverse_inertia[0] / 2;
      body.inverse_mass[1] = body.velocity.linear[1] = 0;
      body.inverse_inertia = {0, turn, turn, 0, 0, turn};
    }
    ASSERT_EQ(stack.solve(solver()).status, Status::solved);
    for (const Twist<double>& velocity : stack.velocities) {
      EXPECT_EQ(velocity.linear[1], 0);
      EXPECT_NEAR(velocity.linear[2], 0, 1e-4);
    }
  }
}

TEST_P(Exact, TakeNoMoreForManyContactsOnOneBody) {
  // W would have 3.6 billion entries.
  BodyCase<double> hub = tower<double>({.boxes = 2});
  const Contact<double> corner = hub.contacts.front();
  hub.contacts.resize(20'000, corner);
  for (Contact<double>& contact : hub.contacts) {
    contact.compliance = contact.tangent_compliance = 1e-4;
  }
  EXPECT_EQ(hub.solve(solver({.tolerance = 1e-4})).status, Status::solved);
}

TEST_P(Exact, GiveTheSameBitsOnAnyThreadsAndAfterAnyProblem) {
  BodyCase<double> world = tangle<double>({.bodies = 150, .pairs = 400});
  world.add_beside(tower<double>({.boxes = 200}));
  world.contacts.push_back({0, 150, {}, {0, 0, 1}, 0, {-100, 0, 0}});
  for (unsigned seed = 1; seed <= 5; ++seed) world.add_beside(askew_stack(9, 1e3, seed));
  BodyCase<double> alone = world;
  const Result expected = alone.solve(solver({.tolerance = 1e-4}));
  ASSERT_EQ(expected.status, Status::solved);

  ContactSolver<double> shared = solver({.tolerance = 1e-4}, 3);
  BodyCase<double> before = world;
  before.contacts.push_back({3, 300, {}, {0, 0, 1}, 0.5, {-100, 0, 0}});
  before.solve(shared);
  EXPECT_EQ(world.solve(shared).iterations, expected.iterations);
  EXPECT_EQ(world.impulses, alone.impulses);
}

TEST_P(Exact, StopAtEveryLookAtTheClock) {
  const BodyCase<double> stack = tower<double>({.boxes = 40});
  for (int looks = 1;; looks += 1 + looks / 2) {
    std::stop_source source;
    std::atomic<int> left = looks;
    Settings settings{.stop = source.get_token()};
    settings.on_poll = [&] {
      if (--left == 0) source.request_stop();
    };
    BodyCase<double> stopped = stack;
    const Result result = stopped.solve(solver(settings));
    EXPECT_NEAR(result.error, solution_error(stack.problem(), stopped.impulses), 1e-12);
    if (result.status == Status::solved) break;
    ASSERT_EQ(result.status, Status::interrupted) << looks;
    EXPECT_GT(left, -20) << looks;
  }
}

TEST_P(Exact, ProveThatASqueezedBodyHasNoAnswer) {
  for (const int boxes : {1, 4, 30}) {
    for (const double speed : {1e-3, 0.1, 10.0}) {
      SCOPED_TRACE(::testing::Message() << boxes << ' ' << speed);
      BodyCase<double> stack = squeezed_tower(boxes, speed);
      const Result result = stack.solve(solver());
      EXPECT_EQ(result.status, Status::infeasible);
      EXPECT_LT(result.iterations, 200);
      EXPECT_LT(largest_of(stack.impulses), 20 * (speed + boxes * kFall));
      EXPECT_NEAR(result.error, solution_error(stack.problem(), stack.impulses), 1e-12);
    }
  }
}

TEST_P(Exact, SayThatTheImpulsesOfAWedgeDiverge) {
  for (const double tilt : {1e-7, 1e-3, 0.2}) {
    BodyCase<double> stack = squeezed_tower(3, 0.1, tilt);
    const Result result = stack.solve(solver());
    EXPECT_THAT(result.status, ::testing::AnyOf(Status::diverged, Status::infeasible)) << tilt;
    EXPECT_LT(result.iterations, 5000);
    EXPECT_LT(largest_of(stack.impulses), 10);
  }
}

TEST_P(Exact, SolveTheIslandsBesideASqueezedOne) {
  BodyCase<double> large = tangle<double>({.bodies = 400, .pairs = 1400});
  for (Contact<double>& contact : large.contacts) {
    contact.compliance = contact.tangent_compliance = 0.2;
    contact.mu = 0;
  }
  BodyCase<double> both = large;
  both.add_beside(squeezed_tower(1, 0.1));
  EXPECT_EQ(both.solve(solver()).status, Status::infeasible);
  const auto squeezed = both.impulses.begin() + 3 * std::ssize(large.contacts);
  EXPECT_LE(solution_error(large.problem(), std::vector(both.impulses.begin(), squeezed)), 1e-6);
  EXPECT_LT(largest_of({squeezed, both.impulses.end()}), 5);
}

TEST_P(Exact, ProveThatTwoJointsDisagree) {
  BodyCase<double> chain = zigzag_chain(5, 100, 1);
  chain.rows.push_back(chain.rows[2]);
  chain.rows.back().target = 0.01;
  EXPECT_EQ(chain.solve(solver()).status, Status::infeasible);
  EXPECT_LT(largest_of(chain.impulses), 100);
}

TEST_P(Exact, DoNotTakeAHeavyLoadForASqueeze) {
  for (const double load : {1e7, 1e8, 1e9}) {
    EXPECT_EQ(
        tower<double>({.boxes = 4, .top_mass = load}).solve(solver({.tolerance = 1e-4})).status,
        Status::solved)
        << load;
  }
}

TEST(InteriorPoint, NeedsAsManyStepsAtAnyHeightAndLoad) {
  for (const int boxes : {10, 100, 1000}) {
    for (const double load : {1.0, 1e4}) {
      BodyCase<double> stack = tower<double>({.boxes = boxes, .top_mass = load});
      const Result result =
          stack.solve(ContactSolver<double>(Device::cpu(1), {.method = Method::interior_point}));
      EXPECT_EQ(result.status, Status::solved);
      EXPECT_LE(result.iterations, 25) << boxes << ' ' << load;
    }
  }
}

TEST(Newton, NeedsAStepOrTwoFromAWarmStart) {
  for (const Family family : kFamilies) {
    BodyCase<double> problem = hard_case(family, 3, 100, 1);
    for (Contact<double>& contact : problem.contacts) {
      contact.compliance = contact.tangent_compliance = 1e-3;
    }
    ASSERT_EQ(problem.solve(ContactSolver<double>(Device::cpu(1), {.tolerance = 1e-10})).status,
              Status::solved);
    for (RigidBody<double>& body : problem.bodies) body.velocity.linear[2] *= 1.0001;
    const Result result =
        problem.solve(ContactSolver<double>(Device::cpu(1), {.method = Method::newton}));
    EXPECT_EQ(result.status, Status::solved);
    EXPECT_THAT(result.iterations, ::testing::AnyOf(1, 2)) << family;
  }
}

class QueuedExact : public BackendTest {
 protected:
  static constexpr std::array kMethods{Method::automatic, Method::newton, Method::interior_point};

  static std::vector<Result> enqueue(BodyCase<double>& batch, const Settings& settings) {
    return batch.enqueue(ContactSolver<double>(device(), settings), device());
  }
};

INSTANTIATE_TEST_SUITE_P(On, QueuedExact, every_backend(), backend_label);

/// The error of one world of a batch.
double error_of(const BodyCase<double>& batch, int world) {
  BodyProblem<double> problem = batch.problem();
  problem.worlds = {&batch.worlds[world], 1};
  return solution_error(problem, batch.impulses);
}

TEST_P(QueuedExact, EveryHardWorldOfABatchIsSolved) {
  BodyCase<double> all;
  for (unsigned seed = 1; seed <= 24; ++seed) {
    all.add_world(hard_case(kFamilies.at(seed % 4), 1 + static_cast<int>(seed % 3),
                            seed % 5 == 0 ? 1e6 : 1e3, seed));
  }
  for (const Method method : kMethods) {
    BodyCase<double> batch = all;
    const std::vector<Result> results = enqueue(batch, {.method = method});
    for (int world = 0; world < std::ssize(results); ++world) {
      SCOPED_TRACE(::testing::Message() << to_string(method) << ' ' << world);
      EXPECT_EQ(results[world].status, Status::solved);
      EXPECT_NEAR(results[world].error, error_of(batch, world), 1e-8);
      EXPECT_TRUE(method == Method::automatic || results[world].method == method);
      EXPECT_EQ(results[world].backend, GetParam());
    }
  }
}

TEST_P(QueuedExact, SmallWorldsEachKeepTheirOwnStatus) {
  BodyCase<double> all;
  all.add_world(askew_stack(3, 1e3, 1));
  all.add_world(squeezed_tower(1, 0.1));
  all.add_world(askew_stack(2, 1e3, 2));
  all.contacts.back().mu = -1;
  all.add_world({});
  all.add_world(hard_case(Family::articulation, 1, 1e3, 1));
  all.add_world(zigzag_chain(18, 1e3, 1));
  for (const Method method : {Method::newton, Method::interior_point}) {
    BodyCase<double> batch = all;
    std::vector<Status> found;
    for (const Result& result : enqueue(batch, {.method = method})) found.push_back(result.status);
    using enum Status;
    EXPECT_THAT(found,
                ::testing::ElementsAre(solved, infeasible, invalid_input, solved, solved, solved));
    EXPECT_EQ(batch.impulses[std::size_t{3} * batch.worlds[2].contacts.first], 0);
  }
}

TEST_P(QueuedExact, TheLimitCountsEveryStage) {
  for (const int most : {0, 1, 3}) {
    BodyCase<double> batch;
    for (unsigned seed = 1; seed <= 2; ++seed) batch.add_world(askew_stack(5, 1e4, seed));
    for (const Result& result :
         enqueue(batch, {.max_iterations = most, .method = Method::interior_point})) {
      EXPECT_EQ(result.status, Status::iteration_limit);
      EXPECT_EQ(result.iterations, most);
    }
  }
}

TEST_P(QueuedExact, AnIslandTooLargeForABlockIsSolvedBesideSmallOnes) {
  BodyCase<double> world = tangle<double>({.bodies = 300, .pairs = 600});
  for (unsigned seed = 1; seed <= 40; ++seed) world.add_beside(askew_stack(4, 1e5, seed));
  BodyCase<double> one;
  one.add_world(world);
  EXPECT_EQ(enqueue(one, {.method = Method::interior_point})[0].status, Status::solved);
  EXPECT_LE(error_of(one, 0), 1e-6);
}

TEST_P(QueuedExact, SmallMatricesAreSolved) {
  for (const Kind kind : kKinds) {
    for (const Method method : {Method::newton, Method::interior_point}) {
      const Layout layout = method == Method::newton ? Layout::row_major : Layout::column_major;
      BatchCase<double> batch =
          random_batch<double>({.kind = kind, .layout = layout}, {1, 7, 0, 12});
      ContactSolver<double> solver(device(), {.tolerance = 1e-9, .method = method});
      const std::vector<Result> results = batch.enqueue(solver, device());
      for (std::size_t world = 0; world < results.size(); ++world) {
        EXPECT_EQ(results[world].status, Status::solved);
        EXPECT_EQ(results[world].method,
                  results[world].iterations > 0 ? method : results[world].method);
        EXPECT_LE(batch.sources[world].error(batch.impulses_of(world)), 1e-9);
      }
    }
  }
  const BodyCase<float> stack = tower<float>({.boxes = 3, .top_mass = 100});
  const SparseFrictionArrays<float> sparse = assemble(stack.problem());
  std::vector<float> x(sparse.q.size());
  Result result;
  ContactSolver<float> solver(device(), {.tolerance = 1e-4, .method = Method::interior_point});
  solver.enqueue(sparse.view(), x, {&result, 1});
  device().synchronize();
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_LE(solution_error(sparse.view(), x), 1e-4);
}

}  // namespace
}  // namespace stiction::testing
