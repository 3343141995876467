// The most host memory that a solve holds at once, beyond the caller's arrays.

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "kernels/allocation_count.hpp"
#include "kernels/backend_test.hpp"
#include "lp/lp_case.hpp"
#include "stiction/lcp/lp_solver.hpp"

namespace stiction::testing {
namespace {

constexpr LpShape kLongRows{500, 4000, 150, true};
constexpr LpShape kShortRows{9000, 12'000, 2, true};

// A GPU's entries travel through a buffer of a fixed size.
constexpr double kShipmentBytes = 400'000;

/// Presolve would spare the iteration a line that it takes out, and so flatter the count.
LpCase irreducible_lp(const LpShape& shape, unsigned seed) {
  LpCase lp = planted_lp(shape, seed);
  for (int j = 0; j < shape.columns; ++j) lp.upper[j] += lp.lower[j] == lp.upper[j] ? 1 : 0;
  for (int i = 0; i < shape.rows; ++i) {
    if (std::isinf(lp.row_lower[i]) && std::isinf(lp.row_upper[i])) lp.row_upper[i] = 1000;
  }
  return lp;
}

class LpMemory : public BackendTest {
 protected:
  /// In vectors of doubles with an element for each row and each column. On the CPU, A and Aᵀ are
  /// taken off, at 12 bytes an entry each. On a GPU they are not on the host, but a program as
  /// small as these has one side's indices there.
  template <class T = double, class Data>
  static double peak_vectors(const LinearProgram<Data>& program, Status expected,
                             Settings settings = {.max_iterations = 50}) {
    std::vector<Data> x(program.matrix.columns);
    std::vector<Data> duals(program.matrix.rows);
    std::vector<Data> reduced_costs(x.size());
    settings.method = Method::pdhg;
    const PeakBytes peak;
    EXPECT_EQ(LpSolver<T>(device(), settings).solve(program, {x, duals, reduced_costs}).status,
              expected);
    const auto entries = static_cast<double>(program.matrix.values.size());
    const double matrices = on_gpu() ? kShipmentBytes + 2 * 4 * entries : 2 * 12 * entries;
    const double vectors = (static_cast<double>(peak.bytes()) - matrices) /
                           static_cast<double>(sizeof(double) * (x.size() + duals.size()));
    return vectors + (on_gpu() ? 11 : 0);
  }
};

TEST_P(LpMemory, HoldsTwoMatricesAndTwentyVectors) {
  for (const LpShape& shape : {kLongRows, kShortRows}) {
    const LpCase lp = irreducible_lp(shape, 1);
    EXPECT_LE(peak_vectors(lp.view(), Status::iteration_limit), 20) << shape.rows;
    EXPECT_LE(peak_vectors(lp.by_columns().view(), Status::iteration_limit), 20) << shape.rows;
  }
}

TEST_P(LpMemory, FloatsHandOnNoSpoiltWeight) {
  for (unsigned seed = 1; seed <= 14; ++seed) {
    const LpCase lp = irreducible_lp({3000, 5000, 2, true}, seed);
    peak_vectors<float>(lp.view(), Status::solved, {.tolerance = 1e-9, .max_iterations = 12'000});
  }
}

TEST_P(LpMemory, NeedsNoMoreForFloatDataOrAChangeOfPrecision) {
  const LpCase lp = irreducible_lp({3000, 5000, 2, true}, 1);
  EXPECT_LE(peak_vectors<float>(lp.view(), Status::solved, lp_settings(1e-9)), 20);

  const auto floats = [](const std::vector<double>& given) {
    return std::vector<float>(given.begin(), given.end());
  };
  EXPECT_LE(
      peak_vectors(LinearProgram<float>{floats(lp.cost),
                                        {3000, 5000, lp.starts, lp.indices, floats(lp.values)},
                                        floats(lp.row_lower),
                                        floats(lp.row_upper),
                                        floats(lp.lower),
                                        floats(lp.upper)},
                   Status::iteration_limit),
      20);
}

TEST_P(LpMemory, NeedsOneMoreVectorToCheckARay) {
  LpCase lp = irreducible_lp({3000, 5000, 2, true}, 2);
  lp.cost.insert(lp.cost.end(), {-1, -1});
  lp.lower.insert(lp.lower.end(), {0, 0});
  lp.upper.insert(lp.upper.end(), {kInf, kInf});
  lp.row(1, {{5000, 1}, {5001, -1}}, kInf).row(-kInf, {{5000, 1}, {5001, -1}}, 2);
  EXPECT_LE(peak_vectors(lp.view(), Status::unbounded, lp_settings(1e-4)), 21);
  lp.row_upper.back() = -1;
  EXPECT_LE(peak_vectors(lp.view(), Status::infeasible, lp_settings(1e-4)), 21);
}

INSTANTIATE_TEST_SUITE_P(On, LpMemory, every_backend(), backend_label);

}  // namespace
}  // namespace stiction::testing
