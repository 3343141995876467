// Limits, interruption and statuses.

#include "support/random_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

class Stopping : public VariantTest {
 protected:
  std::stop_source source;  // As a local, it draws a false warning from GCC 12.
};

// A mass ratio of 10⁴: the error falls by a factor e every 10⁴ sweeps.
DenseCase<double> slow_case() { return {.matrix = {1, -1, -1, 1.0001}, .q = {-1, 0}}; }

TEST_P(Stopping, AWarmStartThatSolvesTakesNoSweep) {
  const DenseCase<double> problem = random_case({Kind::friction, 20});
  auto gauss_seidel = solver<double>();
  std::vector<double> x;
  EXPECT_GT(problem.solve(gauss_seidel, x).iterations, 0);
  const std::vector<double> answer = x;
  const Result again = problem.solve(gauss_seidel, x);
  EXPECT_EQ(again.status, Status::solved);
  EXPECT_EQ(again.iterations, 0);
  EXPECT_EQ(x, answer);

  gauss_seidel.settings().min_iterations = 7;
  const Result forced = problem.solve(gauss_seidel, x);
  EXPECT_EQ(forced.status, Status::solved);
  EXPECT_EQ(forced.iterations, 7);
  EXPECT_LT(forced.error, again.error);
}

TEST_P(Stopping, CountsSweepsExactly) {
  for (const std::int64_t sweeps : {0, 1, 17, 40}) {
    auto limited = solver<double>({.max_iterations = sweeps});
    auto fixed = solver<double>({.tolerance = 0, .max_iterations = sweeps});
    std::vector<double> x;
    std::vector<double> y;
    const Result first = slow_case().solve(limited, x);
    const Result second = slow_case().solve(fixed, y);
    EXPECT_EQ(first.status, Status::iteration_limit);
    EXPECT_EQ(second.status, Status::unchecked);
    EXPECT_EQ(first.iterations, sweeps);
    EXPECT_EQ(second.iterations, sweeps);
    // After k sweeps, z₂ is a geometric sum in 1/1.0001.
    EXPECT_NEAR(y[1], 1e4 * (1 - std::pow(1.0001, -static_cast<double>(sweeps))), 1e-9);
  }
}

TEST_P(Stopping, SweepsAnEmptyProblem) {
  auto gauss_seidel = solver<double>({.tolerance = 0, .max_iterations = 3});
  for (const Result& result :
       {gauss_seidel.solve(Lcp<double>{}, {}), gauss_seidel.solve(BoxedLcp<double>{}, {}),
        gauss_seidel.solve(FrictionProblem<double>{}, {})}) {
    EXPECT_EQ(result.status, Status::unchecked);
    EXPECT_EQ(result.iterations, 3);
    EXPECT_EQ(result.error, 0);
  }
}

TEST_P(Stopping, AnInterruptReturnsTheBestIterate) {
  Progress last;
  auto gauss_seidel = solver<double>({.stop = source.get_token(), .on_progress = [&](Progress now) {
                                        EXPECT_GT(now.iterations, last.iterations);
                                        last = now;
                                        if (now.iterations >= 20) source.request_stop();
                                      }});
  std::vector<double> x;
  const Result result = slow_case().solve(gauss_seidel, x);
  EXPECT_EQ(result.status, Status::interrupted);
  EXPECT_EQ(result.iterations, last.iterations);
  EXPECT_LE(result.error, last.error);
  EXPECT_LT(result.error, 1);
  EXPECT_NEAR(result.error, slow_case().error(x), 1e-12);
}

TEST_P(Stopping, NoTimeMeansNoSweep) {
  auto gauss_seidel = solver<double>({.time_limit = 0});
  std::vector<double> x{1, 2};
  const Result result = slow_case().solve(gauss_seidel, x);
  EXPECT_EQ(result.status, Status::time_limit);
  EXPECT_EQ(x, (std::vector<double>{1, 2}));
}

TEST_P(Stopping, AToleranceBelowRoundingIsNeverMet) {
  const DenseCase<float> problem = random_case({Kind::lcp, 5}).as<float>();
  auto gauss_seidel = solver<float>({.tolerance = 1e-12, .error_measure = ErrorMeasure::plain});
  std::vector<float> x;
  const Result result = problem.solve(gauss_seidel, x);
  EXPECT_EQ(result.status, Status::stalled);
  EXPECT_LT(result.error, 1e-6);
}

TEST_P(Stopping, OverflowEndsFixedSweepsToo) {
  const DenseCase<float> problem{.matrix = {1, -1e6, -1e6, 1}, .q = {-1, -1}};
  auto gauss_seidel = solver<float>({.tolerance = 0, .max_iterations = 50});
  std::vector<float> x;
  EXPECT_EQ(problem.solve(gauss_seidel, x).status, Status::diverged);
  EXPECT_TRUE(std::isfinite(x[0]) && std::isfinite(x[1]));
}

TEST_P(Stopping, UnitsDoNotMatter) {
  const auto scaled = [](std::vector<double> values, double factor) {
    for (double& value : values) value *= factor;
    return values;
  };
  for (const Kind kind : {Kind::lcp, Kind::friction}) {
    in_both_precisions([&]<class T>(T) {
      const DenseCase<double> problem = random_case({kind, 12});
      auto gauss_seidel = solver<T>({.tolerance = 1e-5});
      std::vector<T> x;
      const std::int64_t sweeps = problem.as<T>().solve(gauss_seidel, x).iterations;
      for (const double of_matrix : {1e-10, 1.0, 1e10}) {
        for (const double of_q : {1e-10, 1.0, 1e10}) {
          DenseCase<double> other = problem;
          other.matrix = scaled(problem.matrix, of_matrix);
          other.q = scaled(problem.q, of_q);
          x.clear();
          const Result result = other.as<T>().solve(gauss_seidel, x);
          EXPECT_EQ(result.status, Status::solved) << of_matrix << ' ' << of_q;
          EXPECT_NEAR(result.iterations, sweeps, 1) << of_matrix << ' ' << of_q;
        }
      }
    });
  }
}

TEST_P(Stopping, ThePlainMeasureIsHonoured) {
  DenseCase<double> problem = random_case({Kind::friction, 12});
  for (double& entry : problem.matrix) entry *= 1e-3;
  auto gauss_seidel = solver<double>({.error_measure = ErrorMeasure::plain});
  std::vector<double> x;
  const Result result = problem.solve(gauss_seidel, x);
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_LE(problem.error(x, ErrorMeasure::plain), 1e-6);
}

TEST_P(Stopping, OverRelaxationSpeedsUpASlowProblem) {
  const DenseCase<double> problem{.matrix = {1, -0.95, -0.95, 1}, .q = {-1, -1}};
  auto plain = solver<double>();
  auto relaxed = solver<double>({.relaxation = 1.5});
  std::vector<double> x;
  std::vector<double> y;
  EXPECT_LT(2 * problem.solve(relaxed, y).iterations, problem.solve(plain, x).iterations);
  EXPECT_NEAR(y[0], 20, 1e-4);
}

INSTANTIATE_TEST_SUITE_P(, Stopping, every_variant(), variant_label);

}  // namespace
}  // namespace stiction::testing
