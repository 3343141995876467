// The error measures, against known values and against their textbook form.

#include <gtest/gtest.h>

#include "support/random_case.hpp"

namespace stiction::testing {
namespace {

TEST(Certificate, ScalesImpulsesByTheDiagonal) {
  // w = 49 and ρz = 50, but z alone is only 5e-5.
  const DenseCase<double> problem{.matrix = {1e6}, .q = {-1}};
  EXPECT_NEAR(problem.error({5e-5}), 49, 1e-12);
  EXPECT_NEAR(problem.error({5e-5}, ErrorMeasure::plain), 5e-5, 1e-18);
}

TEST(Certificate, IsAbsoluteWhereNothingIsNeeded) {
  EXPECT_EQ((DenseCase<double>{.matrix = {2}, .q = {0}}.error({3})), 6);
}

TEST(Certificate, AHugeImpulseDoesNotHideItsVelocity) {
  EXPECT_NEAR((DenseCase<double>{.matrix = {0}, .q = {-1}}.error({1e30})), 1, 2e-14);
  const DenseCase<double> contact{.matrix = std::vector<double>(9), .q = {-1, 0, 0}, .mu = {0.5}};
  EXPECT_NEAR(contact.error({1e30, 0, 0}), 1, 2e-14);
  EXPECT_GT(contact.error({1e30, 0.5e30, 0}), 0.5);
}

TEST(Certificate, HoldsWhereSquaresOverflowOrVanish) {
  for (const double size : {1e-200, 1e200}) {
    const DenseCase<double> problem{.matrix = {1, 0, 0, 1}, .q = {-3 * size, 4 * size}};
    EXPECT_NEAR(problem.error({0, 0}, ErrorMeasure::plain), 0.6, 1e-15);
    EXPECT_NEAR(problem.error({size, 0}), 2.0 / 3, 1e-13);
  }
}

TEST(Certificate, DoesNotVanishWhereTheNormOfQOverflows) {
  const DenseCase<double> problem{.matrix = {1, 0, 0, 1}, .q = {-1.5e308, 1.5e308}};
  EXPECT_GE(problem.error({0, 0}), std::sqrt(0.5));
}

TEST(Certificate, IsInfiniteForImpulsesThatAreNotFinite) {
  const DenseCase<double> problem{.matrix = {1}, .q = {1}};
  EXPECT_TRUE(std::isinf(problem.error({std::numeric_limits<double>::quiet_NaN()})));
}

TEST(Certificate, EqualsTheDistanceToTheConeProjection) {
  Noise noise(3);
  for (int trial = 0; trial < 1000; ++trial) {
    const double mu = noise.below(5) / 2.0;
    const std::vector<double> r = noise.vector<double>(3);
    const std::vector<double> u = noise.vector<double>(3);
    const double v0 = r[0] - u[0] - mu * std::hypot(u[1], u[2]);
    const double slip = std::hypot(r[1] - u[1], r[2] - u[2]);
    const bool inside = v0 >= 0 && slip <= mu * v0;
    const double height = inside ? v0 : std::max(v0 + mu * slip, 0.0) / (1 + mu * mu);
    const double shrink = inside ? 1 : mu * height / slip;
    const double expected =
        std::hypot(r[0] - height, r[1] - shrink * (r[1] - u[1]), r[2] - shrink * (r[2] - u[2]));

    const DenseCase<double> problem{.matrix = std::vector<double>(9), .q = u, .mu = {mu}};
    EXPECT_NEAR(problem.error(r, ErrorMeasure::plain) * std::hypot(u[0], u[1], u[2]), expected,
                1e-14);
  }
}

}  // namespace
}  // namespace stiction::testing
