#include <gmock/gmock.h>

#include "support/batch_case.hpp"
#include "support/refusal.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

class DenseBatchSolve : public VariantTest {
 protected:
  template <class T>
  static std::vector<Result> solve(BatchCase<T>& batch, const Settings& settings) {
    ContactSolver<T> one = solver<T>(settings);
    return batch.enqueue(one, device());
  }

  /// From a warm start, so that the first sums are not zero.
  template <class T>
  static void expect_sweeps_of_each_alone(CaseShape shape, const std::vector<int>& sizes) {
    const Settings three{.tolerance = 0, .max_iterations = 3, .relaxation = 1.2};
    BatchCase<T> batch = random_batch<T>(shape, sizes);
    batch.impulses = Noise(2).vector<T>(batch.impulses.size());
    const BatchCase<T> before = batch;
    const std::vector<Result> results = solve(batch, three);
    ContactSolver<double> reference(Device::cpu(), three);
    reference.settings().variant = Variant::reference;
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      const std::vector<T> start = before.impulses_of(index);
      std::vector<double> expected(start.begin(), start.end());
      batch.sources[index].solve(reference, expected);
      const std::vector<T> found = batch.impulses_of(index);
      EXPECT_LT(distance(expected, found), 200 * std::numeric_limits<T>::epsilon());
      EXPECT_NEAR(results[index].error, batch.sources[index].template as<T>().error(found), 1e-13);
      EXPECT_EQ(results[index].iterations, 3);
    }
  }
};

TEST_P(DenseBatchSolve, SweepsEachSmallWorldAsIfAlone) {
  for (const Kind kind : kKinds) {
    SCOPED_TRACE(static_cast<int>(kind));
    expect_sweeps_of_each_alone<float>({.kind = kind, .padding = 3}, {5, 0, 1, 34});
    expect_sweeps_of_each_alone<double>({.kind = kind, .layout = Layout::row_major}, {12, 2});
  }
}

TEST_P(DenseBatchSolve, SweepsWorldsFarFromTheMeanSize) {
  expect_sweeps_of_each_alone<double>({.kind = Kind::friction}, {1, 110, 2, 1});
  expect_sweeps_of_each_alone<float>({.kind = Kind::boxed}, {300, 7});
}

// A GPU keeps small matrices in shared memory, with a launch for each class of sizes.
TEST_P(DenseBatchSolve, SweepsWorldsOnBothSidesOfEachSizeClass) {
  expect_sweeps_of_each_alone<float>({.kind = Kind::friction}, {21, 22, 32, 33, 45, 46});
  expect_sweeps_of_each_alone<float>({.kind = Kind::boxed, .layout = Layout::row_major},
                                     {32, 33, 64, 65, 136, 137});
  expect_sweeps_of_each_alone<double>({.kind = Kind::lcp, .padding = 1}, {45, 46, 67, 68, 96, 97});
}

TEST_P(DenseBatchSolve, GivesEachWorldItsOwnEnd) {
  // One sweep solves the first, and the second has the same matrix. The last has no solution.
  BatchCase<double> batch;
  batch.add({.matrix = {2}, .q = {-4}});
  batch.add({.matrix = {7}, .q = {1}});
  batch.worlds[1].first_entry = 0;
  batch.add({.matrix = {1, 0.99, 0.99, 1}, .q = {-1, -1}});
  batch.add({.matrix = {1, -2, -2, 1}, .q = {-1, -1}});
  const std::vector<Result> results = solve(batch, {.max_iterations = 50});
  EXPECT_EQ(results[0].status, Status::solved);
  EXPECT_EQ(batch.impulses[0], 2);
  EXPECT_EQ(results[1].status, Status::solved);
  EXPECT_EQ(results[1].iterations, 0);
  EXPECT_EQ(results[2].status, Status::iteration_limit);
  EXPECT_EQ(results[2].iterations, 50);
  EXPECT_EQ(results[3].status, Status::diverged);
}

TEST_P(DenseBatchSolve, BadWorldsSpoilNoOther) {
  constexpr int kHuge = std::numeric_limits<int>::max();
  BatchCase<float> good = random_batch<float>({.kind = Kind::friction}, std::vector<int>(12, 3));
  BatchCase<float> bad = good;
  bad.matrices[bad.worlds[1].first_entry + 40] = std::numeric_limits<float>::quiet_NaN();
  bad.mu[7] = -1;
  bad.worlds[3].rows.count = kHuge - 1;
  bad.worlds[4].rows.first = -3;
  bad.worlds[5].rows = bad.worlds[2].rows;
  bad.worlds[6].rows.count = 8;
  bad.worlds[7].first_entry = std::numeric_limits<std::int64_t>::max();
  bad.worlds[8].stride = kHuge;
  bad.worlds[9].stride = 8;
  bad.worlds[10].first_entry = -1;
  solve(good, {.tolerance = 1e-5});
  const std::vector<Result> results = solve(bad, {.tolerance = 1e-5});
  bad.worlds = good.worlds;
  for (std::size_t index = 0; index < results.size(); ++index) {
    SCOPED_TRACE(index);
    const bool sound = index == 0 || index == 11;
    EXPECT_EQ(results[index].status, sound ? Status::solved : Status::invalid_input);
    EXPECT_EQ(bad.impulses_of(index), sound ? good.impulses_of(index) : std::vector<float>(9));
  }
}

INSTANTIATE_TEST_SUITE_P(, DenseBatchSolve, every_batch_variant(), variant_label);

TEST(DenseBatchSizes, MustAgree) {
  BatchCase<float> batch = random_batch<float>({.kind = Kind::friction}, {1, 2});
  ContactSolver<float> solver(Device::cpu());
  const auto refusal = [&](std::size_t worlds) {
    std::vector<Result> results(worlds);
    return refusal_of([&] { solver.enqueue(batch.view(), batch.impulses, results); });
  };
  EXPECT_THAT(refusal(1), HasSubstr("results has 1 entries, but the problem has 2 worlds"));
  batch.lower = batch.q;
  EXPECT_THAT(refusal(2), HasSubstr("either mu or bounds"));
  batch.mu.pop_back();
  EXPECT_THAT(refusal(2), HasSubstr("three for each entry of mu"));
  batch.mu.clear();
  EXPECT_THAT(refusal(2), HasSubstr("upper has 0 entries"));
  batch = {};
  EXPECT_EQ(refusal(0), "accepted");
}

}  // namespace
}  // namespace stiction::testing
