// No part of a problem may loosen the test of another, and right answers must still pass.

#include "kernels/backend_test.hpp"
#include "support/batch_case.hpp"
#include "support/sparse_case.hpp"
#include "support/tower_case.hpp"

namespace stiction::testing {
namespace {

constexpr std::array kSpeeds{1e3, 1e7, 1e12};

/// Appends a constraint that has a huge q and needs next to nothing: an open contact, a saturated
/// motor, or a fast slide under a light load.
DenseCase<double> with_distraction(const DenseCase<double>& given, Kind kind, double speed) {
  DenseCase<double> made = given;
  if (kind == Kind::friction) {
    made.q.insert(made.q.end(), {-0.01, speed, 0});
    made.mu.push_back(0.5);
  } else {
    made.q.push_back(speed);
  }
  if (kind == Kind::boxed) {
    made.lower.push_back(-0.01);
    made.upper.push_back(0.01);
    made.scaled_by.push_back(-1);
  }
  const std::size_t n = made.stride = made.q.size();
  made.matrix.assign(n * n, 0);
  for (std::size_t line = 0; line < n; ++line) made.matrix[line * n + line] = 1;
  for (std::size_t line = 0; line < given.q.size(); ++line) {
    std::copy_n(&given.matrix[line * given.stride], given.q.size(), &made.matrix[line * n]);
  }
  return made;
}

/// The error that the leading impulses have in `alone`.
template <class T>
double error_in(const DenseCase<double>& alone, const std::vector<T>& x) {
  return alone.error({x.begin(), x.begin() + std::ssize(alone.q)});
}

template <class T>
void expect_undistracted(ContactSolver<T> solver, Kind kind) {
  const DenseCase<double> alone = random_case({.kind = kind, .units = 21, .symmetric = true});
  for (const double speed : kSpeeds) {
    SCOPED_TRACE(::testing::Message() << "kind " << static_cast<int>(kind) << " at " << speed);
    std::vector<T> x;
    const Result result = with_distraction(alone, kind, speed).template as<T>().solve(solver, x);
    EXPECT_EQ(result.status, Status::solved);
    EXPECT_LT(error_in(alone, x), 1.5 * solver.settings().tolerance);
  }
}

TEST(Measure, IsTheWorstResidualOverTheLargestNeedOfItsIsland) {
  const DenseCase<double> problem{.matrix = {2, 1e-30, 0, 0, 1, 0, 0, 0, 1}, .q = {-4, -1, 1e7}};
  EXPECT_NEAR(problem.error({0, 0, 0}), 1, 1e-13);
  EXPECT_NEAR(problem.error({1.5, 0.5, 0}), 0.25, 1e-13);
  EXPECT_EQ(problem.error({2, 1, 0}), 0);
  DenseCase<double> apart = problem;
  apart.matrix[1] = 0;
  EXPECT_NEAR(apart.error({1.5, 0.5, 0}), 0.5, 1e-13);
}

TEST(Measure, PlainIsStillRelativeToQ) {
  const DenseCase<double> problem{.matrix = {1, 0, 0, 1}, .q = {-3, 4}};
  EXPECT_NEAR(problem.error({0, 0}, ErrorMeasure::plain), 0.6, 1e-15);
}

class DenseMeasure : public VariantTest {};
INSTANTIATE_TEST_SUITE_P(, DenseMeasure, every_variant(), variant_label);

TEST_P(DenseMeasure, IgnoresWhatNeedsNothing) {
  for (const Kind kind : kKinds) {
    in_both_precisions(
        [&]<class T>(T) { expect_undistracted(solver<T>({.tolerance = 1e-5}), kind); });
  }
}

class MethodMeasure : public BackendTest {};
INSTANTIATE_TEST_SUITE_P(On, MethodMeasure, every_backend(), backend_label);

TEST_P(MethodMeasure, IgnoresWhatNeedsNothing) {
  using enum Method;
  for (const Method method : {automatic, gradient, admm, newton, interior_point, lemke}) {
    SCOPED_TRACE(to_string(method));
    for (const Kind kind : kKinds) {
      if (method == lemke && kind != Kind::lcp) continue;
      in_both_precisions([&]<class T>(T) {
        expect_undistracted(ContactSolver<T>(device(), {.tolerance = 1e-5, .method = method}),
                            kind);
      });
    }
  }
}

class BatchMeasure : public VariantTest {};
INSTANTIATE_TEST_SUITE_P(, BatchMeasure, every_batch_variant(), variant_label);

TEST_P(BatchMeasure, IgnoresWhatNeedsNothing) {
  for (const Kind kind : kKinds) {
    const DenseCase<double> alone = random_case({.kind = kind, .units = 9});
    BatchCase<float> batch;
    for (const double speed : kSpeeds) batch.add(with_distraction(alone, kind, speed));
    ContactSolver<float> sweeps = solver<float>({.tolerance = 1e-5});
    const std::vector<Result> results = batch.enqueue(sweeps, device());
    for (std::size_t world = 0; world < results.size(); ++world) {
      EXPECT_EQ(results[world].status, Status::solved);
      EXPECT_LT(error_in(alone, batch.impulses_of(world)), 1.5e-5);
    }
  }
}

class BodyMeasure : public VariantTest {
 protected:
  template <class T>
  static void expect_tower_to_stand(const BodyCase<T>& beside) {
    BodyCase<T> world = tower<T>({.boxes = 4, .top_mass = 1});
    world.add_beside(beside);
    EXPECT_EQ(world.solve(solver<T>({.tolerance = 1e-4})).status, Status::solved);
    EXPECT_NEAR(ground_impulse(world.impulses), 4 * kFall, 1e-3);
    if (!world.rows.empty()) return;
    const SparseFrictionArrays<T> sparse = assemble(world.problem());
    const Answer<T> answer = answer_of(solver<T>({.tolerance = 1e-4}), sparse);
    EXPECT_EQ(answer.result.status, Status::solved);
    EXPECT_NEAR(ground_impulse(answer.impulses), 4 * kFall, 1e-3);
  }

  template <class T>
  static BodyCase<T> ball_on_ground(const Vector3<T>& velocity) {
    return {{ball<T>({9, 0, 1}, velocity)}, {{0, kGround, {9, 0, 0}, {0, 0, 1}, T(0.5)}}};
  }
};
INSTANTIATE_TEST_SUITE_P(, BodyMeasure, every_body_variant(), variant_label);

TEST_P(BodyMeasure, ATowerStandsBesideWhatIsFast) {
  in_both_precisions([]<class T>(T) {
    for (const T speed : {T(1e3), T(1e7)}) {
      SCOPED_TRACE(speed);
      expect_tower_to_stand(ball_on_ground<T>({0, 0, speed}));
      expect_tower_to_stand(ball_on_ground<T>({speed, speed / 3, -T(kFall)}));
      const BoundedRow<T> motor{.a = 0,
                                .jacobian_a = {.angular = {0, 0, 1}},
                                .target = speed,
                                .lower = T(-0.01),
                                .upper = T(0.01)};
      expect_tower_to_stand(BodyCase<T>{.bodies = {ball<T>({9, 0, 1}, {})}, .rows = {motor}});
    }
  });
}

// The bodies move as one, so q is only what the precision has rounded.
TEST_P(BodyMeasure, ATumblingStackInFreeFallIsSolved) {
  in_both_precisions([]<class T>(T) {
    Noise noise(5);
    for (const double speed : {0.1, 3.0, 70.0, 1e4}) {
      BodyCase<T> stack = tower<T>({.top_mass = 7});
      std::erase_if(stack.contacts, [](const Contact<T>& contact) { return contact.b == kGround; });
      const std::vector<double> v = noise.vector<double>(6);
      for (RigidBody<T>& body : stack.bodies) {
        const double height = body.centre[2];
        const auto scaled = [&](double value) { return static_cast<T>(speed * value / 3); };
        body.velocity = {{scaled(v[0] + v[4] * height), scaled(v[1] - v[3] * height), scaled(v[2])},
                         {scaled(v[3]), scaled(v[4]), scaled(v[5])}};
      }
      EXPECT_EQ(stack.solve(solver<T>()).status, Status::solved) << speed;
    }
  });
}

TEST_P(BodyMeasure, AFastSlideIsSolvedToItsLoad) {
  in_both_precisions([]<class T>(T) {
    for (const T speed : {T(1), T(30), T(1000)}) {
      BodyCase<T> box = tower<T>({.boxes = 1, .top_mass = 1});
      box.bodies[0].velocity.linear = {speed, speed / 7, -T(kFall)};
      EXPECT_EQ(box.solve(solver<T>()).status, Status::solved) << speed;
      EXPECT_NEAR(ground_impulse(box.impulses), kFall,
                  1e-5 * kFall + 8 * speed * std::numeric_limits<T>::epsilon());
    }
  });
}

}  // namespace
}  // namespace stiction::testing
