// The iteration on each back end, against PDHG as a textbook writes it.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/backend_test.hpp"
#include "lp/lp_case.hpp"
#include "stiction/kernels/internal/entry_points.hpp"
#include "stiction/kernels/internal/pdhg_engine.hpp"
#include "support/random_case.hpp"

namespace stiction::testing {
namespace {

using Doubles = std::vector<double>;

struct PrimalDual {
  Doubles x;
  Doubles y;

  bool operator==(const PrimalDual&) const = default;
};

PrimalDual plain_step(const LpCase& lp, const PrimalDual& z, double step) {
  PrimalDual next = z;
  Doubles gradient = lp.cost;
  for (std::size_t i = 0; i < z.y.size(); ++i) {
    for (int k = lp.starts[i]; k < lp.starts[i + 1]; ++k) {
      gradient[lp.indices[k]] -= lp.values[k] * z.y[i];
    }
  }
  for (std::size_t j = 0; j < z.x.size(); ++j) {
    next.x[j] = std::clamp(z.x[j] - step * gradient[j], lp.lower[j], lp.upper[j]);
  }
  for (std::size_t i = 0; i < z.y.size(); ++i) {
    double shifted = -z.y[i] / step;
    for (int k = lp.starts[i]; k < lp.starts[i + 1]; ++k) {
      shifted += lp.values[k] * (2 * next.x[lp.indices[k]] - z.x[lp.indices[k]]);
    }
    next.y[i] = step * (std::clamp(shifted, lp.row_lower[i], lp.row_upper[i]) - shifted);
  }
  return next;
}

/// The last T(z) of one epoch.
PrimalDual reflected_halpern(const LpCase& lp, const PrimalDual& anchor, double step, int count) {
  PrimalDual z = anchor;
  for (int k = 1; k < count; ++k) {
    const PrimalDual image = plain_step(lp, z, step);
    const double w = k / (k + 1.0);
    for (const auto part : {&PrimalDual::x, &PrimalDual::y}) {
      for (std::size_t i = 0; i < (z.*part).size(); ++i) {
        (z.*part)[i] = w * (2 * (image.*part)[i] - (z.*part)[i]) + (1 - w) * (anchor.*part)[i];
      }
    }
  }
  return plain_step(lp, z, step);
}

/// An unscaled program on an engine.
class EngineRun final : kernels::PdhgProblem {
 public:
  explicit EngineRun(const LpShape& shape)
      : lp(planted_lp(shape, 7)),
        start{Doubles(shape.columns, 0.25), Doubles(shape.rows, -0.5)},
        step(0.3 / std::sqrt(shape.rows + shape.columns + 1)),
        ones_(std::max(shape.rows, shape.columns), 1),
        spare_(scratch_bytes(shape.rows + shape.columns)) {
    row_scale = std::span(ones_).first(shape.rows);
    column_scale = std::span(ones_).first(shape.columns);
    scratch = {spare_.data(), spare_.size()};
  }

  /// Asks for `stride` iterations at a time.
  template <class T>
  PrimalDual run(const Device& device, int iterations, int stride) {
    const auto engine =
        kernels::make<kernels::PdhgIn<T>>(device, kernels::make_packed_program(device));
    EXPECT_TRUE(engine->start(*this));
    const auto rows = static_cast<int>(start.y.size());
    const auto columns = static_cast<int>(start.x.size());
    state = {
        .units = {.rows = rows, .columns = columns}, .max_iterations = iterations, .step = step};
    while (state.running) engine->advance(state, stride);
    PrimalDual answer = start;
    engine->read(kernels::PdhgPoint::best, answer.x, answer.y);
    return answer;
  }

  LpCase lp;
  PrimalDual start;
  double step;
  kernels::PdhgState state;

 private:
  [[nodiscard]] bool list_entries(const Visit& visit) const override {
    for (int i = 0; i < std::ssize(lp.row_lower); ++i) {
      for (int k = lp.starts[i]; k < lp.starts[i + 1]; ++k) {
        visit(std::array{Entry{i, lp.indices[k], lp.values[k]}});
      }
    }
    return true;
  }

  [[nodiscard]] Line row(int i) const override {
    return {lp.row_lower[i], lp.row_upper[i], start.y[i]};
  }

  [[nodiscard]] Line column(int j) const override {
    return {lp.lower[j], lp.upper[j], start.x[j], lp.cost[j]};
  }

  Doubles ones_;
  std::vector<std::byte> spare_;
};

double largest_difference(const PrimalDual& a, const PrimalDual& b) {
  return std::max(distance(a.x, b.x), distance(a.y, b.y));
}

class PdhgEngine : public BackendTest {
 protected:
  static void expect_textbook_iterates(const LpShape& shape, int iterations) {
    SCOPED_TRACE(shape.rows);
    EngineRun given(shape);
    const PrimalDual expected = reflected_halpern(given.lp, given.start, given.step, iterations);
    EXPECT_LT(largest_difference(given.run<float>(device(), iterations, 100), expected), 2e-4);
    EXPECT_LT(largest_difference(given.run<double>(device(), iterations, 100), expected), 1e-12);
    EXPECT_EQ(given.state.iterations, iterations);

    // The check's sums, against the other back end's.
    const double error = given.state.best_error;
    given.run<double>(Device::cpu(1), iterations, 100);
    EXPECT_NEAR(error, given.state.best_error, 1e-10 * error);
  }
};

// On a GPU, the next three run on a lone block, on blocks that exchange halos, and by streaming.
TEST_P(PdhgEngine, FollowsTheTextbookOnSmallPrograms) {
  for (const LpShape& shape : {LpShape{0, 0, 0}, LpShape{0, 3, 0}, LpShape{1, 1, 1},
                               LpShape{37, 71, 9}, LpShape{5, 1201, 3, true}}) {
    expect_textbook_iterates(shape, 9);
  }
}

TEST_P(PdhgEngine, FollowsTheTextbookOnSkewedLines) {
  expect_textbook_iterates({1103, 2503, 3, true}, 9);
  expect_textbook_iterates({301, 97, 150}, 9);
}

TEST_P(PdhgEngine, FollowsTheTextbookOnALargeProgram) {
  expect_textbook_iterates({on_gpu() ? 90'001 : 4001, on_gpu() ? 150'011 : 9001, 7, true}, 4);
}

TEST_P(PdhgEngine, GivesTheSameBitsWhereverItsRunsAreCut) {
  EngineRun given({1103, 2503, 3, true});
  const PrimalDual whole = given.run<double>(device(), 420, 1000);
  EXPECT_GT(given.state.restarted_at, 0);
  EXPECT_TRUE(given.run<double>(device(), 420, 67) == whole);
}

TEST_P(PdhgEngine, RestartsAsTheOtherBackEndDoes) {
  for (const LpShape& shape : {LpShape{37, 71, 9}, LpShape{1103, 2503, 3, true}}) {
    EngineRun given(shape);
    const PrimalDual expected = given.run<double>(Device::cpu(1), 90, 100);
    EXPECT_EQ(given.state.restarted_at, 82);
    EXPECT_LT(largest_difference(given.run<double>(device(), 90, 100), expected), 1e-9);
  }
}

TEST_P(PdhgEngine, ShortensAStepThatIsTooLong) {
  EngineRun given({37, 71, 9});
  for (double& value : given.lp.values) value /= 20;
  given.step = 100;
  given.run<double>(device(), 2000, 2000);
  EXPECT_EQ(given.state.status, Status::unchecked);
  EXPECT_LT(given.state.step, 5);
}

TEST(PdhgOnThreads, GivesTheSameBitsAtAnyCount) {
  EngineRun given({3001, 5003, 12, true});
  const PrimalDual alone = given.run<float>(Device::cpu(1), 205, 1000);
  const double error = given.state.best_error;
  for (const int threads : {2, 3}) {
    EXPECT_TRUE(given.run<float>(Device::cpu(threads), 205, 1000) == alone);
    EXPECT_EQ(given.state.best_error, error);
  }
}

INSTANTIATE_TEST_SUITE_P(On, PdhgEngine, every_backend(), backend_label);

}  // namespace
}  // namespace stiction::testing
