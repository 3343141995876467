// The multifrontal LU of a GPU. A plain elimination follows its plan on the host.

#include <gtest/gtest.h>

#include <Eigen/Dense>

#include "cpu/factor/sparse_factors.hpp"
#include "fronts/device_factors.hpp"
#include "kernels/block_matrix.hpp"

namespace stiction::kernels::cpu {
namespace {

using fronts::kTile;

fronts::Plan plan_of(const BlockMatrix& matrix) {
  SparseFactors ordering;
  EXPECT_EQ(ordering.analyse(matrix.graph(), never), Outcome::done);
  Poller poller(never);
  fronts::Plan plan(matrix.graph(), ordering.order(), poller);
  plan.fill(matrix.graph(), poller);
  return plan;
}

/// Whole fronts, each with its right side as one more column.
class PlainFronts {
 public:
  PlainFronts(const fronts::Plan& plan, const BlockMatrix& matrix)
      : plan_(plan), x_(matrix.right_side()) {
    for (const fronts::Front& front : plan.fronts) {
      Eigen::MatrixXd& a =
          fronts_.emplace_back(Eigen::MatrixXd::Zero(front.tiles * kTile, front.tiles * kTile + 1));
      add_pieces(front, matrix.values, a);
      add_children(front, a);
      for (int k = 0; k < front.width; ++k) a(k, a.rows()) += x_[row_of(front, k)];
      for (int k = 0; k < front.width; ++k) {
        const Eigen::Index below = a.rows() - k - 1;
        a.bottomRows(below) -= (a.col(k).tail(below) / a(k, k)).eval() * a.row(k);
      }
    }
  }

  std::vector<double> solution() {
    for (auto index = std::ssize(fronts_) - 1; index >= 0; --index) {
      const fronts::Front& front = plan_.fronts[index];
      const Eigen::MatrixXd& a = fronts_[index];
      for (int k = front.width - 1; k >= 0; --k) {
        double sum = a(k, a.rows());
        for (int j = k + 1; j < a.rows(); ++j) {
          if (row_of(front, j) >= 0) sum -= a(k, j) * x_[row_of(front, j)];
        }
        x_[row_of(front, k)] = sum / a(k, k);
      }
    }
    return x_;
  }

 private:
  [[nodiscard]] int row_of(const fronts::Front& front, int k) const {
    return plan_.rows[front.first_strip * kTile + k];
  }

  void add_pieces(const fronts::Front& front, const std::vector<double>& values,
                  Eigen::MatrixXd& a) const {
    for (int tile = 0; tile < front.tiles * front.tiles; ++tile) {
      const int* starts = &plan_.piece_starts[front.first_tile + tile];
      for (const fronts::Piece& piece :
           std::span(plan_.pieces).subspan(starts[0], starts[1] - starts[0])) {
        for (int at = 0; at < piece.rows * piece.columns; ++at) {
          const int r = at / piece.columns;
          const int c = at % piece.columns;
          a(tile / front.tiles * kTile + piece.row + r,
            tile % front.tiles * kTile + piece.column + c) +=
              values[piece.values + r * piece.stride + c];
        }
      }
    }
  }

  void add_children(const fronts::Front& front, Eigen::MatrixXd& a) const {
    for (const fronts::Child& child :
         std::span(plan_.children).subspan(front.first_child, front.children)) {
      std::vector<int> places;
      for (int i = 0; i < front.tiles; ++i) {
        while (std::ssize(places) < plan_.child_starts[child.starts + i + 1]) {
          places.push_back(i * kTile + plan_.places[child.first_row + places.size()]);
        }
      }
      ASSERT_EQ(std::ssize(places), child.height);
      const auto own = std::ranges::find(plan_.fronts, child.update, &fronts::Front::update);
      const Eigen::MatrixXd& from = fronts_[own - plan_.fronts.begin()];
      const int first = own->pivots * kTile;
      a(places, places) += from.block(first, first, child.height, child.height);
      a(places, a.rows()) += from.col(from.rows()).segment(first, child.height);
    }
  }

  const fronts::Plan& plan_;
  std::vector<double> x_;
  std::vector<Eigen::MatrixXd> fronts_;
};

TEST(Fronts, TheirPlanSolvesRandomPatterns) {
  for (int seed = 0; seed < 21; ++seed) {
    const BlockMatrix matrix = random_pattern(seed).fill(Kind::lu);
    const fronts::Plan plan = plan_of(matrix);
    EXPECT_LT(matrix.backward_error(PlainFronts(plan, matrix).solution()), 1e-14) << seed;
  }
}

// Otherwise a warp could wait for a task that none is free to take.
TEST(Fronts, EachTaskFollowsAllThatItWaitsFor) {
  const fronts::Plan plan = plan_of(grid(7, 6, 5, 6));
  std::vector<int> in_row(plan.strips.size());
  std::vector<int> in_column(plan.strips.size());
  std::vector<int> below(plan.fronts.size());
  for (const auto [index, i, j] : plan.tiles) {
    const fronts::Front& front = plan.fronts[index];
    const int step = std::min<int>({i, j, front.pivots});
    ASSERT_EQ(below[index], front.awaited);
    ASSERT_GE(in_row[front.first_strip + i], step);
    ASSERT_GE(in_column[front.first_strip + j], step);
    if (step == front.pivots) {
      ++below[front.parent];
      continue;
    }
    ASSERT_EQ(in_row[front.first_strip + step], i == j ? step : step + 1);
    ++(i >= j ? in_row[front.first_strip + i] : in_column[front.first_strip + j]);
  }
}

TEST(Fronts, TheChildrenOfAHubCountAsSteps) {
  const fronts::Plan plan = plan_of(star(3000, 40));
  EXPECT_GT(plan.steps, 100);
}

class FrontsOnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (Device::cuda_count() == 0) GTEST_SKIP() << "no CUDA device";
    factors_ = cuda::make_tiled_factors(Device::cuda());
  }

  /// It is empty if the factorisation fails.
  std::vector<double> solution_of(const BlockMatrix& matrix) {
    factors_->load(plan_of(matrix));
    if (!factors_->factor(matrix.values, ThreadTeam(), never)) return {};
    std::vector<double> x = matrix.right_side();
    factors_->solve(x);
    return x;
  }

 private:
  std::unique_ptr<fronts::DeviceFactors> factors_;
};

TEST_F(FrontsOnGpu, SmallRandomPatternsAreSolved) {
  for (int seed = 0; seed < 21; ++seed) {
    const BlockMatrix matrix = random_pattern(seed).fill(Kind::lu);
    if (matrix.rows() == 0) continue;
    const std::vector<double> x = solution_of(matrix);
    ASSERT_EQ(std::ssize(x), matrix.rows()) << seed;
    EXPECT_LT(matrix.backward_error(x), 1e-14) << seed;
  }
}

TEST_F(FrontsOnGpu, SmallStiffMatricesAreBackwardStable) {
  const BlockMatrix matrix = stiff_grid();
  EXPECT_LT(matrix.backward_error(solution_of(matrix)), 1e-15);
}

TEST_F(FrontsOnGpu, SmallBadPivotsAreReportedAndDoNotLast) {
  const BlockMatrix sound = grid(5, 4, 3, 6).fill(Kind::lu);
  for (const double bad : {0.0, std::numeric_limits<double>::quiet_NaN(), HUGE_VAL}) {
    for (const int row : {0, 170, sound.rows() - 1}) {
      EXPECT_TRUE(solution_of(with_pivot(sound, row, bad)).empty()) << bad << ' ' << row;
    }
  }
  EXPECT_LT(sound.backward_error(solution_of(sound)), 1e-14);
}

TEST_F(FrontsOnGpu, LargeMatricesAreTakenOverAndRepeatTheirBits) {
  const BlockMatrix hub = star(3000, 6).fill(Kind::lu);
  EXPECT_LT(hub.backward_error(solution_of(hub)), 1e-13);

  const BlockMatrix matrix = grid(18, 18, 18, 6).fill(Kind::lu);
  const std::vector<double> expected = solution_of(matrix);
  EXPECT_LT(matrix.backward_error(expected), 1e-14);
  if (cuda::make_tiled_factors(Device::cuda())->room() == 0) GTEST_SKIP() << "slow in float64";
  SparseFactors factors;
  factors.offload_to(Device::cuda());
  ASSERT_EQ(factors.analyse(matrix.graph(), never), Outcome::done);
  factors.reserve(Kind::lu, 1);
  EXPECT_GT(factors.forecast(Kind::lu).steps_on_gpu, 0);
  EXPECT_EQ(factors.factor(matrix.values, Kind::lu, ThreadTeam(), Countdown(2)),
            Outcome::interrupted);
  for (int repeat = 0; repeat < 5; ++repeat) {
    ASSERT_EQ(factors.factor(matrix.values, Kind::lu, ThreadTeam(), never), Outcome::done);
    std::vector<double> x = matrix.right_side();
    factors.solve(x, ThreadTeam());
    EXPECT_EQ(x, expected);
  }
}

}  // namespace
}  // namespace stiction::kernels::cpu
