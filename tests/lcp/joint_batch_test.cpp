// Batches in joint space, against the solver of single problems, which shares no linear algebra
// with them.

#include <gmock/gmock.h>

#include "kernels/backend_test.hpp"
#include "support/joint_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::Pointwise;

class JointBatch : public BackendTest {
 protected:
  /// Checks each world's status, error and velocities, and returns how many are solved.
  template <class T>
  static int count_solved(const JointWorlds<T>& given, double tolerance) {
    ContactSolver<T> checker(Device::cpu(1), {.tolerance = tolerance, .max_iterations = 0});
    int solved = 0;
    for (int world = 0; world < given.shape.worlds; ++world) {
      SCOPED_TRACE(::testing::Message() << "world " << world);
      std::vector<T> x = given.used_rows(given.impulses, world);
      std::vector<T> after(given.shape.freedoms);
      const Result checked =
          given.with_world(world, [&](const auto& own) { return checker.solve(own, x, after); });
      const Result& result = given.results[world];
      EXPECT_EQ(result.backend, GetParam());
      EXPECT_NEAR(result.error, checked.error, 0.01 * tolerance + 1e-4 * checked.error);
      EXPECT_EQ(result.status == Status::solved, result.error <= tolerance);
      const std::vector<T> found = given.part(given.after, world, given.shape.freedoms);
      // The given velocities are of the size 1.
      EXPECT_THAT(found, Pointwise(DoubleNear(0.1 * tolerance), after));
      solved += result.status == Status::solved ? 1 : 0;
    }
    return solved;
  }
};
INSTANTIATE_TEST_SUITE_P(On, JointBatch, every_backend(), backend_label);

TEST_P(JointBatch, SmallWorldsOfEveryShapeAreSolved) {
  const std::vector<JointShape> shapes{{6, 1, 1, 1},       {6, 7, 0, 6},      {6, 12, 4, 0},
                                       {8, 27, 8, 9},      {4, 32, 10, 5, 6}, {4, 33, 12, 40, 11},
                                       {3, 40, 14, 20, 1}, {2, 70, 34, 4, 35}};
  in_both_precisions([&]<class T>(T) {
    const double tolerance = sizeof(T) == sizeof(float) ? 1e-4 : 1e-9;
    for (const JointShape& shape : shapes) {
      SCOPED_TRACE(::testing::Message() << shape.freedoms << " freedoms");
      JointWorlds<T> given(shape);
      given.solve(device(), {.tolerance = tolerance});
      EXPECT_EQ(count_solved(given, tolerance), shape.worlds);
    }
  });
}

TEST_P(JointBatch, AgreesWithTheSameWorldsSolvedSingly) {
  JointWorlds<double> given({.worlds = 200, .freedoms = 20, .block = 7});
  // With little friction the answer is unique.
  for (double& mu : given.mu) mu *= 0.3;
  given.solve(device(), {.tolerance = 1e-10});
  ContactSolver<double> single(Device::cpu(1), {.tolerance = 1e-10});
  for (int world = 0; world < given.shape.worlds; ++world) {
    const std::vector<double> found = given.used_rows(given.impulses, world);
    std::vector<double> x(found.size());
    given.with_world(world, [&](const auto& own) { return single.solve(own, x, {}); });
    EXPECT_THAT(found, Pointwise(DoubleNear(1e-6), x)) << "world " << world;
  }
}

TEST_P(JointBatch, SmallWorldsAreSolvedByEachMethodAndInAnyUnits) {
  for (const Method method : {Method::automatic, Method::newton, Method::interior_point}) {
    for (const double unit : {1.0, 1e-60, 1e60}) {
      JointWorlds<double> given({.worlds = 3, .freedoms = 9, .contacts = 6, .bounded_rows = 1});
      for (auto* array : {&given.mass, &given.lower, &given.upper}) {
        for (double& value : *array) value *= unit;
      }
      for (double& value : given.compliance) value /= unit;
      given.solve(device(), {.tolerance = 1e-8, .method = method});
      EXPECT_EQ(count_solved(given, 1e-8), 3) << to_string(method) << ' ' << unit;
    }
  }
}

TEST_P(JointBatch, HardRedundantContactsGoOnToTheExactMethods) {
  JointWorlds<double> given({.worlds = 100, .freedoms = 10, .contacts = 12, .bounded_rows = 0});
  for (auto* array : {&given.compliance, &given.target}) std::ranges::fill(*array, 0);
  given.solve(device(), {.tolerance = 1e-8});
  int singly = 0;
  ContactSolver<double> single(Device::cpu(1), {.tolerance = 1e-8, .method = Method::newton});
  for (int world = 0; world < given.shape.worlds; ++world) {
    std::vector<double> x(3 * given.contact_counts[world]);
    const Result result =
        given.with_world(world, [&](const auto& own) { return single.solve(own, x, {}); });
    singly += result.status == Status::solved ? 1 : 0;
  }
  EXPECT_GE(count_solved(given, 1e-8), std::max(singly, 95));
}

TEST_P(JointBatch, ALimitEndsEachWorldWithItsTrueError) {
  for (const int most : {0, 2, 19}) {
    JointWorlds<double> given({.worlds = 40, .freedoms = 10, .contacts = 12, .block = 3});
    given.solve(device(), {.tolerance = 1e-11, .max_iterations = most});
    EXPECT_LT(count_solved(given, 1e-11), 40);
    for (const Result& result : given.results) {
      EXPECT_LE(result.iterations, most);
      EXPECT_THAT(result.status, ::testing::AnyOf(Status::solved, Status::iteration_limit));
    }
  }
}

TEST_P(JointBatch, AnImpactOnOneIslandLoosensNoOther) {
  const std::vector<float> mass{1, 0, 0, 1};
  const std::vector<float> velocity{-1e6F, -1e-3F};
  const std::vector<float> lower{0, 0};
  const std::vector<float> upper{INFINITY, INFINITY};
  std::vector<float> impulses{1e6F, 0};
  std::vector<Result> results(1);
  ContactSolver<float> solver(device(), {.tolerance = 1e-4});
  solver.enqueue({1, 2, 0, 2, mass, mass, velocity, {}, {}, {}, lower, upper}, impulses, {},
                 results);
  device().synchronize();
  EXPECT_EQ(results[0].status, Status::solved);
  EXPECT_NEAR(impulses[1], 1e-3, 1e-7);
}

TEST_P(JointBatch, AWorldsBitsDependOnNoNeighbourAndNoCapacity) {
  JointWorlds<float> all({.worlds = 300, .freedoms = 14, .contacts = 8, .block = 5});
  all.solve(on_gpu() ? device() : Device::cpu(3), {.tolerance = 1e-5});
  ContactSolver<float> solver(device(), {.tolerance = 1e-5});
  for (int world = 0; world < all.shape.worlds; world += 7) {
    const std::vector<float> expected = all.used_rows(all.impulses, world);
    std::vector<float> x(expected.size());
    std::vector<Result> result(1);
    all.with_world(world, [&](const JointSpaceProblem<float>& own) {
      const std::size_t size = own.velocity.size();
      solver.enqueue({1,
                      size,
                      own.mu.size(),
                      own.lower.size(),
                      {own.mass.data(), size * size},
                      {own.jacobian.data(), x.size() * size},
                      own.velocity,
                      own.target,
                      own.compliance,
                      own.mu,
                      own.lower,
                      own.upper,
                      own.scaled_by},
                     x, {}, result);
      device().synchronize();
    });
    EXPECT_EQ(x, expected) << "world " << world;
    EXPECT_EQ(result[0].error, all.results[world].error);
  }
}

TEST_P(JointBatch, SmallBadWorldsGetAStatusAndSpoilNoOther) {
  // The first world uses all its slots.
  using Worlds = JointWorlds<double>;
  const std::vector<void (*)(Worlds&)> faults{
      [](Worlds& w) { w.mass[5] = NAN; },
      [](Worlds& w) { w.mass[0] = INFINITY; },
      [](Worlds& w) { w.mass[13] = -w.mass[13]; },
      [](Worlds& w) { w.mass[1] += 1; },
      [](Worlds& w) { std::fill_n(w.mass.begin(), 144, 1); },
      [](Worlds& w) { w.jacobian[3] = NAN; },
      [](Worlds& w) { w.jacobian[14] = INFINITY; },
      [](Worlds& w) { w.velocity[11] = NAN; },
      [](Worlds& w) { w.target[2] = NAN; },
      [](Worlds& w) { w.mass[0] = 1e150; },
      [](Worlds& w) { w.jacobian[3] = 1e158; },
      [](Worlds& w) { std::fill_n(w.jacobian.begin(), 12 * w.rows, 1e-167); },
      [](Worlds& w) { w.velocity[11] = 1e150; },
      [](Worlds& w) { w.target[2] = -1e150; },
      [](Worlds& w) { w.compliance[0] = -1; },
      [](Worlds& w) { w.compliance[1] *= 2; },
      [](Worlds& w) { w.mu[3] = -0.1; },
      [](Worlds& w) { w.lower[0] = 9; },
      [](Worlds& w) { w.upper[0] = NAN; },
      [](Worlds& w) { w.scaled_by[0] = 4; },
      [](Worlds& w) { std::fill_n(w.scaled_by.begin(), 4, 0); },
      [](Worlds& w) { w.contact_counts[0] = 5; },
      [](Worlds& w) { w.row_counts[0] = -1; },
      [](Worlds& w) { w.impulses[4] = INFINITY; }};
  Worlds start({.worlds = 2});
  std::ranges::fill(start.impulses, 0.5);
  std::ranges::fill(start.after, 7);
  Worlds good = start;
  good.solve(device(), {});
  for (std::size_t index = 0; index < faults.size(); ++index) {
    SCOPED_TRACE(index);
    Worlds bad = start;
    faults[index](bad);
    const std::vector<double> before = Worlds::part(bad.impulses, 0, bad.rows);
    bad.solve(device(), {});
    EXPECT_EQ(bad.results[0].status, Status::invalid_input);
    EXPECT_EQ(Worlds::part(bad.impulses, 0, bad.rows), before);
    EXPECT_THAT(Worlds::part(bad.after, 0, 12), Each(7));
    EXPECT_EQ(Worlds::part(bad.impulses, 1, bad.rows), Worlds::part(good.impulses, 1, bad.rows));
  }
}

TEST_P(JointBatch, ARowOfZerosMarksAnInactiveConstraint) {
  JointWorlds<double> given({});
  std::ranges::fill(given.impulses, 0.5);
  std::fill_n(given.jacobian.begin(), 12, 0);
  given.target[0] = given.mu[0] = given.jacobian[12] = NAN;
  given.solve(device(), {});
  EXPECT_EQ(given.results[0].status, Status::solved);
  // The second bounded row is scaled by that contact.
  for (const int row : {0, 1, 2, 13}) EXPECT_EQ(given.impulses[row], 0);
}

TEST_P(JointBatch, ANormalOfRoundingIsInactiveEvenAsTheOnlyConstraint) {
  JointWorlds<double> given({.freedoms = 2, .contacts = 1, .bounded_rows = 0});
  given.jacobian = {1e-17, 0, 1, 0, 0, 1};
  given.target = {1e-3, 0, 0};
  given.compliance = {0, 0, 0};
  given.solve(device(), {});
  EXPECT_EQ(given.results[0].status, Status::solved);
  EXPECT_EQ(given.after, given.velocity);
}

TEST_P(JointBatch, AnIllConditionedMassIsNotHiddenByFairPivots) {
  JointWorlds<double> given({.worlds = 200, .freedoms = 3, .contacts = 0, .bounded_rows = 1});
  std::ranges::fill(given.row_counts, 1);
  given.lower = given.upper = given.compliance = std::vector<double>(200);
  given.target = std::vector<double>(200, 1);
  std::ranges::fill(given.lower, -HUGE_VAL);
  std::ranges::fill(given.upper, HUGE_VAL);
  std::ranges::fill(given.scaled_by, -1);
  std::ranges::fill(given.velocity, 0);
  const auto is_definite = [](int world) { return world % 2 == 0; };
  std::vector<Eigen::Vector3d> expected;
  for (int world = 0; world < 200; ++world) {
    const Eigen::Matrix3d root{{1, 0, 0}, {90 + 0.1 * world, 1, 0}, {0.3, 70 + 0.1 * world, 1}};
    const Eigen::Vector3d pivots(1, 1, is_definite(world) ? 1 : -1);
    Eigen::Map<Eigen::Matrix3d>(&given.mass[9 * world]) =
        root * pivots.asDiagonal() * root.transpose();
    // The row hardly sees the light direction, and so neither does its error.
    const Eigen::Vector3d whitened(1, 0, 1e-4);
    Eigen::Map<Eigen::Vector3d>(&given.jacobian[3 * world]) = root * whitened;
    expected.emplace_back(root.transpose().inverse() * whitened);
  }
  given.solve(device(), {.tolerance = 1e-4});
  for (int world = 0; world < 200; ++world) {
    ASSERT_EQ(given.results[world].status,
              is_definite(world) ? Status::solved : Status::invalid_input);
    if (is_definite(world)) {
      ASSERT_LT((Eigen::Vector3d(&given.after[3 * world]) - expected[world]).norm(), 1e-3);
    } else {
      ASSERT_EQ(given.impulses[world], 0);
    }
  }
}

TEST_P(JointBatch, SmallIllConditionedWorldsReportTheirTrueErrorAsTheyDoSingly) {
  constexpr int kWorlds = 40;
  constexpr double kTolerance = 1e-9;
  JointWorlds<double> given({.worlds = kWorlds, .freedoms = 3, .contacts = 0, .bounded_rows = 1});
  std::ranges::fill(given.row_counts, 1);
  std::ranges::fill(given.compliance, 0);
  std::ranges::fill(given.target, 1);
  std::ranges::fill(given.lower, -HUGE_VAL);
  std::ranges::fill(given.upper, HUGE_VAL);
  std::ranges::fill(given.scaled_by, -1);
  std::ranges::fill(given.velocity, 0);
  // Small integers make M = R Rᵀ and J = (R w)ᵀ exact, so W = w·w. M's condition is about 10⁹.
  const Eigen::Vector3d whitened(1, 2, 1);
  for (int world = 0; world < kWorlds; ++world) {
    Eigen::Matrix3d root{{3, 0, 0}, {200.0 + world, 1, 0}, {7, 150.0 + 3 * world, 1}};
    if (world % 2 == 1) root.row(0).swap(root.row(2));
    Eigen::Map<Eigen::Matrix3d>(&given.mass[9 * world]) = root * root.transpose();
    Eigen::Map<Eigen::Vector3d>(&given.jacobian[3 * world]) = root * whitened;
  }
  const auto expect_truth = [&](const Result& result, double impulse) {
    const double error = std::abs(whitened.squaredNorm() * impulse - 1);
    EXPECT_NEAR(result.error, error, 0.01 * kTolerance);
    EXPECT_EQ(result.status == Status::solved, result.error <= kTolerance);
  };
  given.solve(device(), {.tolerance = kTolerance});
  ContactSolver<double> single(Device::cpu(1), {.tolerance = kTolerance});
  for (int world = 0; world < kWorlds; ++world) {
    SCOPED_TRACE(world);
    expect_truth(given.results[world], given.impulses[world]);
    std::vector<double> x(1);
    const Result result =
        given.with_world(world, [&](const auto& own) { return single.solve(own, x, {}); });
    expect_truth(result, x[0]);
  }
}

TEST_P(JointBatch, AnIslandThatIsPassedOnPaysForNoOthersIterations) {
  // The first two rows need more than one iteration, and the last is too light for float.
  const std::vector<double> mass{1, 0, 0, 0, 1, 0, 0, 0, 1e-20};
  const std::vector<double> jacobian{1, 0, 0, 1, 0.1, 0, 0, 0, 1};
  const std::vector<double> velocity{-1, -1, -1};
  const std::vector<double> lower(3, 0);
  const std::vector<double> upper(3, INFINITY);
  std::vector<double> impulses(3);
  std::vector<double> after(3);
  std::vector<Result> results(1);
  ContactSolver<double> solver(device(), {.max_iterations = 1});
  solver.enqueue({1, 3, 0, 3, mass, jacobian, velocity, {}, {}, {}, lower, upper}, impulses, after,
                 results);
  device().synchronize();
  EXPECT_EQ(results[0].status, Status::iteration_limit);
  EXPECT_NEAR(after[2], 0, 0.1);
}

TEST_P(JointBatch, AWorldTooLargeForTheFirstTryIsSolvedAllTheSame) {
  JointWorlds<float> given({.worlds = 2, .freedoms = 150, .contacts = 60, .bounded_rows = 8});
  given.solve(device(), {.tolerance = 1e-4});
  EXPECT_EQ(count_solved(given, 1e-4), 2);
}

TEST(JointBatchInput, SizesAndSettingsThatCannotBeRightAreNamed) {
  JointWorlds<double> given({.worlds = 2});
  const auto refuses = [&](const JointSpaceBatch<double>& batch, const Settings& settings,
                           const char* words) {
    ContactSolver<double> solver(Device::cpu(1), settings);
    EXPECT_THAT([&] { solver.enqueue(batch, given.impulses, {}, given.results); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(words)));
  };
  JointSpaceBatch<double> batch = given.batch();
  refuses(batch, {.method = Method::pgs}, "method pgs cannot solve a batch in joint space");
  refuses(batch, {.tolerance = 0}, "a tolerance above 0");
  refuses(batch, {.error_measure = ErrorMeasure::plain}, "only the error measure scaled");
  batch.velocity = {given.velocity.data(), 24, Memory::device};
  refuses(batch, {}, "device memory, but the solve runs on the CPU");
  batch.contacts = 5;
  refuses(batch, {}, "jacobian has 408 entries, but 2 worlds with 240 entries of J need 480");
  batch.freedoms = std::size_t{1} << 32U;
  refuses(batch, {}, "4294967296 freedoms, past the limit of 1024");
  ContactSolver<double>(Device::cpu(1)).enqueue(JointSpaceBatch<double>{}, {}, {}, {});
}

}  // namespace
}  // namespace stiction::testing
