#include "linear/stable_lu.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <vector>

namespace stiction::linear {
namespace {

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

}  // namespace
}  // namespace stiction::linear
