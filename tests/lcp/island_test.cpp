// Each island meets the tolerance by itself, stops by itself, and goes on to a stronger method by
// itself.

#include "kernels/backend_test.hpp"
#include "support/batch_case.hpp"
#include "support/island_case.hpp"
#include "support/tower_case.hpp"

namespace stiction::testing {
namespace {

constexpr double kIslandTolerance = 1e-4;

DenseCase<double> at_speed(DenseCase<double> problem, double speed) {
  for (std::vector<double>* values : {&problem.q, &problem.lower, &problem.upper}) {
    for (std::size_t row = 0; row < values->size(); ++row) {
      if (values == &problem.q || problem.scaled_by[row] < 0) (*values)[row] *= speed;
    }
  }
  return problem;
}

/// The loud one is a single constraint, which one sweep solves.
Islands loud_and_quiet(Kind kind, Layout layout, int units) {
  const auto part = [&](int size, unsigned seed, double speed) {
    DenseCase<double> made = random_case({kind, size, layout, 0, /*symmetric=*/true, seed});
    made.q[0] = -1;
    return at_speed(made, speed);
  };
  return Islands({part(1, 1, 0x1p30), part(units, 2, 1), part(units / 2, 3, 0x1p-30)},
                 static_cast<unsigned>(units));
}

template <class T>
void expect_each_solved(const Islands& islands, const std::vector<T>& x) {
  for (std::size_t part = 0; part < islands.parts.size(); ++part) {
    EXPECT_LE(islands.error_of(part, x), kIslandTolerance) << "part " << part;
  }
}

template <class T>
void expect_dense_islands_solved(ContactSolver<T> solver, int units) {
  for (const Kind kind : kKinds) {
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
      SCOPED_TRACE(::testing::Message() << "kind " << static_cast<int>(kind) << ", " << units);
      const Islands islands = loud_and_quiet(kind, layout, units);
      std::vector<T> x;
      EXPECT_EQ(islands.whole.as<T>().solve(solver, x).status, Status::solved);
      expect_each_solved(islands, x);
    }
  }
}

void expect_sparse_islands_solved(ContactSolver<double> solver) {
  const Islands islands = loud_and_quiet(Kind::friction, Layout::row_major, 30);
  const auto [result, x] = answer_of(std::move(solver), islands.as_sparse());
  EXPECT_EQ(result.status, Status::solved);
  expect_each_solved(islands, x);
}

/// A tower at rest and, on the same ground, a ball that lands at a huge speed.
template <class T>
BodyCase<T> tower_beside_an_impact(int towers) {
  BodyCase<T> world;
  for (int k = 0; k < towers; ++k) world.add_beside(tower<T>({.boxes = 3, .top_mass = 1}));
  world.add_beside({.bodies = {ball<T>({9, 0, 1}, {0, 0, T(-1e7)})},
                    .contacts = {{0, kGround, {9, 0, 0}, {0, 0, 1}, T(0.5)}}});
  return world;
}

template <class T>
void expect_towers_to_stand(ContactSolver<T> solver) {
  for (const int towers : {1, 7}) {
    BodyCase<T> world = tower_beside_an_impact<T>(towers);
    EXPECT_EQ(world.solve(solver).status, Status::solved);
    EXPECT_LT(distance(std::vector<Twist<T>>(3 * towers), world.velocities), 1e-3 * kFall);
  }
}

class DenseIslands : public VariantTest {};
INSTANTIATE_TEST_SUITE_P(, DenseIslands, every_variant(), variant_label);

TEST_P(DenseIslands, SmallOnesEachMeetTheTolerance) {
  in_both_precisions([]<class T>(T) {
    expect_dense_islands_solved(solver<T>({.tolerance = kIslandTolerance}), 6);
  });
}

TEST_P(DenseIslands, LargeOnesEachMeetTheTolerance) {
  expect_dense_islands_solved(solver<float>({.tolerance = kIslandTolerance}),
                              GetParam() == Variant::per_row ? 40 : 260);
}

// A sweep would move the first row, whose error is within the tolerance but not zero.
TEST_P(DenseIslands, OneThatPassesIsLeftAlone) {
  const DenseCase<double> problem{{1, 0, 0, 0, 2, 1, 0, 1, 2}, {-1, -3, -3}};
  ContactSolver<double> own = solver<double>({.tolerance = 1e-6});
  std::vector x{1 + 1e-7, 0.0, 0.0};
  const Result result = problem.solve(own, x);
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_GT(result.iterations, 5);
  EXPECT_EQ(x[0], 1 + 1e-7);
}

TEST_P(DenseIslands, OneThatDivergesSpoilsNoOther) {
  const DenseCase<double> wild{{1, -30, -30, 1}, {-1, -1}};
  const DenseCase<double> slow{{1, 0.99, 0.99, 1}, {-1, -1.001}};
  const Islands islands({wild, slow});
  ContactSolver<double> own = solver<double>({.tolerance = 1e-8});
  std::vector<double> x;
  const Result result = islands.whole.solve(own, x);
  EXPECT_EQ(result.status, Status::diverged);
  EXPECT_LE(islands.error_of(0, x), 1);
  EXPECT_LE(islands.error_of(1, x), 1e-8);
}

TEST_P(DenseIslands, OneThatStallsCutsNoOtherShort) {
  if (GetParam() == Variant::per_row) GTEST_SKIP() << "too many launches";
  const DenseCase<double> impossible{{1, -1, -1, 1}, {-1, -1}};
  const DenseCase<double> slow{{1, -0.9997, -0.9997, 1}, {-1, -1}};
  const Islands islands({impossible, slow});
  ContactSolver<double> own = solver<double>({.tolerance = 1e-3, .max_iterations = 20'000});
  std::vector<double> x;
  EXPECT_NE(islands.whole.solve(own, x).status, Status::solved);
  EXPECT_LE(islands.error_of(1, x), 1e-3);
}

TEST_P(DenseIslands, AQueuedSolveEndsEvenIfOneDiverges) {
  const Islands islands({{{2, -1, -1, 2}, {-1, -1}}, {{1, -3, -3, 1}, {-1, -1}}});
  ContactSolver<double> own = solver<double>({.tolerance = 0, .max_iterations = 1000});
  std::vector<double> x(4);
  Result result;
  islands.whole.visit([&](const auto& view) { own.enqueue(view, x, {&result, 1}); });
  device().synchronize();
  EXPECT_EQ(result.status, Status::diverged);
  EXPECT_LE(islands.error_of(0, x), 1e-12);
}

TEST_P(DenseIslands, ALoudOneExcusesNoZeroRow) {
  in_both_precisions([]<class T>(T) {
    for (const T speed : {T(1), T(1e4), T(1e12)}) {
      ContactSolver<T> own = solver<T>({.max_iterations = 50});
      std::vector<T> x;
      EXPECT_NE((DenseCase<T>{{1, 0, 0, 0}, {-speed, T(-1e-3)}}.solve(own, x).status),
                Status::solved);
    }
  });
}

class ColouredIslands : public VariantTest {};
INSTANTIATE_TEST_SUITE_P(, ColouredIslands, every_body_variant(), variant_label);

TEST_P(ColouredIslands, OfASparseMatrixEachMeetTheTolerance) {
  expect_sparse_islands_solved(solver<double>({.tolerance = kIslandTolerance}));
}

TEST_P(ColouredIslands, OfBodiesEachMeetTheTolerance) {
  in_both_precisions([]<class T>(T) { expect_towers_to_stand(solver<T>({.tolerance = 1e-5})); });
}

TEST_P(ColouredIslands, AKinematicBodyJoinsNothing) {
  BodyCase<double> world = tower_beside_an_impact<double>(2);
  for (Contact<double>& contact : world.contacts) {
    if (contact.b == kGround) contact.b = static_cast<int>(world.bodies.size());
  }
  world.bodies.emplace_back();
  EXPECT_EQ(world.solve(solver<double>({.tolerance = 1e-5})).status, Status::solved);
  EXPECT_LT(distance(std::vector<Twist<double>>(6), world.velocities), 1e-3 * kFall);
}

TEST_P(ColouredIslands, OneThatPassesKeepsItsImpulsesAndGetsItsVelocities) {
  BodyCase<double> done = tangle<double>({});
  done.solve(solver<double>({.tolerance = 1e-7}));
  BodyCase<double> world = tangle<double>({});
  world.add_beside(tangle<double>({.seed = 2}));
  world.impulses = done.impulses;
  const Result result = world.solve(solver<double>({.tolerance = 1e-6}));
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_GT(result.iterations, 0);
  EXPECT_EQ(distance(done.impulses, world.impulses), 0);
  EXPECT_LT(distance(done.velocities, world.velocities), 1e-12);
}

// A heavy hub takes whole steps, which would overshoot on a light one.
TEST_P(ColouredIslands, SmallHubsStepAsIfEachWereAlone) {
  const Settings few{.tolerance = 0, .max_iterations = 4};
  for (const double speed : {1.0, 1e-2, 1e-6}) {
    BodyCase<double> light = tray<double>(70, 0.5, /*stands=*/false);
    for (RigidBody<double>& body : light.bodies) body.velocity.linear[2] *= speed;
    BodyCase<double> both = tray<double>(50, 1e4, /*stands=*/false);
    both.add_beside(light);
    both.solve(solver<double>(few));
    light.solve(solver<double>(few));
    EXPECT_LT(distance(light.velocities, both.velocities, 51), 1e-9 * speed) << speed;
  }
}

class MethodIslands : public BackendTest {};
INSTANTIATE_TEST_SUITE_P(On, MethodIslands, every_backend(), backend_label);

TEST_P(MethodIslands, SmallOnesEachMeetTheToleranceInEveryForm) {
  for (const Method method : {Method::automatic, Method::gradient, Method::admm, Method::newton}) {
    SCOPED_TRACE(to_string(method));
    const Settings settings{.tolerance = kIslandTolerance, .method = method};
    expect_dense_islands_solved(ContactSolver<double>(device(), settings), 6);
    expect_sparse_islands_solved(ContactSolver<double>(device(), settings));
    expect_towers_to_stand(ContactSolver<double>(device(), {.tolerance = 1e-5, .method = method}));
  }
}

// The tray's W is full, so it must never be formed. The tower needs a factorisation.
TEST_P(MethodIslands, AHardOneIsFactorisedBesideALargeHub) {
  BodyCase<double> world = tower<double>({.boxes = 6, .top_mass = 1e5});
  world.add_beside(tray<double>(2500, 100, /*stands=*/true));
  const Result result = world.solve(ContactSolver<double>(device(), {.tolerance = 1e-6}));
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_NEAR(ground_impulse(world.impulses) / kFall, 1e5 + 5, 1);
}

// The callback stands in for a user who stops the solve just as its sweeps give up.
TEST_P(MethodIslands, ASolveThatIsStoppedBeforeItFactorisesSaysSo) {
  const DenseCase<double> wild{{1, -30, -30, 1}, {-1, -1}};
  const Islands islands({wild, wild, {{1, 0.9, 0.9, 1}, {-1, -1}}});
  for (int calls = 1;; ++calls) {
    std::stop_source source;
    const auto stop = [&source, left = calls](const Progress& /*now*/) mutable {
      if (--left == 0) source.request_stop();
    };
    ContactSolver<double> own(device(), {.stop = source.get_token(), .on_progress = stop});
    std::vector<double> x;
    const Status status = islands.whole.solve(own, x).status;
    ASSERT_EQ(status, source.stop_requested() ? Status::interrupted : Status::infeasible) << calls;
    if (!source.stop_requested()) break;
  }
}

TEST_P(MethodIslands, OneWithNoAnswerLeavesTheOthersSolved) {
  const DenseCase<double> impossible{{1, -1, -1, 1}, {-1, -1}};
  const DenseCase<double> hard{{1, 0.999999, 0.999999, 1}, {-1, -1.0000001}};
  const Islands islands({impossible, hard, hard});
  ContactSolver<double> own(device(), {.tolerance = 1e-10});
  std::vector<double> x;
  EXPECT_EQ(islands.whole.solve(own, x).status, Status::infeasible);
  EXPECT_LE(std::max(islands.error_of(1, x), islands.error_of(2, x)), 1e-10);
}

TEST_P(MethodIslands, SmallWorldsOfABatchHaveTheirOwn) {
  for (const Method method : {Method::pgs, Method::gradient}) {
    SCOPED_TRACE(to_string(method));
    ContactSolver<double> own(device(), {.tolerance = kIslandTolerance, .method = method});
    for (const Kind kind : kKinds) {
      BatchCase<double> batch;
      std::vector<Islands> worlds;
      for (const int units : {2, 9, 30}) {
        batch.add(worlds.emplace_back(loud_and_quiet(kind, Layout::column_major, units)).whole);
      }
      const std::vector<Result> results = batch.enqueue(own, device());
      for (std::size_t world = 0; world < worlds.size(); ++world) {
        EXPECT_EQ(results[world].status, Status::solved);
        EXPECT_EQ(results[world].method, method);
        expect_each_solved(worlds[world], batch.impulses_of(world));
      }
    }

    BodyCase<double> bodies;
    for (const int towers : {2, 0, 1}) bodies.add_world(tower_beside_an_impact<double>(towers));
    own.settings().tolerance = 1e-5;
    for (const Result& result : bodies.enqueue(std::move(own), device())) {
      EXPECT_EQ(result.status, Status::solved);
    }
    EXPECT_LT(distance(std::vector<Twist<double>>(3), bodies.velocities, 8), 1e-3 * kFall);
  }
}

}  // namespace
}  // namespace stiction::testing
