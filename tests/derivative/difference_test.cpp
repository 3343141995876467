// Where the derivative exists: against closed forms and finite differences.

#include "derivative/derivative_case.hpp"

namespace stiction::testing {
namespace {

using Case = DenseCase<double>;

/// Along a random direction in each of the problem's arrays.
void expect_differences(const Case& problem, const Numbers& x, Noise& noise) {
  const Numbers g = noise.vector<double>(x.size());
  const Slopes<double> slopes = slopes_of(problem, x, g);
  EXPECT_FALSE(slopes.result.singular);
  EXPECT_LT(slopes.result.unresolved, 1e-13);
  ASSERT_EQ(slopes.result.kinks, 0);

  const auto expect = [&](const char* name, Numbers Case::*array, const Numbers& gradient) {
    if (gradient.empty()) return;
    Numbers direction = noise.vector<double>(gradient.size());
    for (std::size_t i = 0; i < direction.size(); ++i) {
      // A μ of 0 cannot fall, and a bound of 0 may scale others by its absolute value.
      if ((problem.*array)[i] == 0) direction[i] = 0;
    }
    EXPECT_NEAR(inner(gradient, direction), difference(problem, x, g, array, direction), 2e-6)
        << name;
  };
  expect("q", &Case::q, slopes.q);
  expect("matrix", &Case::matrix, slopes.matrix);
  expect("mu", &Case::mu, slopes.mu);
  expect("lower", &Case::lower, slopes.lower);
  expect("upper", &Case::upper, slopes.upper);
}

TEST(Derivative, OfOneContactInEachStateMatchesDifferences) {
  struct State {
    Numbers q;
    int active_rows;
  };
  Noise noise(1);
  for (const auto& [q, active_rows] :
       {State{{1, 0.3, -0.2}, 0}, State{{-1, 0.1, -0.2}, 3}, State{{-1, 2, -1.5}, 2}}) {
    const Case problem{
        .matrix = {2, 0.3, -0.1, 0.2, 1.5, 0.4, 0.1, -0.3, 1}, .q = q, .mu = Numbers{0.6}};
    const Numbers x = exact_impulses(problem);
    EXPECT_EQ(slopes_of(problem, x, q).result.active_rows, active_rows);
    expect_differences(problem, x, noise);
  }
}

// r_n = -q_n, and r_t = μ q_n q_t/‖q_t‖.
TEST(Derivative, OfASlidingPointHasItsClosedForm) {
  const Slopes<double> slopes =
      slopes_of(unit_contact({-2, 3, 4}, 0.5), {2, -0.6, -0.8}, {0, 1, 0});
  EXPECT_LT(distance(slopes.q, Numbers{0.3, -16.0 / 125, 12.0 / 125}), 1e-14);
  EXPECT_NEAR(slopes.mu[0], -1.2, 1e-14);
}

TEST(Derivative, WithoutFrictionIsThatOfARisingMu) {
  const Slopes<double> sliding = slopes_of(unit_contact({-2, 3, 4}, 0), {2, 0, 0}, {1, 1, 0});
  EXPECT_LT(distance(sliding.q, Numbers{-1, 0, 0}), 1e-14);
  EXPECT_NEAR(sliding.mu[0], -1.2, 1e-14);

  const Slopes<double> resting = slopes_of(unit_contact({-2, 0, 0}, 0), {2, 0, 0}, {1, 1, 1});
  EXPECT_LT(distance(resting.q, Numbers{-1, 0, 0}), 1e-14);
  EXPECT_EQ(resting.mu[0], 0);
  EXPECT_EQ(resting.result.kinks, 0);
  EXPECT_EQ(resting.result.active_rows, 1);
}

TEST(Derivative, OfRandomProblemsMatchesDifferences) {
  for (const Kind kind : kKinds) {
    for (unsigned seed = 1; seed <= 16; ++seed) {
      SCOPED_TRACE(::testing::Message() << "kind " << static_cast<int>(kind) << ", seed " << seed);
      const Case problem =
          random_case({.kind = kind,
                       .units = static_cast<int>(2 * seed + 1),
                       .layout = seed % 2 == 0 ? Layout::row_major : Layout::column_major,
                       .symmetric = seed % 3 == 0,
                       .seed = seed});
      Noise noise(seed + 100);
      expect_differences(problem, exact_impulses(problem), noise);
    }
  }
}

TEST(Derivative, FollowsChainsOfScaledBounds) {
  // Row 2 is free and negative. It scales row 0, which scales 3, which scales 1. Row 5 follows 4,
  // which is at a bound of its own.
  Case problem = random_case({.units = 6});
  problem.q = {-9, 9, 2, 9, -9, -9};
  problem.lower = {-0.5, -0.7, -kInf, -0.9, 0, -0.3};
  problem.upper = {0.6, 0.2, kInf, 0.4, 0.8, 0.3};
  problem.scaled_by = {2, 3, -1, 0, -1, 4};
  const Numbers x = exact_impulses(problem);
  EXPECT_EQ(slopes_of(problem, x, x).result.active_rows, 1);
  Noise noise(2);
  expect_differences(problem, x, noise);
}

TEST(Derivative, OfAnLcpWithZerosOnItsDiagonalIsExact) {
  const Case problem{.matrix = {0, 2, -4, 0}, .q = {-2, 4}};
  const Slopes<double> slopes = slopes_of(problem, {1, 1}, {1, 3});
  EXPECT_LT(distance(slopes.q, Numbers{-1.5, 0.25}), 1e-14);
  EXPECT_FALSE(slopes.result.singular);
}

TEST(Derivative, OfASparseProblemMatchesDifferences) {
  // Enough active rows for a sparse factorisation, and room for a block that is not in use.
  SparseFrictionArrays<double> problem = random_sparse<double>({.contacts = 120, .scattered = 2});
  problem.columns.push_back(-1);
  problem.values.resize(problem.values.size() + 9, 1);
  const Numbers x = reference_impulses(problem);
  Noise noise(3);
  const Numbers g = noise.vector<double>(x.size());
  const Slopes<double> slopes = sparse_slopes_of(problem, x, g);
  EXPECT_GT(slopes.result.active_rows, 100);
  EXPECT_EQ(slopes.matrix.back(), 0);

  using Arrays = SparseFrictionArrays<double>;
  for (const auto& [array, gradient] : {std::pair{&Arrays::q, &slopes.q},
                                        {&Arrays::values, &slopes.matrix},
                                        {&Arrays::mu, &slopes.mu}}) {
    Numbers direction = noise.vector<double>(gradient->size());
    Arrays ahead = problem;
    Arrays behind = problem;
    for (std::size_t i = 0; i < direction.size(); ++i) {
      direction[i] *= (problem.*array)[i];
      (ahead.*array)[i] += 1e-5 * direction[i];
      (behind.*array)[i] -= 1e-5 * direction[i];
    }
    const double rise = inner(g, reference_impulses(ahead)) - inner(g, reference_impulses(behind));
    EXPECT_NEAR(inner(*gradient, direction), rise / 2e-5, 2e-6);
  }
}

TEST(Derivative, InFloatWithPaddingAgreesWithDouble) {
  for (const Kind kind : kKinds) {
    const Case problem = random_case({.kind = kind, .units = 20});
    const Numbers x = exact_impulses(problem);
    const Slopes<double> exact = slopes_of(problem, x, problem.q);

    const auto narrow = random_case({.kind = kind, .units = 20, .padding = 3}).as<float>();
    const Slopes<float> rounded = slopes_of(narrow, {x.begin(), x.end()}, narrow.q);
    EXPECT_LT(distance(rounded.q, exact.q), 1e-6);
    EXPECT_LT(distance(rounded.matrix, exact.matrix), 1e-6);
    EXPECT_LT(distance(rounded.mu, exact.mu), 1e-6);
    EXPECT_LT(distance(rounded.lower, exact.lower), 1e-6);
  }
}

TEST(Derivative, DoesNotDependOnUnits) {
  const Case problem = random_case({.kind = Kind::friction, .units = 12});
  const Numbers x = exact_impulses(problem);
  const Slopes<double> plain = slopes_of(problem, x, problem.q);
  for (const double mass : {1e-14, 1e14}) {
    Case scaled = problem;
    Numbers impulses = x;
    Numbers g = problem.q;
    for (double& entry : scaled.matrix) entry /= mass;
    for (double& entry : impulses) entry *= mass;
    for (double& entry : g) entry /= mass;
    const Slopes<double> slopes = slopes_of(scaled, impulses, g);
    EXPECT_LT(distance(slopes.q, plain.q), 1e-12);
    EXPECT_LT(distance(slopes.mu, plain.mu), 1e-12);
  }
}

}  // namespace
}  // namespace stiction::testing
