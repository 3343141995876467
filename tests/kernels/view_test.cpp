#include "stiction/kernels/view.hpp"

#include <gtest/gtest.h>

#include <Eigen/Core>
#include <array>
#include <span>
#include <type_traits>
#include <vector>

namespace stiction::testing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class From>
constexpr bool kReadsAsVector = std::is_convertible_v<From, VectorView<const double>>;
template <class From>
constexpr bool kWritesAsVector = std::is_convertible_v<From, VectorView<double>>;
template <class From>
constexpr bool kReadsAsMatrix = std::is_convertible_v<From, MatrixView<double>>;

// Anything with gaps between its elements would be read wrongly, so it must not compile.
static_assert(!kReadsAsVector<MatrixXd::RowXpr>);
static_assert(!kReadsAsVector<RowMajorMatrix::ColXpr>);
static_assert(!kReadsAsVector<MatrixXd::DiagonalReturnType>);
static_assert(!kReadsAsVector<Eigen::Block<MatrixXd>>);
static_assert(!kReadsAsVector<Eigen::Map<VectorXd, 0, Eigen::InnerStride<>>>);
static_assert(!kReadsAsVector<Eigen::Map<VectorXd, 0, Eigen::InnerStride<2>>>);
static_assert(!kReadsAsVector<Eigen::Reverse<VectorXd>>);
static_assert(!kReadsAsMatrix<Eigen::Map<MatrixXd, 0, Eigen::Stride<Eigen::Dynamic, 2>>>);
static_assert(!kReadsAsMatrix<Eigen::Reverse<MatrixXd>>);

// Nor may another precision, an unevaluated expression, or a way around const.
static_assert(!kReadsAsVector<std::vector<float>&>);
static_assert(!kReadsAsMatrix<Eigen::MatrixXf>);
static_assert(!kReadsAsVector<decltype(VectorXd() + VectorXd())>);
static_assert(!kReadsAsMatrix<decltype(MatrixXd() * MatrixXd())>);
static_assert(!kWritesAsVector<const std::vector<double>&>);
static_assert(!kWritesAsVector<const VectorXd&>);
static_assert(!kWritesAsVector<VectorView<const double>>);

void expect_view(VectorView<double> view, const double* data, std::size_t size) {
  EXPECT_EQ(view.data(), data);
  EXPECT_EQ(view.size(), size);
  EXPECT_EQ(view.memory(), Memory::host);
}

/// Reads every entry as a solver would.
template <class Matrix>
void expect_same_entries(const Matrix& matrix) {
  const MatrixView<double> view = matrix;
  ASSERT_EQ(view.rows(), static_cast<std::size_t>(matrix.rows()));
  ASSERT_EQ(view.columns(), static_cast<std::size_t>(matrix.cols()));
  const bool by_rows = view.layout() == Layout::row_major;
  for (int i = 0; i < matrix.rows(); ++i) {
    for (int j = 0; j < matrix.cols(); ++j) {
      EXPECT_EQ(view.data()[by_rows ? i * view.stride() + j : j * view.stride() + i], matrix(i, j));
    }
  }
}

TEST(VectorView, ConvertsFromStandardContainers) {
  std::vector<double> vector(5);
  std::array<double, 3> array{};
  expect_view(vector, vector.data(), 5);
  expect_view(array, array.data(), 3);
  expect_view(std::span(vector).subspan(1, 2), &vector[1], 2);
}

TEST(VectorView, ConvertsFromGaplessEigenVectors) {
  VectorXd vector = VectorXd::Zero(6);
  MatrixXd matrix = MatrixXd::Zero(4, 3);
  expect_view(vector, vector.data(), 6);
  expect_view(vector.segment(2, 3), &vector[2], 3);
  expect_view(matrix.col(1), &matrix(0, 1), 4);
  expect_view(Eigen::Map<VectorXd>(matrix.data(), 12), matrix.data(), 12);
}

TEST(MatrixView, ConvertsFromEigenMatricesMapsAndBlocks) {
  const MatrixXd matrix = VectorXd::LinSpaced(30, 1, 30).reshaped(5, 6);
  const RowMajorMatrix by_rows = matrix;
  expect_same_entries(matrix);
  expect_same_entries(by_rows);
  expect_same_entries(matrix.transpose());
  expect_same_entries(matrix.block(1, 2, 3, 4));
  expect_same_entries(by_rows.block(1, 2, 3, 4));
  expect_same_entries(
      Eigen::Map<const MatrixXd, 0, Eigen::OuterStride<>>(matrix.data(), 3, 3, {7}));
}

TEST(MatrixView, HasNoPaddingAndNoSymmetryUnlessTold) {
  const std::array<float, 6> entries{};
  const MatrixView<float> by_rows(entries.data(), 2, 3, Layout::row_major);
  EXPECT_EQ(by_rows.stride(), 3U);
  EXPECT_EQ(MatrixView<float>(entries.data(), 2, 3, Layout::column_major).stride(), 2U);
  EXPECT_FALSE(by_rows.symmetric());
  EXPECT_TRUE(by_rows.as_symmetric().symmetric());
}

}  // namespace
}  // namespace stiction::testing
