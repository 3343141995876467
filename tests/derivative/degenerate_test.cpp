// Where the derivative does not exist: what docs/derivatives.md promises.

#include <cmath>
#include <numbers>

#include "derivative/derivative_case.hpp"

namespace stiction::testing {
namespace {

// It joins two rows into one island, whose margins they then share, and changes no digit.
constexpr double kTouch = 1e-30;

TEST(DerivativeAtAKink, KeepsATouchingRowClosed) {
  for (const double noise : {0.0, 1e-17, -1e-17}) {
    const DenseCase<double> problem{.matrix = {2, kTouch, 0, 4}, .q = {-2, noise}};
    const Slopes<double> slopes = slopes_of(problem, {1, 0}, {1, 1});
    EXPECT_EQ(slopes.result.kinks, 1);
    EXPECT_LT(distance(slopes.q, Numbers{-0.5, -0.25}), 1e-14);
  }
}

TEST(DerivativeNearAKink, KeepsTheStateOfARoughSolveAndDoubtsIt) {
  const DenseCase<double> problem{.matrix = {1, kTouch, 0, 1}, .q = {-1, 5e-5}};
  const Slopes<double> rough = slopes_of(problem, {1 + 1e-5, 0}, {1, 1});
  EXPECT_EQ(rough.result.kinks, 1);
  EXPECT_EQ(rough.q[1], 0);
  EXPECT_EQ(slopes_of(problem, {1, 0}, {1, 1}).result.kinks, 0);
}

TEST(DerivativeNearAKink, IsNotMovedByAnImpactInAnotherIsland) {
  const DenseCase<double> problem{.matrix = {1, 0, 0, 1}, .q = {-1e9, 1}};
  const Slopes<double> slopes = slopes_of(problem, {1e9 + 1e4, 0}, {1, 1});
  EXPECT_EQ(slopes.result.kinks, 0);
  EXPECT_LT(distance(slopes.q, Numbers{-1, 0}), 1e-14);
}

TEST(DerivativeNearAKink, IsNotMovedByAWideOpenRow) {
  for (const double gap : {1e3, 1e7, 1e18}) {
    const DenseCase<double> problem{.matrix = {1, 0, 0, 0, 1, 0, 0, 0, 1}, .q = {-1, 0.01, gap}};
    const Slopes<double> slopes = slopes_of(problem, {1 + 1e-5, 0, 0}, {1, 1, 1});
    EXPECT_EQ(slopes.result.kinks, 0) << gap;
    EXPECT_LT(distance(slopes.q, Numbers{-1, 0, 0}), 1e-14) << gap;
    EXPECT_THROW(slopes_of(problem, {0, 0, 0}, {1, 1, 1}), InputError) << gap;
  }
}

TEST(DerivativeAtAKink, KeepsAContactOnItsConeSticking) {
  const Slopes<double> slopes = slopes_of(unit_contact({-2, 1, 0}, 0.5), {2, -1, 0}, {1, 2, 3});
  EXPECT_EQ(slopes.result.kinks, 1);
  EXPECT_LT(distance(slopes.q, Numbers{-1, -2, -3}), 1e-14);
  EXPECT_EQ(slopes.mu[0], 0);
}

TEST(DerivativeAtAKink, KeepsAGrazingContactSliding) {
  const Slopes<double> slopes = slopes_of(unit_contact({0, 1, 0}, 0.5), {0, 0, 0}, {1, 1, 1});
  EXPECT_EQ(slopes.result.kinks, 1);
  EXPECT_LT(distance(slopes.q, Numbers{-0.5, 0, 0}), 1e-14);
}

TEST(DerivativeAtAKink, ReportsABoundScaledByAnImpulseThatCrossesZero) {
  const DenseCase<double> problem{.matrix = {1, 0, 0, 1},
                                  .q = {0, -1},
                                  .lower = {-kInf, -0.5},
                                  .upper = {kInf, 0.5},
                                  .scaled_by = {-1, 0}};
  const Slopes<double> slopes = slopes_of(problem, {0, 0}, {0, 1});
  EXPECT_EQ(slopes.result.kinks, 1);
  EXPECT_LT(distance(slopes.q, Numbers{-0.5, 0}), 1e-14);
}

TEST(DerivativeAtAKink, TakesAZeroBoundThatScalesAnotherToMoveInwards) {
  const DenseCase<double> problem{.matrix = {1, 0, 0, 1},
                                  .q = {1, -1},
                                  .lower = {0, -0.5},
                                  .upper = {kInf, 0.5},
                                  .scaled_by = {-1, 0}};
  EXPECT_EQ(slopes_of(problem, {0, 0}, {0, 1}).lower, (Numbers{0.5, 0}));
}

TEST(DerivativeOfRowsThatScaleEachOther, IsZero) {
  const DenseCase<double> problem{.matrix = {1, 0, 0, 1},
                                  .q = {-1, 1},
                                  .lower = {-0.5, -0.5},
                                  .upper = {0.5, 0.5},
                                  .scaled_by = {1, 0}};
  const Slopes<double> slopes = slopes_of(problem, {0, 0}, {1, 1});
  EXPECT_EQ(slopes.q, Numbers(2));
  EXPECT_EQ(slopes.upper, Numbers(2));
  EXPECT_EQ(slopes.result.kinks, 0);
}

TEST(SingularDerivative, IsThePseudoInverseAndSaysWhatItLeftOut) {
  const DenseCase<double> twins{.matrix = {1, 1, 1, 1}, .q = {-2, -2}};
  const Slopes<double> sum = slopes_of(twins, {0.5, 1.5}, {1, 1});
  EXPECT_TRUE(sum.result.singular);
  EXPECT_LT(sum.result.unresolved, 1e-12);
  EXPECT_LT(distance(sum.q, Numbers{-0.5, -0.5}), 1e-12);

  const Slopes<double> first = slopes_of(twins, {0.5, 1.5}, {1, 0});
  EXPECT_NEAR(first.result.unresolved, std::sqrt(0.5), 1e-12);
  EXPECT_LT(distance(first.q, Numbers{-0.25, -0.25}), 1e-12);
}

TEST(SingularDerivative, OfAZeroMatrixIsZero) {
  const Slopes<double> slopes = slopes_of(DenseCase<double>{.matrix = {0}, .q = {0}}, {1}, {1});
  EXPECT_TRUE(slopes.result.singular);
  EXPECT_NEAR(slopes.result.unresolved, 1, 1e-12);
  EXPECT_NEAR(slopes.q[0], 0, 1e-12);
}

TEST(SingularDerivative, TakesItsRankFromTheCutoff) {
  const DenseCase<double> near_twins{.matrix = {1, 1 - 1e-8, 1 - 1e-8, 1}, .q = {-2, -2}};
  const Slopes<double> sharp = slopes_of(near_twins, {1, 1}, {1, -1});
  EXPECT_FALSE(sharp.result.singular);
  EXPECT_NEAR(sharp.q[0], -1e8, 10);
  const Slopes<double> blunt = slopes_of(near_twins, {1, 1}, {1, -1}, {.cutoff = 1e-5});
  EXPECT_TRUE(blunt.result.singular);
  EXPECT_NEAR(blunt.q[0], 0, 1e-9);
}

TEST(SingularDerivative, SurvivesANegativeEigenvalueAtTheCutoff) {
  const double twin = 1 + 1e-6 * std::numbers::sqrt2;
  const DenseCase<double> noisy{.matrix = {1, twin, twin, 1}, .q = {-2, -2}};
  const Slopes<double> slopes = slopes_of(noisy, {1, 1}, {1, 1}, {.cutoff = 1e-6});
  EXPECT_TRUE(slopes.result.singular);
  EXPECT_LT(distance(slopes.q, Numbers{-0.5, -0.5}), 1e-5);
}

TEST(SingularDerivative, SurvivesComplexEigenvaluesAtTheCutoff) {
  const DenseCase<double> problem{.matrix = {1, 0, 0, 0, 0, 1e-6, 0, -1e-6, 0},
                                  .q = {-1, -1e-6, 1e-6}};
  const Slopes<double> slopes = slopes_of(problem, {1, 1, 1}, {1, 1e-9, 0}, {.cutoff = 1e-6});
  EXPECT_TRUE(slopes.result.singular);
  EXPECT_LT(distance(slopes.q, Numbers{-1, 0, 0}), 1e-6);
}

/// Piles of three boxes, each on four corners, whose top boxes are shoved along the ground.
struct Piles {
  std::vector<RigidBody<double>> bodies;
  std::vector<Contact<double>> contacts;

  Piles(int count, double shove) {
    for (int box = 0; box < 3 * count; ++box) {
      const int level = box % 3;
      const double speed = level == 2 ? shove : 0;
      bodies.push_back({.inverse_mass = {0.7, 0.7, 0.7},
                        .inverse_inertia = {1.9, 2.1, 1.3},
                        .centre = {0, 0, 0.3 * level + 0.15},
                        .velocity = {.linear = {0.8 * speed, 0.6 * speed, -1}}});
      for (int corner = 0; corner < 4; ++corner) {
        contacts.push_back({.a = box,
                            .b = level == 0 ? kGround : box - 1,
                            .point = {corner < 2 ? 0.9 : -0.9, corner % 2 - 0.5, 0.3 * level},
                            .normal = {0, 0, 1},
                            .mu = 0.4});
      }
    }
  }

  [[nodiscard]] SparseFrictionArrays<double> problem() const {
    return assemble(BodyProblem<double>{bodies, contacts});
  }

  /// J v for random velocities v. A loss with that gradient sees only the net impulse on each body,
  /// and q can move along it without pulling a body apart.
  [[nodiscard]] Numbers rigid_motion(Noise& noise) const {
    Piles moving = *this;
    for (RigidBody<double>& body : moving.bodies) {
      body.velocity = {{noise(), noise(), noise()}, {noise(), noise(), noise()}};
    }
    return moving.problem().q;
  }
};

TEST(SingularDerivative, OfRestingBoxesMatchesDifferencesOfTheirMotion) {
  for (const int count : {1, 6}) {  // a dense and a sparse factorisation
    const Piles piles(count, 0.1);
    const SparseFrictionArrays<double> problem = piles.problem();
    Noise noise(count);
    const Numbers g = piles.rigid_motion(noise);
    const Numbers direction = piles.rigid_motion(noise);
    const Numbers x = reference_impulses(problem);
    const Slopes<double> slopes = sparse_slopes_of(problem, x, g);
    EXPECT_TRUE(slopes.result.singular);
    EXPECT_LT(slopes.result.unresolved, 1e-10);

    SparseFrictionArrays<double> moved = problem;
    for (std::size_t i = 0; i < x.size(); ++i) moved.q[i] += 1e-4 * direction[i];
    const double rise = inner(g, reference_impulses(moved)) - inner(g, x);
    EXPECT_NEAR(inner(slopes.q, direction), rise / 1e-4, 1e-5);

    // Rounding to float makes W regular, with eigenvalues that mean nothing.
    const auto narrow = [](const Numbers& v) { return std::vector<float>(v.begin(), v.end()); };
    const Slopes<float> rounded =
        sparse_slopes_of<float>({problem.row_starts, problem.columns, narrow(problem.values),
                                 narrow(problem.q), narrow(problem.mu)},
                                narrow(x), narrow(g));
    EXPECT_TRUE(rounded.result.singular);
    EXPECT_LT(distance(rounded.q, slopes.q), 1e-4);
  }
}

// Whichever corners carry it, the friction under the top box is μ times its weight.
TEST(SingularDerivative, OfASlidingBoxIsThatOfCoulombsLaw) {
  for (const int count : {1, 6}) {
    const SparseFrictionArrays<double> problem = Piles(count, 2).problem();
    Numbers g(problem.q.size());
    for (int contact = 8; contact < 12; ++contact) {
      g[3 * contact + 1] = -0.8;
      g[3 * contact + 2] = -0.6;
    }
    const Slopes<double> slopes = sparse_slopes_of(problem, reference_impulses(problem), g);
    EXPECT_TRUE(slopes.result.singular);
    EXPECT_LT(slopes.result.unresolved, 1e-9);
    EXPECT_NEAR(std::accumulate(slopes.mu.begin(), slopes.mu.end(), 0.0), 1 / 0.7, 1e-9);
  }
}

}  // namespace
}  // namespace stiction::testing
