// The derivatives of long structures, whose far end can move much for a small rate in any row.

#include <Eigen/Geometry>
#include <algorithm>

#include "lcp/joint_derivative_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

using Eigen::Vector3d;

enum class Ends : std::uint8_t { standing, floating, hinged, clamped, leaning };

/// Unit cubes along x, each pinned to the last at the corners of a strip along z.
struct Stack {
  int height = 1;
  Ends ends = Ends::standing;
  double width = 1;
  double tilt = 0;
  double drift = 0;
  unsigned seed = 0;
  /// Whether a four-bar linkage is on top. Its hinges have the drift.
  bool has_linkage = false;
};

/// The rows of a stack, in a random order. Its last freedom is the top cube's sway.
class StackRows {
 public:
  explicit StackRows(const Stack& stack)
      : stack_(stack), links_(stack.has_linkage ? 3 : 0), random_(stack.seed) {
    const int ground = -1;
    const int top = links_ + stack.height - 1;
    const Vector3d summit(stack.height, 0, 0);
    for (int level = 1; level < stack.height; ++level) {
      add_strip(links_ + level, links_ + level - 1, level);
    }
    if (stack.ends == Ends::hinged) {
      add_hinge(links_, ground, Vector3d::Zero());
    } else if (stack.ends != Ends::floating) {
      add_strip(links_, ground, 0);
    }
    if (stack.ends == Ends::clamped) add_strip(top, ground, stack.height);
    if (stack.ends == Ends::leaning) add_pin(top, ground, summit + Vector3d(0, 0.5, 0.1));
    if (stack.has_linkage) {
      add_hinge(0, top, summit);
      add_hinge(1, 0, summit + Vector3d(1, 0.1, 0));
      add_hinge(2, 1, summit + Vector3d(1.2, 1, 0));
      add_hinge(2, top, summit + Vector3d(0.1, 1.1, 0));
    }
    std::ranges::shuffle(rows_, random_);
  }

  [[nodiscard]] Eigen::MatrixXd matrix() const {
    Eigen::MatrixXd all(std::ssize(rows_), rows_[0].size());
    for (int row = 0; row < all.rows(); ++row) all.row(row) = rows_[row];
    return all;
  }

 private:
  Vector3d draw(double size) {
    return size * Vector3d::NullaryExpr([this] { return spread_(random_); }).eval();
  }

  /// The links come first, and their velocities are those of a point on top of the stack.
  [[nodiscard]] Vector3d centre(int body) const {
    return {body < links_ ? stack_.height : body - links_ + 0.5, 0, 0};
  }

  void add_pin(int body, int other, const Vector3d& point,
               const Eigen::Matrix3d& axes = Eigen::Matrix3d::Identity(), double drift = 0) {
    const Vector3d own_point = point + draw(drift);
    for (const Vector3d axis : axes.colwise()) {
      auto& row = rows_.emplace_back(Eigen::VectorXd::Zero(6L * (links_ + stack_.height)));
      row.segment(6L * body, 6) << axis, (own_point - centre(body)).cross(axis);
      if (other >= 0) row.segment(6L * other, 6) << -axis, (centre(other) - point).cross(axis);
    }
  }

  void add_hinge(int body, int other, const Vector3d& point) {
    for (const double end : {-0.5, 0.5}) {
      add_pin(body, other, point + Vector3d(0, 0, end), Eigen::Matrix3d::Identity(), stack_.drift);
    }
  }

  void add_strip(int body, int other, double level) {
    const Vector3d turn = draw(stack_.tilt / 2);
    const Eigen::Matrix3d axes =
        Eigen::Quaterniond(1, turn.x(), turn.y(), turn.z()).normalized().matrix();
    for (const double side : {-0.5, 0.5}) {
      for (const double end : {-0.5, 0.5}) {
        const Vector3d corner = axes * Vector3d(0, side * stack_.width, end);
        add_pin(body, other, Vector3d(level, 0, 0) + corner, axes);
      }
    }
  }

  Stack stack_;
  int links_;
  std::mt19937 random_;
  std::uniform_real_distribution<double> spread_{-1, 1};
  std::vector<Eigen::VectorXd> rows_;
};

class JointDerivativeOfStacks : public JointDerivativeCase {
 protected:
  /// With the free motions N, the new velocities are N (NᵀM N)⁻¹NᵀM times the old. Wide strips
  /// without drift have the same N, and leave no doubt about it. The loss is one freedom's
  /// velocity.
  static void expect_true(const Stack& stack, int freedom_from_end = 0) {
    SCOPED_TRACE(::testing::Message()
                 << stack.height << ' ' << static_cast<int>(stack.ends) << ' ' << stack.width << ' '
                 << stack.tilt << ' ' << stack.drift << ' ' << stack.seed);
    Eigen::MatrixXd rows = StackRows(stack).matrix();
    Eigen::MatrixXd wide =
        StackRows({.height = stack.height, .ends = stack.ends, .has_linkage = stack.has_linkage})
            .matrix();
    const Eigen::Index last = rows.cols() - 1;
    rows.col(last).swap(rows.col(last - freedom_from_end));
    wide.col(last).swap(wide.col(last - freedom_from_end));

    std::mt19937 random(stack.seed);
    std::uniform_real_distribution<double> power(0, stack.seed % 2 == 0 ? 0 : 6);
    Eigen::VectorXd inertias(rows.cols());
    for (Eigen::Index j = 0; j < last; j += 6) {
      inertias.segment(j, 6).fill(std::pow(10, power(random)));
    }

    const Eigen::MatrixXd free =
        Eigen::FullPivLU<Eigen::MatrixXd>(wide).setThreshold(1e-10).kernel();
    const Eigen::MatrixXd momenta = inertias.asDiagonal() * free;
    const Eigen::VectorXd expected =
        momenta * (free.transpose() * momenta).fullPivLu().solve(free.row(last).transpose());
    const double size = std::max(expected.norm(), 1e-2);
    EXPECT_LT((by_velocity<double>(inertias, rows) - expected).norm(),
              (stack.drift > 0 ? 1e-2 : 1e-7) * size);
    EXPECT_LT((by_velocity<float>(inertias, rows) - expected).norm(), 1e-2 * size);
  }

  /// Each gear turns `ratio` times as fast as the last, and the first is held.
  static Eigen::MatrixXd gear_train(int gears, double ratio) {
    Eigen::MatrixXd rows = Eigen::MatrixXd::Identity(gears, gears);
    rows.diagonal(-1).fill(ratio);
    return rows;
  }
};
INSTANTIATE_TEST_SUITE_P(On, JointDerivativeOfStacks, every_backend(), backend_label);

constexpr std::array kAllEnds{Ends::standing, Ends::floating, Ends::hinged, Ends::clamped,
                              Ends::leaning};

TEST_P(JointDerivativeOfStacks, SmallOneOfNarrowSupportsDoesNotSway) {
  for (const Ends ends : kAllEnds) {
    expect_true({7, ends, 5e-5, 0.02, 0, 0, ends == Ends::hinged});
  }
}

TEST_P(JointDerivativeOfStacks, NarrowSupportsHoldHoweverItsEndsAre) {
  unsigned seed = 0;
  for (const Ends ends : kAllEnds) {
    for (const auto& [height, width] : {std::pair{5, 1e-4}, {11, 3e-4}, {20, 1e-4}, {23, 1e-3}}) {
      for (const double tilt : {0.0, 1e-6, 0.03}) {
        expect_true({height, ends, width, tilt, 0, ++seed});
      }
    }
  }
}

TEST_P(JointDerivativeOfStacks, TallOneDoesNotSway) {
  expect_true({64, Ends::standing, 1e-2, 0.02, 0, 1});
  expect_true({65, Ends::floating, 1e-3, 0, 0, 2});
}

TEST_P(JointDerivativeOfStacks, DriftedLinkageOnTopStaysFree) {
  unsigned seed = 0;
  for (const Ends ends : {Ends::standing, Ends::floating}) {
    for (const int height : {1, 6, 12, 17}) {
      for (const double width : {1e-4, 1e-3, 1.0}) {
        for (const double drift : {0.0, 1e-7, 2e-6}) {
          const Stack stack{height, ends, width, 0.02, drift, ++seed, true};
          expect_true(stack);
          expect_true(stack, /*freedom_from_end=*/6 * height);
        }
      }
    }
  }
}

TEST_P(JointDerivativeOfStacks, UnevenDriftOfManyRowsHoldsNothing) {
  for (const int count : {3, 8, 22}) {
    Eigen::MatrixXd rows = Eigen::RowVector2d(1, -2e-6).replicate(count, 1);
    rows(0, 1) = 7e-6;
    rows(count - 1, 1) = -6e-6;
    EXPECT_NEAR(by_velocity<double>(Eigen::Vector2d::Ones(), rows)[1], 1, 1e-6) << count;
  }
}

TEST_P(JointDerivativeOfStacks, SmallLoopThatBarelyHoldsDoesNotHideAGearTrain) {
  for (const double mismatch : {0.1, 3e-3, 1e-3, 1e-4}) {
    // A held train carries one that turns freely, and a ring of three wheels that jams.
    Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(15, 16);
    rows.topLeftCorner(4, 5) = gear_train(5, 10).bottomRows(4);
    rows.block(4, 5, 3, 3) << 1, -1, 0, 0, 1, -1, mismatch - 1, 0, 1;
    rows.bottomRightCorner(8, 8) = gear_train(8, 10);
    rows(0, 8) = rows(4, 8) = 1;
    EXPECT_LT(by_velocity<double>(Eigen::VectorXd::Ones(16), rows).norm(), 1e-9) << mismatch;
  }
}

TEST_P(JointDerivativeOfStacks, SmallGearTrainIsHeldByItsSlowEnd) {
  for (const auto& [gears, ratio] : {std::pair{5, 100.0}, {8, 10.0}, {20, -3.0}, {35, 2.0}}) {
    SCOPED_TRACE(gears);
    const Eigen::VectorXd inertias = Eigen::VectorXd::Ones(gears);
    EXPECT_LT(by_velocity<float>(inertias, gear_train(gears, ratio)).norm(), 1e-6);
    EXPECT_LT(by_velocity<double>(inertias, gear_train(gears, ratio)).norm(), 1e-9);
  }
}

TEST_P(JointDerivativeOfStacks, GearTrainOfAnyRatioIsTrueOrRefused) {
  for (int gears = 2; gears < 24; ++gears) {
    SCOPED_TRACE(gears);
    Worlds given = equalities(std::vector<double>(gears, 1), {}, std::vector<double>(gears));
    const Eigen::VectorXd entries = gear_train(gears, -10).transpose().reshaped();
    given.jacobian.assign(entries.begin(), entries.end());
    Worlds seeds = given;
    seeds.after.back() = 1;
    const Worlds gradients = differentiate(given, seeds);
    if (gears > 11 && gradients.results[0].status == Status::stalled) continue;
    EXPECT_NEAR(gradients.velocity.back(), 0, 1e-9);
    EXPECT_NEAR(gradients.target[0] / std::pow(10, gears - 1), 1, 1e-4);
  }
}

}  // namespace
}  // namespace stiction::testing
