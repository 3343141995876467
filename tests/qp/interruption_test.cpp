// A solve can be stopped inside its set-up and its factorisations. These tests count the looks at
// the stop token, and so need no clock.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <stop_token>
#include <vector>

#include "stiction/lcp/fit.hpp"
#include "stiction/lcp/lp_solver.hpp"
#include "stiction/lcp/qp_solver.hpp"

namespace stiction::testing {
namespace {

/// Sets the stop token at one look. It serves one thread.
struct StopAtPoll {
  int last = std::numeric_limits<int>::max();
  int polls = 0;
  std::stop_source source{};

  Settings settings(std::int64_t iterations) {
    return {.max_iterations = iterations, .stop = source.get_token(), .on_poll = [this] {
              if (++polls == last) source.request_stop();
            }};
  }
};

/// `solve(settings)` must look often within two iterations, and end soon after any of those looks.
template <class Solve>
void expect_stops_anywhere(int least_polls, const Solve& solve) {
  StopAtPoll never;
  ASSERT_EQ(solve(never.settings(2)).status, Status::iteration_limit);
  EXPECT_GT(never.polls, least_polls);
  for (int last = 1; last < never.polls * 9 / 10; last += 1 + last / 2) {
    StopAtPoll stop{last};
    const Result result = solve(stop.settings(2));
    EXPECT_EQ(result.status, Status::interrupted) << last;
    EXPECT_TRUE(std::isfinite(result.error)) << last;
    EXPECT_LT(stop.polls, last + 25);
  }
}

/// Minimises ½ ‖x‖² + cᵀx with A x = A 1 and x ≥ 0. A's entries are scattered, so its factor fills.
struct ScatteredProgram {
  ScatteredProgram(int rows, int columns) : b(rows), zeros(columns), ones(columns, 1), x(columns) {
    std::mt19937 random(1);
    for (int j = 0; j < columns; ++j) {
      for (int k = 0; k < 5; ++k) {
        indices.push_back(static_cast<int>(random() % rows));
        b[indices.back()] += values.emplace_back(std::sin(random()));
      }
      starts.push_back(static_cast<int>(indices.size()));
      cost.push_back(1 + std::sin(j));
      counting.push_back(j + 1);
    }
  }

  [[nodiscard]] QuadraticProgram<double> view() const {
    const std::size_t n = x.size();
    return {{n, n, counting, {counting.data(), n}, ones},
            {cost, {b.size(), n, starts, indices, values, Layout::column_major}, b, b, zeros}};
  }

  std::vector<int> starts{0}, indices, counting{0};
  std::vector<double> values, cost, b, zeros, ones, x;
};

TEST(Interruption, ReachesIntoTheSetUpAndTheFactorsOfAProgram) {
  ScatteredProgram program(700, 1400);
  expect_stops_anywhere(100, [&](const Settings& settings) {
    return QpSolver<double>(Device::cpu(1), settings).solve(program.view(), {program.x});
  });
}

TEST(QpSolver, HasTheSameBitsAtAnyThreadCount) {
  ScatteredProgram program(500, 1000);
  const auto solve = [&](int threads) {
    EXPECT_EQ(QpSolver<double>(Device::cpu(threads)).solve(program.view(), {program.x}).status,
              Status::solved);
    return program.x;
  };
  EXPECT_EQ(solve(1), solve(4));
}

// The origin passes the check, but is a saddle.
TEST(Interruption, CertifiesNothingBeforeConvexityIsKnown) {
  constexpr int kSize = 300;
  std::vector<int> starts{0};
  std::vector<int> indices;
  std::vector<double> values;
  for (int k = 0; k < kSize * kSize; ++k) {
    indices.push_back(k % kSize);
    values.push_back(k % kSize == k / kSize ? 1 : -0.1);
    if (k % kSize == kSize - 1) starts.push_back(k + 1);
  }
  const std::vector<double> cost(kSize);
  std::vector<double> x(kSize);
  const QuadraticProgram<double> program{{kSize, kSize, starts, indices, values}, {cost}};
  EXPECT_THROW(QpSolver<double>(Device::cpu(1)).solve(program, {x}), InputError);
  EXPECT_EQ(QpSolver<double>(Device::cpu(1), {.time_limit = 0}).solve(program, {x}).status,
            Status::time_limit);
}

// x = 1 is an optimum of a program without a cost.
TEST(Interruption, CertifiesNothingBeforeALargeProgramHasItsSizes) {
  ScatteredProgram program(1000, 110'000);
  program.cost = program.zeros;
  const auto solve = [&](const Settings& settings) {
    program.x = program.ones;
    return LpSolver<double>(Device::cpu(1), settings).solve(program.view().linear, {program.x});
  };
  EXPECT_EQ(solve({}).status, Status::solved);
  EXPECT_EQ(solve({.time_limit = 0}).status, Status::time_limit);
}

TEST(Interruption, ReachesIntoTheProductsAndTheFactorsOfAFit) {
  constexpr std::size_t kRows = 800;
  constexpr std::size_t kColumns = 300;
  std::mt19937 random(1);
  std::vector<double> entries(kRows * kColumns);
  std::vector<double> labels(kRows);
  std::ranges::generate(entries, [&] { return std::sin(random()); });
  std::ranges::generate(labels, [&] { return random() % 2; });
  const MatrixView<double> matrix(entries.data(), kRows, kColumns, Layout::row_major);
  std::vector<double> x(kColumns);
  const auto expect_stops = [&](const auto& fit) {
    expect_stops_anywhere(40, [&](const Settings& settings) -> Result {
      return FitSolver<double>(Device::cpu(1), settings).solve(fit, x);
    });
  };
  expect_stops(NormFit<double>{matrix, labels, {}, 1});
  expect_stops(LogisticFit<double>{matrix, labels, {}, 0, false});
}

}  // namespace
}  // namespace stiction::testing
