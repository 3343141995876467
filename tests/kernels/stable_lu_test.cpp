#include "linear/stable_lu.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "kernels/block_matrix.hpp"
#include "kernels/instruction_sets.hpp"

namespace stiction::linear {
namespace {

using kernels::cpu::Countdown;
using kernels::cpu::NoInterruption;

/// Each column has one large entry off the diagonal, and its rows are out of order.
SparseColumns shifted_cycle(int size, double diagonal) {
  SparseColumns matrix;
  for (int j = 0; j < size; ++j) {
    matrix.append((j + 2) % size, 0.25);
    matrix.append((j + 1) % size, 2 + std::sin(j));
    if (diagonal != 0) matrix.append(j, diagonal);
    matrix.end_column();
  }
  return matrix;
}

TEST(StableLu, ExchangesRowsWhereTheDiagonalWillNotDo) {
  for (const int size : {4, 300}) {
    for (const double diagonal : {0.0, 1e-12, 5.0}) {
      SCOPED_TRACE(::testing::Message() << size << " rows, " << diagonal);
      const SparseColumns given = shifted_cycle(size, diagonal);
      const SparseColumns matrix =
          with_symmetric_pattern(given, NoInterruption()).value_or(SparseColumns());
      StableLu lu("the test");
      ASSERT_EQ(lu.factor(matrix, NoInterruption()), StableLu::Outcome::done);
      std::vector<double> known(size);
      std::iota(known.begin(), known.end(), 1);
      std::vector<double> x(size);
      std::vector<double> y(size);
      given.add_product(known, x);
      given.transposed().add_product(known, y);
      lu.solve(x);
      lu.solve_transposed(y);
      for (int i = 0; i < size; ++i) {
        ASSERT_NEAR(x[i], known[i], 1e-12);
        ASSERT_NEAR(y[i], known[i], 1e-12);
      }
    }
  }
}

TEST(StableLu, ReportsASingularMatrix) {
  const SparseColumns ones{{0, 2, 4}, {0, 1, 0, 1}, {1, 1, 1, 1}};
  EXPECT_EQ(StableLu("the test").factor(ones, NoInterruption()), StableLu::Outcome::singular);
}

/// Each column has so many entries in random rows, and one that keeps the matrix regular. Most of
/// the diagonal is zero.
SparseColumns scattered(int size, int per_column, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<int> rows(size);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::shuffle(rows, random);
  SparseColumns matrix;
  ColumnBuilder builder(matrix, size);
  for (const int row : rows) {
    builder.add(row, 1);
    for (int k = 0; k < per_column; ++k) {
      const auto other = static_cast<int>(random() % size);
      builder.add(other, std::sin(random()));
    }
    builder.end_column();
  }
  return with_symmetric_pattern(matrix, NoInterruption()).value_or(SparseColumns());
}

/// ‖b − A x‖ / ‖|A| |x|‖ in the 1-norm, where b is all ones.
double backward_error(SparseColumns matrix, std::vector<double> x) {
  std::vector<double> rest(x.size(), -1);
  matrix.add_product(x, rest);
  for (auto* numbers : {&matrix.values, &x, &rest}) {
    for (double& number : *numbers) number = std::abs(number);
  }
  std::vector<double> sizes(x.size());
  matrix.add_product(x, sizes);
  return std::reduce(rest.begin(), rest.end()) / std::reduce(sizes.begin(), sizes.end());
}

void expect_stable(const SparseColumns& matrix) {
  PivotedLu lu;
  ASSERT_EQ(lu.factor(matrix, "the test", NoInterruption()), PivotedLu::Outcome::done);
  std::vector<double> x(matrix.size(), 1);
  std::vector<double> y = x;
  lu.solve(x);
  lu.solve_transposed(y);
  EXPECT_LT(backward_error(matrix, x), 1e-14);
  EXPECT_LT(backward_error(matrix.transposed(), y), 1e-14);
}

TEST(PivotedLu, IsBackwardStableOnRandomPatterns) {
  testing::on_every_instruction_set([] {
    for (const int size : {1, 2, 23, 24, 25, 48, 100, 300}) {
      for (const int per_column : {0, 1, 3, size}) {
        SCOPED_TRACE(::testing::Message() << size << " rows, " << per_column);
        expect_stable(scattered(size, per_column, size + per_column));
      }
    }
  });
}

TEST(PivotedLu, StopsAtAnyLook) {
  const SparseColumns matrix = scattered(700, 4, 1);
  PivotedLu lu;
  const Countdown never(1'000'000);
  ASSERT_EQ(lu.factor(matrix, "the test", never), PivotedLu::Outcome::done);
  EXPECT_GT(never.polls(), 100);
  for (int last = 1; last <= never.polls(); last += 1 + last / 4) {
    const Countdown stop(last);
    EXPECT_EQ(lu.factor(matrix, "the test", stop), PivotedLu::Outcome::interrupted);
    EXPECT_EQ(stop.polls(), last);
  }
}

}  // namespace
}  // namespace stiction::linear
