// The derivatives of batches in joint space whose masses, lengths or compliances differ widely,
// against closed forms.

#include <gmock/gmock.h>

#include <Eigen/Geometry>

#include "lcp/joint_derivative_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

class JointDerivativeAtScale : public JointDerivativeCase {
 protected:
  /// A unit mass on an `arm` lies on a lighter one, by two rows that are one and the same. Its
  /// speed is the sum of the lower row's target and the upper rows' mean one, and the lighter one's
  /// is the first of those. The loss has a multiple of that. Returns the gradient by the targets.
  template <class T>
  static std::pair<Status, std::vector<T>> by_targets_under_a_load(double ratio, T arm,
                                                                   T multiple) {
    const std::vector<T> mass{static_cast<T>(1 / ratio), 0, 0, arm * arm};
    const std::vector<T> jacobian{1, 0, -1, arm, -1, arm};
    const std::vector<T> velocity{0, -1 / arm};
    const std::vector<T> lower(3, 0);
    const std::vector<T> upper(3, INFINITY);
    const std::vector<T> impulses{1, 0.5, 0.5};
    const std::vector<T> seeds{multiple, arm};
    std::vector<T> by_target(3);
    std::vector<Result> results(1);
    JointSpaceDerivative<T> derivative(device());
    derivative.enqueue({1, 2, 0, 3, mass, jacobian, velocity, {}, {}, {}, lower, upper}, impulses,
                       {.velocities = seeds}, {.target = by_target}, results);
    device().synchronize();
    return {results[0].status, by_target};
  }

  template <class T>
  static void expect_true_under_a_load() {
    for (const auto& [arm, multiple] : {std::pair<T, T>{1, 0}, {1, 1}, {1.0 / 128, 0}, {64, 10}}) {
      for (int power = 0; power < 30; ++power) {
        const double ratio = std::pow(3, power);
        SCOPED_TRACE(::testing::Message() << ratio << ' ' << arm << ' ' << multiple);
        const auto [status, by_target] = by_targets_under_a_load<T>(ratio, arm, multiple);
        EXPECT_EQ(status, Status::solved);
        EXPECT_NEAR(by_target[0], 1 + multiple, 1e-6 * (1 + multiple));
        EXPECT_NEAR(by_target[1] + by_target[2], 1, 1e-6 * (1 + multiple));
      }
    }
  }

  /// The rows hold the last freedom, however light the first `light` are. So its new velocity must
  /// not follow its old one.
  static void expect_held(const Eigen::VectorXd& inertias, int light, const Eigen::MatrixXd& rows,
                          int open = 0) {
    for (int power = 0; power < 30; ++power) {
      const double ratio = std::pow(3, power);
      Eigen::VectorXd scaled = inertias;
      scaled.head(light) /= ratio;
      EXPECT_NEAR(by_velocity<float>(scaled, rows, open).tail(1)[0], 0, 1e-6) << ratio;
      EXPECT_NEAR(by_velocity<double>(scaled, rows, open).tail(1)[0], 0, 1e-9) << ratio;
    }
  }

  /// A unit mass slides on a lighter one, which sticks to the ground. The faster it lands, the more
  /// friction slows it. Its new velocity along the normal stays 0.
  template <class T>
  static void expect_true_under_a_sliding_load() {
    constexpr T kMu = 0.25;
    const Eigen::Matrix3<T> axes = Eigen::Matrix3<T>::Identity();
    Eigen::Matrix<T, 6, 6, Eigen::RowMajor> jacobian;
    jacobian << axes, 0 * axes, -axes, axes;
    const std::vector<T> impulses{1, 0, -kMu, 1, 0, -kMu};
    const std::vector<T> velocity{0, 0, 0, -1, 0, 1};
    const std::vector<T> mu{1, kMu};
    const std::vector<T> seeds{0, 0, 0, 1, 0, 1};
    for (int power = 0; power < 30; ++power) {
      const double ratio = std::pow(3, power);
      SCOPED_TRACE(ratio);
      Eigen::Matrix<T, 6, 6> mass = Eigen::Matrix<T, 6, 6>::Identity();
      mass.topRows(3) /= static_cast<T>(ratio);
      std::vector<T> found(6);
      std::vector<Result> results(1);
      JointSpaceDerivative<T> derivative(device());
      derivative.enqueue(
          {1, 6, 2, 0, {mass.data(), 36}, {jacobian.data(), 36}, velocity, {}, {}, mu}, impulses,
          {.velocities = seeds}, {.velocity = found}, results);
      device().synchronize();
      EXPECT_EQ(results[0].status, Status::solved);
      EXPECT_NEAR(found[3], kMu, 1e-6);
    }
  }

  /// A unit cube is pinned to a bar of this length and width at `side` by `side` points, and the
  /// bar likewise to the ground. The bar lies along z, and both have their velocities in turned
  /// axes.
  static Eigen::MatrixXd pedestal(double length, double width, int side, double angle) {
    const Eigen::AngleAxisd turn(angle, Eigen::Vector3d(3, 5, 2).normalized());
    const int count = 3 * side * side;
    Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(2L * count, 12);
    for (int row = 0; row < count; ++row) {
      const Eigen::Vector3d axis = Eigen::Vector3d::Unit(row % 3);
      const auto spread = [side](int place) { return place / (side - 1.0) - 0.5; };
      const auto at_height = [&](double height) {
        const Eigen::Vector3d lever(height, width * spread(row / 3 % side),
                                    length * spread(row / 3 / side));
        return (Eigen::Vector<double, 6>() << turn * axis, turn * lever.cross(axis)).finished();
      };
      rows.row(row).head(6) = at_height(-width / 2);
      rows.row(count + row) << -at_height(width / 2).transpose(), at_height(-0.5).transpose();
    }
    return rows;
  }

  /// Of those two, if the bar too has a unit mass, and the same inertia about every axis.
  static Eigen::VectorXd inertias_of_pedestal(double length) {
    Eigen::VectorXd inertias = Eigen::VectorXd::Ones(12);
    inertias.segment(3, 3) *= length * length / 6;
    inertias.tail(3) /= 6;
    return inertias;
  }
};
INSTANTIATE_TEST_SUITE_P(On, JointDerivativeAtScale, every_backend(), backend_label);

TEST_P(JointDerivativeAtScale, SmallStackAtAnyMassRatioGetsTheTrueGradient) {
  expect_true_under_a_load<float>();
  expect_true_under_a_load<double>();
}

TEST_P(JointDerivativeAtScale, LoadOnANarrowSupportGetsTheTrueGradient) {
  for (const double width : {1.0, 0.2, 0.03, 0.003, 3e-4, 1e-4}) {
    for (const double length : {width, 1.0}) {
      for (int turns = 0; turns < 12; ++turns) {
        SCOPED_TRACE(::testing::Message() << length << ' ' << width << ' ' << turns);
        const Eigen::MatrixXd rows = pedestal(length, width, 2, 0.53 * turns);
        const Eigen::VectorXd inertias = inertias_of_pedestal(length);
        expect_held(inertias, 6, rows);
      }
    }
  }
}

TEST_P(JointDerivativeAtScale, LongLeverOnALoadDoesNotHideItsSupport) {
  for (const double lever : {10.0, 100.0}) {
    SCOPED_TRACE(lever);
    // A light pole is hinged to the ground, and its far end lies on the load.
    Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(25, 13);
    rows.bottomRightCorner(24, 12) = pedestal(1, 0.01, 2, 0);
    rows(0, 0) = lever;
    rows(0, 7) = -1;
    Eigen::VectorXd inertias(13);
    inertias << lever * lever / 3, inertias_of_pedestal(1);
    expect_held(inertias, 7, rows);
  }
}

TEST_P(JointDerivativeAtScale, LongBoomUnderALoadDoesNotHideItsSupport) {
  for (const double lever : {10.0, 300.0, 1000.0}) {
    SCOPED_TRACE(lever);
    // A light boom is held at its hinge, and the load is pinned to its far end.
    Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(13, 7);
    rows.bottomRightCorner(12, 6) = pedestal(1, 0.01, 2, 0).bottomRightCorner(12, 6);
    rows.col(0) = -lever * rows.col(1);
    rows(0, 0) = 1;
    Eigen::VectorXd inertias(7);
    inertias << lever * lever / 3, inertias_of_pedestal(1).tail(6);
    expect_held(inertias, 1, rows);
  }
}

TEST_P(JointDerivativeAtScale, ScaleOfAnotherRowDoesNotHideALoad) {
  for (const double scale : {1e-2, 1.0, 1e2, 3e4, 1e6}) {
    SCOPED_TRACE(scale);
    // The load drags a third mass along by one row, or has a limit that it does not reach.
    const Eigen::MatrixXd rows{{1, 0, 0}, {-1, 0, 1}, {0, scale, -scale}};
    for (const int open : {0, 1}) {
      expect_held(Eigen::Vector3d::Ones(), 1, rows, open);
    }
  }
}

TEST_P(JointDerivativeAtScale, SlidingLoadGetsTheTrueGradient) {
  expect_true_under_a_sliding_load<float>();
  expect_true_under_a_sliding_load<double>();
}

TEST_P(JointDerivativeAtScale, ManyContactsUnderALoadAddLittleRounding) {
  for (const int side : {3, 4, 6}) {
    for (const double ratio : {1e7, 1e9, 1e11, 1e13}) {
      SCOPED_TRACE(::testing::Message() << side << ' ' << ratio);
      // The error is largest in the light body's freedoms, so those come last.
      Eigen::VectorXd inertias = inertias_of_pedestal(1).reverse();
      inertias.tail(6) /= ratio;
      const auto gradient =
          by_velocity<double>(inertias, pedestal(1, 1, side, side).rowwise().reverse());
      EXPECT_LT(gradient.norm(), 1e-9);
    }
  }
}

TEST_P(JointDerivativeAtScale, SmallLoadThatAlsoLeansOnAWallGetsTheTrueGradient) {
  for (const double rounding : {0.0, 1e-17, 1e-8}) {
    SCOPED_TRACE(rounding);
    // The wall's two rows differ only by rounding, in a freedom that nothing else touches.
    const Eigen::MatrixXd rows{
        {1, 0, 0, 0}, {-1, 0, 0, 1}, {0, rounding, 0.8, 0.6}, {0, -rounding, 0.8, 0.6}};
    expect_held(Eigen::Vector4d::Ones(), 1, rows);
  }
}

TEST_P(JointDerivativeAtScale, DriftOfALoopDoesNotHoldTheJointAboveIt) {
  for (const double drift : {0.0, 1e-308, 1e-9, 1e-7, 1e-6}) {
    SCOPED_TRACE(drift);
    const Eigen::MatrixXd rows{{1, drift}, {1, -drift}};
    const Eigen::Vector2d inertias(0.01, 1);
    for (const auto& gradient :
         {by_velocity<float>(inertias, rows), by_velocity<double>(inertias, rows)}) {
      EXPECT_NEAR(gradient[1], 1, 1e-6);
    }
  }
}

TEST_P(JointDerivativeAtScale, SmallBodyIsHeldWhateverTheUnitOfItsSpin) {
  for (const double size : {1e-2, 1e-5, 1e-8}) {
    SCOPED_TRACE(size);
    Eigen::MatrixXd rows = pedestal(1, 0.01, 2, 1).topLeftCorner(12, 6);
    rows.rightCols(3) *= size;
    expect_held(inertias_of_pedestal(size).head(6), 0, rows);
  }
}

TEST_P(JointDerivativeAtScale, SmallCompliancesGiveWayToAHeavyLoad) {
  // A unit mass lies on a light one, which two springs side by side bear.
  for (const double light : {1.0, 1e-6, 1e-9, 1e-12, 1e-15}) {
    for (const double second : {0.0, 1e-9, 0.5, 1e9}) {
      SCOPED_TRACE(::testing::Message() << light << ' ' << second);
      const Worlds given = equalities({light, 1}, {1, 0, 1, 0, -1, 1}, {2, second, 0});
      Worlds seeds = given;
      seeds.after = {0, 1};
      const Worlds gradients = differentiate(given, seeds);
      const double both = 2 * second / (2 + second);
      const double kept = both / (1 + both * (1 + light));
      EXPECT_NEAR(gradients.velocity[1], kept, 1e-9);
      EXPECT_NEAR(gradients.target[0] + gradients.target[1], 1 - kept * (1 + light), 1e-9);
    }
  }
}

TEST_P(JointDerivativeAtScale, RowsThatMixHeavyAndLightFreedomsLoseNoDigits) {
  for (int power = 0; power <= 24; ++power) {
    SCOPED_TRACE(power);
    const double heavy = std::pow(10, power);
    Worlds given = equalities({heavy, 1, 1}, {1, 0, 0, 0.5, -0.4, 0.6}, {0, 0});
    Worlds seeds = given;
    seeds.after = {1, 1, 1};
    Worlds gradients = differentiate(given, seeds);
    if (power <= 14 || gradients.results[0].status == Status::solved) {
      EXPECT_NEAR(gradients.target[0], 1 - 0.1 / 0.52, 1e-7);
      EXPECT_NEAR(gradients.target[1], 0.2 / 0.52, 1e-7);
    }

    given = equalities({heavy, 1, 1}, {1, 0.7, 0.3}, {0});
    seeds.impulses = {0};
    gradients = differentiate(given, seeds);
    if (power <= 12 || gradients.results[0].status == Status::solved) {
      EXPECT_NEAR(gradients.target[0], (1 / heavy + 1) / (1 / heavy + 0.58), 1e-7);
    }
  }
}

TEST_P(JointDerivativeAtScale, SmallTwinSpringsShareByTheirStiffness) {
  for (int power = -28; power <= 4; ++power) {
    const double first = std::pow(10, power / 2.0);
    for (const double factor : {1.2, 30.0, 1e3}) {
      SCOPED_TRACE(::testing::Message() << first << ' ' << factor);
      const Worlds given = equalities({1}, {1, 1}, {first, factor * first});
      Worlds seeds = given;
      seeds.after = {1};
      const Worlds gradients = differentiate(given, seeds);
      const double share = 1 / (1 + first + 1 / factor);
      EXPECT_NEAR(gradients.target[0], share, 1e-6);
      EXPECT_NEAR(gradients.target[1], share / factor, 1e-6);
    }
  }
}

TEST_P(JointDerivativeAtScale, SoftRowBesideAStiffOneKeepsItsLoad) {
  for (const double stiff : {1e-8, 1e-11, 1e-14}) {
    const Worlds given = equalities({1e6, 1}, {0, 0.4, -0.3, 0.1, 0, -0.7}, {1e-6, 1e-6, stiff});
    Worlds seeds = given;
    seeds.impulses = {1, 0, 0};
    // The middle row is a spring in series with the heavy freedom.
    const double drag = 0.01 / (1e-6 + 0.09 / 1e6);
    const double light = -0.4e6 / (1 + 0.16e6 + 0.49 / stiff + drag);
    EXPECT_NEAR(differentiate(given, seeds).velocity[0] / (3 * drag * light), 1, 1e-6) << stiff;
  }
}

TEST_P(JointDerivativeAtScale, LossThatOnlyAsksWhichContactBearsHasNoGradient) {
  for (const double factor : {1.0, 0.7, 3.3}) {
    const Worlds given = equalities({1, 2}, {0.6, 0.8, 0.6 * factor, 0.8 * factor}, {0, 0});
    Worlds seeds = given;
    seeds.impulses = {0.3, -0.3 * factor};
    const Worlds gradients = differentiate(given, seeds);
    EXPECT_EQ(gradients.results[0].status, Status::solved);
    EXPECT_THAT(gradients.target, ::testing::Each(::testing::DoubleNear(0, 1e-12)));
  }
}

TEST_P(JointDerivativeAtScale, UnitsOfANarrowSupportDoNotHideIt) {
  for (const auto& [unit, scale] :
       {std::pair{1e-3, 0.0}, {1.0, 1e4}, {1.0, 1e8}, {1e3, 0.0}, {1e3, 1.0}, {1e3, 1e8}}) {
    SCOPED_TRACE(::testing::Message() << unit << ' ' << scale);
    // The spins have another unit, and a scaled row may tie a light wheel to the load.
    Eigen::VectorXd units = Eigen::VectorXd::Ones(13);
    units.segment(4, 3).fill(unit);
    units.tail(3).fill(unit);
    Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(25, 13);
    rows.bottomRightCorner(24, 12) = pedestal(1, 1e-3, 2, 0);
    rows(0, 0) = scale * unit;
    rows(0, 12) = scale;
    Eigen::VectorXd inertias(13);
    inertias << unit * unit, inertias_of_pedestal(1);
    expect_held(inertias.cwiseProduct(units.cwiseAbs2()), 7, rows * units.asDiagonal());
  }
}

TEST_P(JointDerivativeAtScale, DriftOfAHingeDoesNotLockAShortLink) {
  for (const double length : {1.0, 0.1, 0.02, 1e-3}) {
    // A wheel rolls, and two rows that have drifted keep it from tilting.
    const Eigen::MatrixXd rows{{1, 0, length}, {0, 1, 1e-6}, {0, 1, -1e-6}};
    const Eigen::Vector3d inertias(1, length * length, length * length);
    EXPECT_NEAR(by_velocity<float>(inertias, rows)[2], 0.5, 1e-6) << length;
    EXPECT_NEAR(by_velocity<double>(inertias, rows)[2], 0.5, 1e-6) << length;
  }
}

TEST_P(JointDerivativeAtScale, DriftOfAScaledHingeDoesNotLockIt) {
  for (const double scale : {1.0, 30.0, 100.0, 1e4}) {
    for (const double drift : {3e-7, 2e-6}) {
      // Two rows that have drifted keep a wheel from tilting, in another unit than its speed's.
      const Eigen::MatrixXd rows = scale * Eigen::Matrix2d{{1, drift}, {1, -drift}};
      EXPECT_NEAR(by_velocity<double>(Eigen::Vector2d::Ones(), rows)[1], 1, 1e-6) << scale;
    }
  }
}

TEST_P(JointDerivativeAtScale, SlidingCornersShareAlikeInAnyUnitOfLength) {
  const auto spinning_box = [](double metre) {
    Worlds box({.freedoms = 6, .contacts = 4, .bounded_rows = 0});
    const Eigen::Vector<double, 6> inertias(1, 1, 1, 0.1, 0.2, 0.3);
    box.mass.assign(36, 0);
    for (int j = 0; j < 6; ++j) box.mass[7L * j] = inertias[j] * (j < 3 ? 1 : metre * metre);
    for (int row = 0; row < 12; ++row) {
      const Eigen::Vector3d axis = Eigen::Vector3d::Unit(row % 3);
      const Eigen::Vector3d lever(-0.3, row / 3 % 2 == 0 ? -0.4 : 0.6, row < 6 ? -0.7 : 0.5);
      Eigen::Vector<double, 6>::Map(&box.jacobian[6L * row]) << axis, metre * lever.cross(axis);
    }
    box.velocity = {-metre, 2 * metre, metre, 5, 0, 0};
    box.target = box.compliance = std::vector<double>(12);
    box.mu.assign(4, 0.3);
    return box;
  };
  Worlds in_metres = spinning_box(1);
  in_metres.solve(device(), {.tolerance = 1e-12});
  Worlds seeds = spinning_box(1);
  seeds.after[3] = 1;
  const std::vector<double> by_mu = differentiate(in_metres, seeds).mu;
  EXPECT_THAT(by_mu, ::testing::Each(::testing::Lt(0)));
  for (const double metre : {1e-3, 1e2, 1e3}) {
    Worlds given = spinning_box(metre);
    for (int row = 0; row < 12; ++row) given.impulses[row] = metre * in_metres.impulses[row];
    EXPECT_THAT(differentiate(given, seeds).mu,
                ::testing::Pointwise(::testing::DoubleNear(1e-9), by_mu));
  }
}

TEST_P(JointDerivativeAtScale, FastFreeBodyDoesNotCutTheRefinementOfOthers) {
  for (int power = 10; power <= 24; ++power) {
    const Worlds given =
        equalities({std::pow(10, power), 1, 1, 1e-9}, {1, 0, 0, 0, 0.5, -0.4, 0.6, 0}, {0, 0});
    Worlds seeds = given;
    seeds.after = {1, 1, 1, 0};
    const Worlds alone = differentiate(given, seeds);
    seeds.after[3] = 1e9;
    const Worlds beside = differentiate(given, seeds);
    EXPECT_EQ(beside.results[0].status, alone.results[0].status) << power;
    EXPECT_EQ(beside.target, alone.target) << power;
  }
}

}  // namespace
}  // namespace stiction::testing
