// Problems small enough to solve on paper, through every variant and both precisions.

#include <gmock/gmock.h>

#include <cmath>

#include "support/dense_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

using ::testing::AnyOf;
using ::testing::Each;
using ::testing::Truly;

std::vector<double> identity() { return {1, 0, 0, 0, 1, 0, 0, 0, 1}; }

class Analytic : public VariantTest {
 protected:
  static void expect_answer(const DenseCase<double>& problem, const std::vector<double>& answer,
                            const std::vector<double>& warm_start = {}) {
    in_both_precisions([&]<class T>(T) {
      const double tolerance = sizeof(T) == sizeof(float) ? 1e-6 : 1e-12;
      auto gauss_seidel = solver<T>({.tolerance = tolerance});
      std::vector<T> x(warm_start.begin(), warm_start.end());
      const Result result = problem.as<T>().solve(gauss_seidel, x);
      EXPECT_EQ(result.status, Status::solved);
      EXPECT_LE(result.error, tolerance);
      ASSERT_EQ(x.size(), answer.size());
      for (std::size_t i = 0; i < x.size(); ++i) EXPECT_NEAR(x[i], answer[i], 20 * tolerance) << i;
    });
  }

  static void expect_no_answer(const DenseCase<double>& problem) {
    in_both_precisions([&]<class T>(T) {
      auto gauss_seidel = solver<T>({.max_iterations = 300});
      std::vector<T> x;
      const Result result = problem.as<T>().solve(gauss_seidel, x);
      EXPECT_THAT(result.status, AnyOf(Status::stalled, Status::diverged, Status::iteration_limit));
      EXPECT_THAT(x, Each(Truly([](T value) { return std::isfinite(value); })));
      EXPECT_NEAR(result.error, problem.as<T>().error(x), 1e-12);
    });
  }
};

TEST_P(Analytic, DividesByTheDiagonal) {
  expect_answer({.matrix = {2}, .q = {-3}}, {1.5});
  expect_answer({.matrix = {0.25}, .q = {-3}}, {12});
  expect_answer({.matrix = {2}, .q = {3}}, {0}, {7});
}

TEST_P(Analytic, TellsRowsFromColumns) {
  expect_answer({.matrix = {2, 1, 0, 2}, .q = {-4, -4}}, {1, 2});
  expect_answer({.matrix = {2, 1, 0, 2}, .q = {-4, -4}, .layout = Layout::column_major}, {2, 1});
}

TEST_P(Analytic, Sticks) {
  expect_answer({.matrix = identity(), .q = {-2, 0.3, -0.4}, .mu = {0.5}}, {2, -0.3, 0.4});
}

TEST_P(Analytic, Slides) {
  expect_answer({.matrix = identity(), .q = {-2, 3, -4}, .mu = {0.5}}, {2, -0.6, 0.8});
}

TEST_P(Analytic, Separates) {
  expect_answer({.matrix = identity(), .q = {0.1, 3, -4}, .mu = {0.5}}, {0, 0, 0}, {1, 2, 3});
}

TEST_P(Analytic, FrictionOpposesTheSlipWhenTangentsDiffer) {
  expect_answer({.matrix = {1, 0, 0, 0, 1, 0, 0, 0, 4}, .q = {-1, 3.3, 5.6}, .mu = {0.5}},
                {1, -0.3, -0.4});
  expect_answer({.matrix = {1, 0, 0, 0, 4, 0, 0, 0, 1}, .q = {-1, 5.6, 3.3}, .mu = {0.5}},
                {1, -0.4, -0.3});
  // u = (0, 3, 4) again, with every row coupled to every other.
  expect_answer(
      {.matrix = {2, 0.5, 0.25, 0.5, 3, 1, 0.25, 1, 2}, .q = {-1.75, 3.8, 4.85}, .mu = {0.5}},
      {1, -0.3, -0.4});
}

TEST_P(Analytic, FrictionlessContactsNeverPull) {
  expect_answer({.matrix = identity(), .q = {1, 0, 0}, .mu = {0}}, {0, 0, 0});
  expect_answer({.matrix = identity(), .q = {1, 0, 0}, .mu = {0}}, {0, 0, 0}, {-1, 0, 0});
  expect_answer({.matrix = identity(), .q = {-1, 0, 0}, .mu = {0}}, {1, 0, 0});
  expect_answer({.matrix = identity(), .q = {-1, 2, 3}, .mu = {0}}, {1, 0, 0}, {0, 1, 1});
}

TEST_P(Analytic, TangentsThatCannotMoveStillDrag) {
  expect_answer({.matrix = {1, 0, 0, 0, 0, 0, 0, 0, 0}, .q = {-1, 3, 4}, .mu = {0.5}},
                {1, -0.3, -0.4});
}

TEST_P(Analytic, BoundsAndEqualities) {
  expect_answer(
      {.matrix = identity(), .q = {-5, 5, 7}, .lower = {-1, -2, -kInf}, .upper = {1, kInf, kInf}},
      {1, -2, -7});
  expect_answer({.matrix = {1}, .q = {0}, .lower = {3}, .upper = {3}}, {3});
}

TEST_P(Analytic, BoundsScaleWithAnEarlierOrALaterRow) {
  expect_answer({.matrix = identity(),
                 .q = {9, -4, -9},
                 .lower = {-0.5, 0, -0.25},
                 .upper = {0.5, kInf, 0.25},
                 .scaled_by = {1, -1, 1}},
                {-2, 4, 1});
}

TEST_P(Analytic, InfiniteBoundsSurviveAZeroScale) {
  expect_answer({.matrix = identity(),
                 .q = {1, -2, 2},
                 .lower = {0, -1, -1},
                 .upper = {kInf, kInf, 1},
                 .scaled_by = {-1, 0, 0}},
                {0, 2, 0});
}

TEST_P(Analytic, ZeroRowsGoToTheirBound) {
  expect_answer({.matrix = {0, 0, 0, 2}, .q = {1, -3}}, {0, 1.5}, {5, 0});
  expect_answer({.matrix = {0}, .q = {-1e-9}, .lower = {-1}, .upper = {4}}, {4});
  expect_answer({.matrix = std::vector<double>(9), .q = {1, 2, 3}, .mu = {0.5}}, {0, 0, 0},
                {1, 0.1, 0.1});
}

TEST_P(Analytic, NothingToDo) {
  expect_answer({}, {});
  expect_answer({.matrix = identity(), .q = {0, 0, 0}, .mu = {0.5}}, {0, 0, 0});
  expect_answer({.matrix = identity(), .q = {0, 0, 0}}, {0, 0, 0}, {1, 2, 3});
}

TEST_P(Analytic, DuplicateContactsShareTheLoad) {
  DenseCase<double> problem{.q = {-2, 3, 4, -2, 3, 4}, .mu = {0.5, 0.5}};
  for (int k = 0; k < 36; ++k) problem.matrix.push_back(k / 6 % 3 == k % 3 ? 1 : 0);
  auto gauss_seidel = solver<double>({.tolerance = 1e-12});
  std::vector<double> r;
  EXPECT_EQ(problem.solve(gauss_seidel, r).status, Status::solved);
  EXPECT_NEAR(r[0] + r[3], 2, 1e-10);
  EXPECT_NEAR(r[1] + r[4], -0.6, 1e-10);
  EXPECT_NEAR(r[2] + r[5], -0.8, 1e-10);
}

TEST_P(Analytic, NoStepIsNeverSolved) {
  expect_no_answer({.matrix = {0}, .q = {-1}});
  expect_no_answer({.matrix = {-1}, .q = {-1}});
  expect_no_answer({.matrix = std::vector<double>(9), .q = {-1, 0, 0}, .mu = {0.5}});
  expect_no_answer({.matrix = {0}, .q = {1}, .lower = {-kInf}, .upper = {kInf}});
}

TEST_P(Analytic, GrowthIsNeverSolved) {
  expect_no_answer({.matrix = {1, -1, -1, 1}, .q = {-1, -1}});
  expect_no_answer({.matrix = {1, -3, -3, 1}, .q = {-1, -1}});
  expect_no_answer({.matrix = {1, -1e30, -1e30, 1}, .q = {-1, -1}});
  expect_no_answer({.matrix = {1, 9, 0, 9, 1, 0, 0, 0, 1}, .q = {-1, 1, 0}, .mu = {1}});
}

INSTANTIATE_TEST_SUITE_P(, Analytic, every_variant(), variant_label);

}  // namespace
}  // namespace stiction::testing
