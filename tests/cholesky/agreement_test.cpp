#include <array>

#include "cholesky/reference.hpp"
#include "kernels/backend_test.hpp"
#include "kernels/instruction_sets.hpp"
#include "stiction/kernels/internal/algebra.hpp"

namespace stiction::testing {
namespace {

class DenseAlgebra : public BackendTest {
 protected:
  static void expect_agreement_everywhere(const std::vector<std::array<int, 2>>& shapes) {
    Cholesky<double> doubles(device());
    Cholesky<float> floats(device());
    for (const auto [n, sides] : shapes) {
      const Reference known(n, sides);
      expect_agreement(doubles, known, {device(), Layout::column_major, 3});
      expect_agreement(doubles, known, {Device::cpu(), Layout::row_major, 1});
      expect_agreement(floats, known, {device(), Layout::row_major, 0});
      expect_agreement(floats, known, {Device::cpu(), Layout::column_major, 2});
    }
  }
};

TEST_P(DenseAlgebra, AgreesWithEigenWhenSmall) {
  expect_agreement_everywhere({{1, 1}, {1, 7}, {33, 2}, {70, 35}, {5, 50}});
}

TEST_P(DenseAlgebra, AgreesWithEigenAcrossTilesAndPanels) {
  expect_agreement_everywhere({{24, 24}, {32, 5}, {96, 1}, {97, 101}, {401, 9}, {64, 200}});
  if (on_gpu()) expect_agreement_everywhere({{1101, 40}, {70, 530}});
}

// With hᵢⱼ = min(i, j) + 1, L is all ones, and H x = (1, …, 1) has x = (1, 0, …, 0).
TEST_P(DenseAlgebra, FactorsBrownianMotionExactly) {
  for (const int n : {50, on_gpu() ? 3300 : 300}) {
    MatrixXd h(n, n);
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < n; ++i) h(i, j) = std::min(i, j) + 1;
    }
    Cholesky<double> cholesky(device());
    Eigen::VectorXd b = Eigen::VectorXd::Ones(n);
    ASSERT_TRUE(cholesky.factor_and_solve(h, b));
    EXPECT_TRUE(b[0] == 1 && b.squaredNorm() == 1);
    std::vector<double> last_column(h.col(n - 1).begin(), h.col(n - 1).end());
    cholesky.solve(last_column);
    EXPECT_EQ(std::count(last_column.begin(), last_column.end() - 1, 0), n - 1);
    EXPECT_EQ(last_column.back(), 1);
    cholesky.copy_factor(h);
    EXPECT_EQ(h.sum(), n * (n + 1) / 2);
    EXPECT_EQ(h.squaredNorm(), n * (n + 1) / 2);
  }
}

// Interior-point methods end with such matrices, and need a small residual, not a small error.
TEST_P(DenseAlgebra, IsBackwardStableWhenIllConditioned) {
  const int n = 150;
  MatrixXd h(n, n);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) h(i, j) = 1.0 / (i + j + 1) + (i == j ? 1e-13 : 0);
  }
  const MatrixXd b = random_entries(n, 8);
  MatrixXd x = b;
  Cholesky<double> cholesky(device());
  ASSERT_TRUE(cholesky.factor_and_solve(h, x.col(0)));
  cholesky.solve(x.rightCols(7));
  EXPECT_LT(MatrixXd(h.transpose() * x - b).norm(), 1e-15 * h.norm() * x.norm());
}

INSTANTIATE_TEST_SUITE_P(, DenseAlgebra, every_backend(), backend_label);

TEST(CpuAlgebra, AgreesWithEigenOnEveryInstructionSet) {
  const Reference known(103, 11);
  on_every_instruction_set([&] {
    Cholesky<double> doubles(Device::cpu());
    Cholesky<float> floats(Device::cpu());
    expect_agreement(doubles, known, {});
    expect_agreement(floats, known, {});
  });
}

TEST(GpuAlgebra, AFactorThatStayedOnTheCpuServesDeviceArrays) {
  if (Device::cuda_count() == 0) GTEST_SKIP() << "no CUDA device";
  const Reference known(20, 6);
  Cholesky<double> cholesky;
  ASSERT_TRUE(cholesky.factor(known.h));
  expect_products(cholesky, known, {Device::cuda(), Layout::row_major, 1});
}

void allow_any_size(const Device& /*device*/, double /*bytes*/, std::string_view /*what*/) {}

template <class T>
kernels::Strided<T> strided(const MatrixSpan<T>& span) {
  return {span.data(), static_cast<int>(span.rows()), static_cast<int>(span.columns()), 1,
          static_cast<std::int64_t>(span.stride())};
}

template <class T>
void expect_agreement_with(const kernels::Crossovers& crossovers, const Reference& known) {
  const Placing placing{Device::cuda()};
  const auto algebra =
      kernels::make<kernels::DenseAlgebra<T>>(placing.device, {allow_any_size, crossovers});
  const auto factor = [&](const MatrixXd& h, T* b) {
    return algebra->factor(strided(Placed<T>(lower_only(h), placing).span()).read_only(), b);
  };
  algebra->reserve(static_cast<int>(known.h.rows()));
  Placed<T> x(known.b, placing);
  MatrixXd bad = known.h;
  bad(77, 77) = -1;
  EXPECT_EQ(factor(bad, x.span().data()), 77);
  ASSERT_EQ(factor(known.h, x.span().data()), kernels::kNoPivot);
  const kernels::Strided<T> b = strided(x.span());
  algebra->substitute(b.block(0, 1, b.rows, b.columns - 1), kernels::Substitution::both);
  EXPECT_LT(roundings(x, known.x), kRoundings);

  Placed<T> product(known.gram, placing);
  Placed<T> a(known.b.transpose(), placing);
  algebra->delassus(strided(a.span()).read_only(), strided(product.span()));
  EXPECT_LT(roundings(product, known.delassus), kRoundings);
}

TEST(GpuAlgebra, AgreesWithEigenWithCublasAndWithout) {
  if (Device::cuda_count() == 0) GTEST_SKIP() << "no CUDA device";
  const Reference known(301, 37);
  constexpr int kNever = std::numeric_limits<int>::max();
  for (const kernels::Crossovers& crossovers :
       {kernels::Crossovers{100, 64, 1, 1}, {kNever, 64, kNever, kNever}}) {
    expect_agreement_with<double>(crossovers, known);
    expect_agreement_with<float>(crossovers, known);
  }
}

}  // namespace
}  // namespace stiction::testing
