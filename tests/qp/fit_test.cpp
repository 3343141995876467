#include "stiction/lcp/fit.hpp"

#include <gmock/gmock.h>

#include <Eigen/LU>
#include <array>
#include <stop_token>

#include "kernels/backend_test.hpp"
#include "qp/program_case.hpp"
#include "stiction/kernels/vector.hpp"
#include "support/refusal.hpp"

namespace stiction::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Pointwise;

constexpr std::array kPowers{1.0, 1.001, 1.5, 2.0, 3.0, 50.0, 1e6, kInf};

/// Samples, row by row. The targets are labels too.
struct FitCase {
  std::size_t columns = 0;
  Numbers entries{};
  Numbers targets{};
  Numbers weights{};

  [[nodiscard]] std::size_t rows() const { return targets.size(); }
  [[nodiscard]] double at(std::size_t i, std::size_t j) const { return entries[i * columns + j]; }
  [[nodiscard]] MatrixView<double> matrix() const {
    return {entries.data(), rows(), columns, Layout::row_major};
  }
  [[nodiscard]] NormFit<double> norm_fit(double p, double ridge = 0, bool intercept = false) const {
    return {matrix(), targets, weights, p, ridge, intercept};
  }
  [[nodiscard]] LogisticFit<double> logistic_fit(double ridge = 0) const {
    return {matrix(), targets, weights, ridge};
  }

  /// With the intercept, if x has one.
  [[nodiscard]] double prediction(std::size_t i, const Numbers& x) const {
    double sum = x.size() > columns ? x.back() : 0;
    for (std::size_t j = 0; j < columns; ++j) sum += at(i, j) * x[j];
    return sum;
  }
};

FitCase noisy_samples(unsigned seed, std::size_t rows, std::size_t columns) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  FitCase drawn{columns};
  for (std::size_t i = 0; i < rows; ++i) {
    double sum = 2 * normal(random);
    for (std::size_t j = 0; j < columns; ++j) sum += drawn.entries.emplace_back(normal(random));
    drawn.targets.push_back(sum);
    drawn.weights.push_back(std::exp(normal(random)));
  }
  return drawn;
}

FitCase with_labels(FitCase samples) {
  for (double& target : samples.targets) target = target > 0.5 ? 1 : 0;
  return samples;
}

/// The same fit for p = 1 or ∞, with a variable t ≥ w |r| for each sample or for all.
ProgramCase as_program(const FitCase& samples, double p, double ridge) {
  const std::size_t n = samples.columns;
  const std::size_t size = n + (p == 1 ? samples.rows() : 1);
  ProgramCase program{Table(size, Numbers(size)), Numbers(n)};
  program.cost.resize(size, p == 1 ? 1 : 0);
  for (std::size_t j = 0; j < n; ++j) program.hessian[j][j] = 2 * ridge;
  if (p > 1) program.hessian[n][n] = 2;
  for (std::size_t i = 0; i < samples.rows(); ++i) {
    for (const double factor : {-samples.weights[i], samples.weights[i]}) {
      Numbers& row = program.matrix.emplace_back(size);
      for (std::size_t j = 0; j < n; ++j) row[j] = factor * samples.at(i, j);
      row[p == 1 ? n + i : n] = 1;
      program.row_lower.push_back(factor * samples.targets[i]);
    }
  }
  return program;
}

/// The gradient of a loss with these slopes, and of the ridge.
Numbers gradient_of(const FitCase& samples, const Numbers& slopes, double ridge, const Numbers& x) {
  Numbers gradient(x.size());
  for (std::size_t j = 0; j < x.size(); ++j) {
    const bool intercept = j == samples.columns;
    if (!intercept) gradient[j] = 2 * ridge * x[j];
    for (std::size_t i = 0; i < samples.rows(); ++i) {
      gradient[j] += slopes[i] * (intercept ? 1 : samples.at(i, j));
    }
  }
  return gradient;
}

class Fits : public BackendTest {
 protected:
  template <class Fit>
  FitResult run(const Fit& fit, const Settings& settings = {.tolerance = 1e-9}) {
    x.assign(fit.matrix.columns() + (fit.intercept ? 1 : 0), 7);
    return FitSolver<double>(device(), settings).solve(fit, x);
  }

  /// Returns the objective.
  template <class Fit>
  double solve(const Fit& fit) {
    const FitResult result = run(fit);
    EXPECT_EQ(to_string(result.status), "solved");
    EXPECT_LE(result.error, 1e-9);
    return result.objective;
  }

  void expect_divergence(const LogisticFit<double>& fit, const char* cause) {
    const FitResult result = run(fit, {.tolerance = 1e-3});
    EXPECT_EQ(to_string(result.status), "diverged");
    EXPECT_THAT(std::string(result.advice), HasSubstr(cause));
    EXPECT_THAT(std::string(result.advice), HasSubstr("regularise"));
    EXPECT_THAT(x, Each(DoubleNear(0, 1e3)));
  }

  Numbers x;
};

TEST_P(Fits, FindTheMedianTheMeanAndTheMidrange) {
  const FitCase samples{0, {}, {1, 2, 4, 8, 35}};
  EXPECT_NEAR(solve(samples.norm_fit(1, 0, true)), 40, 1e-7);
  EXPECT_NEAR(x[0], 4, 1e-7);
  solve(samples.norm_fit(2, 0, true));
  EXPECT_NEAR(x[0], 10, 1e-12);
  EXPECT_NEAR(solve(samples.norm_fit(kInf, 0, true)), 17 * 17, 1e-6);
  EXPECT_NEAR(x[0], 18, 1e-7);
}

// Σ w |x − b|ᵖ over the targets 0 and 1 is least where (x / (1 − x))^(p − 1) = w₁ / w₀.
TEST_P(Fits, WeighTwoTargetsAsEachPowerShould) {
  const FitCase samples{1, {1, 1}, {0, 1}, {1, 1.01}};
  for (const double p : {1.001, 1.01, 1.5, 4.0, 1000.0}) {
    solve(samples.norm_fit(p));
    EXPECT_NEAR(x[0], 1 / (1 + std::pow(1.01, -1 / (p - 1))), 1e-8) << p;
  }
}

TEST_P(Fits, AgreeWithEigenOnWeightedRidgeRegression) {
  const FitCase samples = noisy_samples(1, 150, 37);
  Eigen::MatrixXd normal = 0.7 * Eigen::MatrixXd::Identity(37, 37);
  Eigen::VectorXd moments = Eigen::VectorXd::Zero(37);
  for (int i = 0; i < 150; ++i) {
    for (int j = 0; j < 37; ++j) {
      const double weighted = samples.weights[i] * samples.at(i, j);
      moments[j] += weighted * samples.targets[i];
      for (int k = 0; k < 37; ++k) normal(j, k) += weighted * samples.at(i, k);
    }
  }
  const Eigen::VectorXd exact = normal.fullPivLu().solve(moments);
  const FitResult result = run(samples.norm_fit(2, 0.7));
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_EQ(result.backend, GetParam());
  EXPECT_LE(result.iterations, 2);
  for (int j = 0; j < 37; ++j) EXPECT_NEAR(x[j], exact[j], 1e-12);
}

TEST_P(Fits, AgreeWithTheProgramsForPOfOneAndInfinity) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    FitCase samples = noisy_samples(seed, 3 + seed, 1 + seed % 7);
    if (seed % 4 < 2) {  // ties everywhere
      for (Numbers* numbers : {&samples.entries, &samples.targets, &samples.weights}) {
        for (double& number : *numbers) number = std::round(number);
      }
    }
    const double p = seed % 2 == 0 ? 1 : kInf;
    const double ridge = seed % 3;
    const double exact = PosedProgram(as_program(samples, p, ridge)).solve().objective;
    EXPECT_NEAR(solve(samples.norm_fit(p, ridge)), exact, 1e-7 * (1 + exact));
  }
}

TEST_P(Fits, MakeTheGradientOfASmoothNormVanish) {
  const FitCase samples = noisy_samples(2, 60, 5);
  for (const double p : {1.5, 3.0, 40.0}) {
    const double objective = solve(samples.norm_fit(p, 0.3, true));
    Numbers slopes;
    double sum = 0;
    for (std::size_t i = 0; i < samples.rows(); ++i) {
      const double r = samples.prediction(i, x) - samples.targets[i];
      sum += samples.weights[i] * std::pow(std::abs(r), p);
      slopes.push_back(p * samples.weights[i] * std::pow(std::abs(r), p) / r);
    }
    const double root = std::min(1.0, 2 / p);
    for (double& slope : slopes) slope *= root * std::pow(sum, root - 1);
    EXPECT_THAT(gradient_of(samples, slopes, 0.3, x), Each(DoubleNear(0, 1e-6))) << p;
    double penalty = 0;
    for (std::size_t j = 0; j < samples.columns; ++j) penalty += 0.3 * x[j] * x[j];
    EXPECT_NEAR(objective, std::pow(sum, root) + penalty, 1e-10);
  }
}

// The best approximation of t⁸ of lower degree is off by the Chebyshev polynomial T₈ / 2⁷.
TEST_P(Fits, FindChebyshevsPolynomial) {
  FitCase samples{8};
  for (int i = 0; i <= 64; ++i) {
    const double t = std::cos(i * std::acos(-1.0) / 64);
    for (int j = 0; j < 8; ++j) samples.entries.push_back(std::pow(t, j));
    samples.targets.push_back(std::pow(t, 8));
  }
  EXPECT_NEAR(std::sqrt(solve(samples.norm_fit(kInf))), 1.0 / 128, 1e-10);
  EXPECT_THAT(x, Pointwise(DoubleNear(1e-8), Numbers{-1.0 / 128, 0, 0.25, 0, -1.25, 0, 2, 0}));
}

TEST_P(Fits, IgnoreWildSamplesAtPOfOne) {
  FitCase samples{1};
  for (int i = 0; i < 30; ++i) {
    samples.entries.push_back(i);
    samples.targets.push_back(i % 7 == 3 ? 1e12 : 2 * i - 5);
  }
  solve(samples.norm_fit(1, 0, true));
  EXPECT_THAT(x, Pointwise(DoubleNear(1e-6), {2, -5}));
}

TEST_P(Fits, DependNeitherOnUnitsNorOnRepeatedColumns) {
  const FitCase plain = noisy_samples(3, 25, 2);
  FitCase awkward{4, {}, plain.targets, plain.weights};
  for (std::size_t i = 0; i < plain.rows(); ++i) {
    const double a = plain.at(i, 0);
    const double b = plain.at(i, 1);
    awkward.entries.insert(awkward.entries.end(), {1e9 * a, 1e-9 * b, a / 3 + b, 0});
  }
  for (const double p : kPowers) {
    const double objective = solve(plain.norm_fit(p));
    EXPECT_NEAR(solve(awkward.norm_fit(p)), objective, 1e-8 * objective) << p;
  }
}

TEST_P(Fits, FitExactlyWhereTheyCan) {
  const FitCase wide = noisy_samples(4, 3, 6);
  for (const double p : kPowers) {
    solve(wide.norm_fit(p));
    for (std::size_t i = 0; i < 3; ++i) EXPECT_NEAR(wide.prediction(i, x), wide.targets[i], 1e-9);
    EXPECT_EQ(solve(FitCase{2}.norm_fit(p, 1, true)), 0);
    EXPECT_THAT(x, Each(0));
  }
}

TEST_P(Fits, GiveEachGroupItsLogOdds) {
  const FitCase samples{1, {0, 0, 1, 1, 9}, {1, 0, 1, -1, std::nan("")}, {1, 3, 4, 2, 0}};
  solve(samples.logistic_fit());
  EXPECT_THAT(x, Pointwise(DoubleNear(1e-9), {std::log(6.0), -std::log(3.0)}));
}

TEST_P(Fits, MakeTheLogisticGradientVanish) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    const FitCase samples = with_labels(noisy_samples(seed, 120, 1 + seed));
    const double ridge = 0.5 * (seed % 3);
    solve(samples.logistic_fit(ridge));
    Numbers slopes;
    for (std::size_t i = 0; i < samples.rows(); ++i) {
      const double probability = 1 / (1 + std::exp(-samples.prediction(i, x)));
      slopes.push_back(samples.weights[i] * (probability - samples.targets[i]));
    }
    EXPECT_THAT(gradient_of(samples, slopes, ridge, x), Each(DoubleNear(0, 1e-8))) << seed;
  }
}

TEST_P(Fits, AdviseARidgeForSeparableClasses) {
  const FitCase apart{1, {1, 2, 3, 4}, {0, 0, 1, 1}};
  expect_divergence(apart.logistic_fit(), "separable");
  solve(apart.logistic_fit(1e-12));
  EXPECT_NEAR(-x[1] / x[0], 2.5, 1e-6);
  expect_divergence(FitCase{1, {1, 2, 2, 3}, {0, 0, 1, 1}}.logistic_fit(), "separable");
  expect_divergence(FitCase{1, {1, 2}, {1, 1}}.logistic_fit(1), "labels are the same");
}

TEST_P(Fits, NoticeThatAFewSamplesAloneAreSeparable) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    FitCase samples = with_labels(noisy_samples(seed, 80, 4));
    for (std::size_t i = 0; i < samples.rows(); ++i) {
      double* last_two = &samples.entries[4 * i + 2];
      if (i > seed) last_two[0] = last_two[1] = 0;
      last_two[0] = std::copysign(last_two[0], samples.targets[i] - 0.5);
    }
    expect_divergence(samples.logistic_fit(), "separable");
  }
}

TEST_P(Fits, TakeNeitherANarrowOverlapNorAWildSampleForSeparation) {
  solve(FitCase{1, {1, 2.000001, 2, 3}, {0, 0, 1, 1}}.logistic_fit());
  solve(FitCase{1, {1, 2, 3, 4}, {0, 1, 0, 1}}.logistic_fit());
  const Numbers tame = x;
  solve(FitCase{1, {1, 2, 3, 4, 1e14}, {0, 1, 0, 1, 1}}.logistic_fit());
  EXPECT_THAT(x, Pointwise(DoubleNear(1e-7), tame));
}

TEST_P(Fits, TakePaddedFloatColumnsInTheDevicesMemory) {
  const FitCase samples = noisy_samples(5, 33, 3);
  std::vector<float> padded(3 * 40, std::nanf(""));
  for (std::size_t k = 0; k < samples.entries.size(); ++k) {
    padded[k % 3 * 40 + k / 3] = static_cast<float>(samples.entries[k]);
  }
  const Vector<float> matrix(device(), padded);
  const Vector<float> targets(device(),
                              std::vector<float>(samples.targets.begin(), samples.targets.end()));
  Vector<float> coefficients(device(), 3);
  for (const double p : {1.0, 3.0, kInf}) {
    const NormFit<float> fit{
        {matrix.data(), 33, 3, Layout::column_major, 40, matrix.memory()}, targets, {}, p};
    const FitResult found = FitSolver<float>(device()).solve(fit, coefficients);
    EXPECT_EQ(found.status, Status::solved);
    EXPECT_EQ(found.through_host, on_gpu());
    solve(NormFit<double>{samples.matrix(), samples.targets, {}, p});
    EXPECT_THAT(coefficients.to_host(), Pointwise(DoubleNear(1e-4), x));
  }
}

TEST_P(Fits, DoNotChaseTheRoundingOfDependentFloatColumns) {
  const FitCase samples = noisy_samples(7, 40, 2);
  std::vector<float> entries;
  for (std::size_t i = 0; i < samples.rows(); ++i) {
    const auto a = static_cast<float>(samples.at(i, 0));
    const auto b = static_cast<float>(samples.at(i, 1));
    entries.insert(entries.end(), {a, b, a / 3 + 0.7F * b});
  }
  const std::vector<float> targets(samples.targets.begin(), samples.targets.end());
  std::vector<float> coefficients(3);
  for (const double p : kPowers) {
    const FitResult result = FitSolver<float>(device()).solve(
        NormFit<float>{{entries.data(), 40, 3, Layout::row_major}, targets, {}, p}, coefficients);
    EXPECT_EQ(result.status, Status::solved) << p;
    EXPECT_NEAR(result.objective / solve(NormFit<double>{samples.matrix(), samples.targets, {}, p}),
                1, 1e-5);
  }
}

TEST_P(Fits, EndAtEachLimit) {
  const FitCase samples = with_labels(noisy_samples(6, 50, 3));
  const auto expect_ends = [&](const auto& fit) {
    EXPECT_EQ(run(fit, {.max_iterations = 2}).status, Status::iteration_limit);
    EXPECT_EQ(run(fit, {.tolerance = 0, .max_iterations = 2}).status, Status::unchecked);
    EXPECT_EQ(run(fit, {.time_limit = 0}).status, Status::time_limit);
    EXPECT_THAT(x, Each(0));
    std::stop_source source;
    const FitResult result =
        run(fit, {.stop = source.get_token(),
                  .on_progress = [&](const Progress&) { source.request_stop(); }});
    EXPECT_EQ(result.status, Status::interrupted);
    EXPECT_EQ(result.iterations, 1);
  };
  expect_ends(samples.norm_fit(1));
  expect_ends(samples.logistic_fit());
}

TEST_P(Fits, RefuseBadInputAndLeaveTheCoefficientsAlone) {
  const auto expect_refusal = [&](const auto& fit, const char* message) {
    EXPECT_THAT(refusal_of([&] { run(fit); }), HasSubstr(message));
    EXPECT_THAT(x, Each(7));
  };
  const FitCase good{1, {1, 2}, {0, 1}};
  expect_refusal(good.norm_fit(0.99), "p is 0.99");
  expect_refusal(good.norm_fit(std::nan("")), "p is nan");
  expect_refusal(good.logistic_fit(-1), "ridge is -1");
  expect_refusal(FitCase{1, {1, kInf}, {0, 1}}.norm_fit(2), "matrix has inf at (1, 0)");
  expect_refusal(FitCase{1, {1, 2}, {0, kInf}}.norm_fit(2), "targets[1] is inf");
  expect_refusal(FitCase{1, {1, 2}, {0, 2}}.logistic_fit(), "labels[1] is 2");
  expect_refusal(FitCase{1, {1, 2}, {0, 1}, {1, -1}}.logistic_fit(), "weights[1] is -1");
  expect_refusal(FitCase{1, {1, 2}, {0, 1}, {1}}.norm_fit(2), "weights has 1 entries");
  expect_refusal(FitCase{200'000}.norm_fit(2), "past the limit");
  x.resize(1);
  EXPECT_THAT(refusal_of([&] { FitSolver<double>(device()).solve(good.logistic_fit(), x); }),
              HasSubstr("and the intercept"));
}

INSTANTIATE_TEST_SUITE_P(Backends, Fits, every_backend(), backend_label);

}  // namespace
}  // namespace stiction::testing
