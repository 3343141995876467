// Gauss-Seidel needs W's columns. With products alone, every contact is updated at once, as if its
// own block were P, and Nesterov's momentum makes up for the short steps:
//
//   y = x + k/(k + 3) (x - x_before),   x ← update(y, W y + q)
//
// k counts the steps since the momentum last pointed uphill. W y follows from W x and W x_before,
// so a step takes one product, and a check none.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "math/dense_laws.hpp"
#include "math/sparse_rows.hpp"
#include "math/stopping.hpp"
#include "stiction/kernels/internal/implicit.hpp"

namespace stiction::kernels {
namespace {

// W's diagonal, which scales the error, would take a product for each contact. The residual never
// falls as ρ grows, so with this many times P in its place the error is an upper bound.
constexpr double kRoomForEstimate = 4;

class ImplicitSweeper final : public Sweeper {
 public:
  ImplicitSweeper(ImplicitProblem problem, std::span<double> impulses, const Goal& goal)
      : problem_(std::move(problem)), impulses_(impulses), course_{.goal = goal} {
    for (std::size_t row = 0; row < x_.size(); row += 3) laws_.push_back(own_block(row, 1).law());
    problem_.multiply(x_, product_);
  }

  void advance(std::int64_t sweeps) override {
    for (; math::sweeps_allowed(course_, sweeps) > 0; --sweeps) {
      course_.step = step();
      ++course_.sweeps;
    }
  }

  void check(When when) override {
    if (!math::should_check(course_, when)) return;
    math::Certificate certificate;
    for (std::size_t row = 0; row < x_.size(); row += 3) {
      own_block(row, kRoomForEstimate)
          .certify(certificate, course_, &x_[row],
                   {product_[row], product_[row + 1], product_[row + 2]});
    }
    if (math::judge(course_, certificate)) std::copy(x_.begin(), x_.end(), impulses_.begin());
  }

  Course course() override { return course_; }

 private:
  [[nodiscard]] math::OwnBlock<double> own_block(std::size_t row, double factor) const {
    std::array<double, kBlockEntries> block{};
    for (int k = 0; k < 3; ++k) block[4 * k] = factor * problem_.bound[row + k];
    return {block, &problem_.q[row], &problem_.mu[row / 3]};
  }

  double step() {
    const double momentum = streak_ / (streak_ + 3);
    const auto ahead = [&](const std::vector<double>& now, const std::vector<double>& before,
                           int row) {
      std::array<double, 3> rows{};
      for (int k = 0; k < 3; ++k) {
        rows[k] = now[row + k] + momentum * (now[row + k] - before[row + k]);
      }
      return rows;
    };
    double squared_step = 0;
    double uphill = 0;
    for (int row = 0; row < std::ssize(x_); row += 3) {
      const std::array<double, 3> y = ahead(x_, x_before_, row);
      std::array<double, 3> next = y;
      squared_step += math::update_unit(laws_[row / 3], ahead(product_, product_before_, row),
                                        next.data(), 0, course_.scale);
      for (int k = 0; k < 3; ++k) {
        uphill += problem_.bound[row + k] * (y[k] - next[k]) * (next[k] - x_[row + k]);
        x_before_[row + k] = std::exchange(x_[row + k], next[k]);
      }
    }
    streak_ = uphill > 0 ? 0 : streak_ + 1;
    product_.swap(product_before_);
    problem_.multiply(x_, product_);
    return std::sqrt(squared_step);
  }

  ImplicitProblem problem_;
  std::span<double> impulses_;
  Course course_;
  double streak_ = 0;
  std::vector<math::Coulomb<double>> laws_;
  std::vector<double> x_{impulses_.begin(), impulses_.end()};
  std::vector<double> x_before_ = x_;
  std::vector<double> product_ = std::vector<double>(x_.size());
  std::vector<double> product_before_ = product_;
};

}  // namespace

std::unique_ptr<Sweeper> start_implicit(ImplicitProblem problem, std::span<double> impulses,
                                        const Goal& goal) {
  return std::make_unique<ImplicitSweeper>(std::move(problem), impulses, goal);
}

}  // namespace stiction::kernels
