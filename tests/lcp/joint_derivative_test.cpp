// The derivatives of batches in joint space, against finite differences.

#include <gmock/gmock.h>

#include <numeric>

#include "lcp/joint_derivative_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

using JointArray = std::vector<double> JointWorlds<double>::*;
constexpr std::array<JointArray, 8> kJointArrays{
    &JointWorlds<double>::mass,   &JointWorlds<double>::jacobian,   &JointWorlds<double>::velocity,
    &JointWorlds<double>::target, &JointWorlds<double>::compliance, &JointWorlds<double>::mu,
    &JointWorlds<double>::lower,  &JointWorlds<double>::upper};

class JointDerivative : public JointDerivativeCase {
 protected:
  static double product(const std::vector<double>& a, const std::vector<double>& b, int world,
                        int worlds) {
    const auto each = static_cast<int>(a.size()) / worlds;
    const auto first = a.begin() + world * each;
    return std::inner_product(first, first + each, b.begin() + world * each, 0.0);
  }

  /// A change of one array that keeps its zeros, M symmetric, and a contact's tangents alike.
  static std::vector<double> direction(const Worlds& given, JointArray array) {
    std::vector<double> change = given.*array;
    const int size = given.shape.freedoms;
    for (int at = 0; at < static_cast<int>(change.size()); ++at) {
      int key = array == &Worlds::compliance ? at % given.rows / 3 : at;
      if (array == &Worlds::mass) key = at % size + at / size % size;
      change[at] = std::isfinite(change[at]) ? change[at] * std::sin(3 * key + 1) : 0;
    }
    return change;
  }

  static void expect_finite_differences(Worlds given, const Worlds& seeds) {
    constexpr double kStep = 1e-6;
    const int worlds = given.shape.worlds;
    given.solve(device(), {.tolerance = 1e-13});
    const Worlds gradients = differentiate(given, seeds);
    for (std::size_t index = 0; index < kJointArrays.size(); ++index) {
      const JointArray array = kJointArrays[index];
      const std::vector<double> change = direction(given, array);
      std::vector<double> slopes(worlds);
      for (const double step : {kStep, -kStep}) {
        Worlds moved = given;
        for (std::size_t at = 0; at < change.size(); ++at) (moved.*array)[at] += step * change[at];
        moved.solve(Device::cpu(1), {.tolerance = 1e-13});
        for (int world = 0; world < worlds; ++world) {
          slopes[world] += (product(seeds.impulses, moved.impulses, world, worlds) +
                            product(seeds.after, moved.after, world, worlds)) /
                           (2 * step);
        }
      }
      for (int world = 0; world < worlds; ++world) {
        EXPECT_EQ(gradients.results[world].status, Status::solved);
        EXPECT_NEAR(product(gradients.*array, change, world, worlds), slopes[world],
                    2e-5 * (1 + std::abs(slopes[world])))
            << "array " << index << " of world " << world;
      }
    }
  }

  static Worlds seeds_for(Worlds given) {
    std::mt19937 random(1);
    const auto draw = [&] { return std::normal_distribution<>()(random); };
    std::ranges::generate(given.impulses, draw);
    std::ranges::generate(given.after, draw);
    return given;
  }
};
INSTANTIATE_TEST_SUITE_P(On, JointDerivative, every_backend(), backend_label);

TEST_P(JointDerivative, SmallWorldsAgreeWithFiniteDifferences) {
  for (const JointShape& shape :
       {JointShape{.worlds = 12}, JointShape{6, 15, 5, 9, 4, 1}, JointShape{3, 37, 9, 10, 20, 2}}) {
    const Worlds given(shape);
    expect_finite_differences(given, seeds_for(given));
  }
}

TEST_P(JointDerivative, RedundantContactsShareTheirGradients) {
  for (const double sideways : {0.1, 2.0}) {
    Worlds given = twin_contacts(sideways);
    given.solve(device(), {.tolerance = 1e-12});
    Worlds seeds = given;
    seeds.after = {0, 1, 0};
    // Half of this asks which contact bears the load, and has no answer.
    seeds.impulses = {1, 0, 0, 0, 0, 0};
    const Worlds gradients = differentiate(given, seeds);
    const bool slides = sideways > 0.5;
    EXPECT_NEAR(gradients.velocity[0], slides ? 0 : -0.5, 1e-5);
    EXPECT_NEAR(gradients.velocity[1], slides ? 1 : 0, 1e-5);
    EXPECT_NEAR(gradients.mu[0] + gradients.mu[1], slides ? -1 : 0, 1e-5);
    EXPECT_THAT(gradients.target, ::testing::Each(::testing::DoubleNear(0, 1)));
  }
}

TEST_P(JointDerivative, SpinAtItsBoundDoesNotStallRedundantContacts) {
  for (const double rounding : {0.0, 1e-17, 1e-8}) {
    SCOPED_TRACE(rounding);
    // The second freedom is the spin. The two normals are parallel but for rounding.
    Worlds given({.freedoms = 3, .contacts = 2, .bounded_rows = 1});
    given.mass = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    given.jacobian = {0.6,  0, 0.8, 0, 0, 0, 0, 0,        0, 0.42, 0,
                      0.56, 0, 0,   0, 0, 0, 0, rounding, 1, 0};
    given.velocity = {-1.02, 1.01, -1.36};
    given.target = given.compliance = std::vector<double>(7);
    given.mu = {0, 0};
    given.lower = {-0.01};
    given.upper = {0.01};
    given.scaled_by = {0};
    Worlds seeds = given;
    seeds.after = {0, 0, 1};
    given.impulses = {1, 0, 0, 1, 0, 0, -0.01};
    const Worlds gradients = differentiate(given, seeds);
    EXPECT_EQ(gradients.results[0].status, Status::solved);
    EXPECT_NEAR(gradients.velocity[2], 0.36, 1e-5);
  }
}

TEST_P(JointDerivative, SoftTangentsDoNotMakeTheirNormalsRigid) {
  for (const double tangents : {0.0, 1.0, 1e8}) {
    Worlds given = twin_contacts(0);
    given.compliance = {1e-3, tangents, tangents, 1e-3, tangents, tangents};
    given.solve(device(), {.tolerance = 1e-12});
    Worlds seeds = twin_contacts(0);
    seeds.impulses = {1, 0, 0, -1, 0, 0};
    EXPECT_NEAR(differentiate(given, seeds).target[0], 1e3, 1e-6) << tangents;
  }
}

TEST_P(JointDerivative, TangentsOfMereRoundingGiveFrictionNoGradient) {
  Worlds given({.freedoms = 2, .contacts = 1, .bounded_rows = 0});
  given.mass = {1, 0, 0, 1};
  given.jacobian = {1, 0, 0, 1e-17, 0, 0};
  given.velocity = {-1, 1};
  given.target = given.compliance = std::vector<double>(3);
  given.mu = {0.5};
  Worlds seeds = given;
  seeds.impulses = {0, 1, 0};
  given.impulses = {1, 0, 0};
  const Worlds gradients = differentiate(given, seeds);
  EXPECT_EQ(gradients.results[0].status, Status::solved);
  EXPECT_EQ(gradients.mu[0], 0);
}

TEST_P(JointDerivative, SlopeOnWhichFrictionCancelsAForceIsNotSingular) {
  for (const double sign : {1.0, -1.0}) {
    // With μ = 1, the whole impulse lies along one freedom.
    Worlds given({.freedoms = 2, .contacts = 1, .bounded_rows = 0});
    given.mass = {1, 0, 0, 1};
    given.jacobian = {1, 1, 1, -1, 0, 0};
    given.velocity = {2 * sign - 0.5, -2 * sign - 0.5};
    given.target = given.compliance = std::vector<double>(3);
    given.mu = {1};
    expect_finite_differences(given, seeds_for(given));
  }
}

TEST_P(JointDerivative, SmallJamWithoutADerivativeIsStalled) {
  // As in Painlevé's paradox, the sliding impulse does not change the normal velocity.
  Worlds given({.freedoms = 2, .contacts = 1, .bounded_rows = 0});
  given.mass = {1, 0, 0, 1};
  given.jacobian = {0.6, 0.8, 2, 1, 0, 0};
  given.velocity = {4, -3};
  given.target = given.compliance = std::vector<double>(3);
  given.mu = {0.5};
  given.impulses = {1, -0.5, 0};
  const Worlds gradients = differentiate(given, seeds_for(given));
  EXPECT_LT(gradients.results[0].error, 1e-12);
  EXPECT_EQ(gradients.results[0].status, Status::stalled);
  EXPECT_THAT(gradients.velocity, ::testing::Each(0));
}

TEST_P(JointDerivative, FrictionHasAGradientAtZero) {
  Worlds given = twin_contacts(2);
  given.mu = {0, 0};
  given.solve(device(), {.tolerance = 1e-12});
  Worlds seeds = twin_contacts(0);
  seeds.after = {0, 1, 0};
  const Worlds gradients = differentiate(given, seeds);
  EXPECT_NEAR(gradients.mu[0] + gradients.mu[1], -1, 1e-6);
}

TEST_P(JointDerivative, SmallBadOrUnsolvedWorldsGetZerosAndAStatus) {
  Worlds given({.worlds = 3});
  given.solve(device(), {});
  const Worlds good = differentiate(given, seeds_for(given));
  given.mass[0] = NAN;
  given.impulses[given.rows] += 10;
  const Worlds found = differentiate(given, seeds_for(given));
  EXPECT_EQ(found.results[0].status, Status::invalid_input);
  EXPECT_EQ(found.results[1].status, Status::stalled);
  for (const JointArray array : kJointArrays) {
    const auto each = static_cast<int>((found.*array).size()) / 3;
    EXPECT_THAT(Worlds::part(found.*array, 0, 2 * each), ::testing::Each(0));
    EXPECT_EQ(Worlds::part(found.*array, 2, each), Worlds::part(good.*array, 2, each));
  }
}

}  // namespace
}  // namespace stiction::testing
