#include "cpu/factor/sparse_factors.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <set>
#include <vector>

#include "kernels/allocation_count.hpp"
#include "kernels/instruction_sets.hpp"

namespace stiction::kernels::cpu {
namespace {

using Kind = SparseFactors::Kind;
using Outcome = SparseFactors::Outcome;
using Reuse = SparseFactors::Reuse;
using Edges = std::vector<std::pair<int, int>>;

const NoInterruption never;

/// It passes once it has been asked so often.
class Countdown final : public Interruption {
 public:
  explicit Countdown(int polls = std::numeric_limits<int>::max()) : most_(polls) {}
  [[nodiscard]] bool has_passed() const override { return ++polls_ >= most_; }
  [[nodiscard]] int polls() const { return polls_; }

 private:
  int most_;
  mutable std::atomic<int> polls_ = 0;
};

struct BlockMatrix {
  BlockMatrix(std::vector<int> node_widths, const Edges& edges) : widths(std::move(node_widths)) {
    std::vector<std::set<int>> adjacent(widths.size());
    for (const auto& [a, b] : edges) {
      adjacent[a].insert(b);
      adjacent[b].insert(a);
    }
    for (int node = 0; node < std::ssize(widths); ++node) {
      adjacent[node].insert(node);
      neighbours.insert(neighbours.end(), adjacent[node].begin(), adjacent[node].end());
      starts.push_back(static_cast<int>(neighbours.size()));
      firsts.push_back(firsts.back() + widths[node]);
    }
  }

  [[nodiscard]] BlockGraph graph() const { return {widths, starts, neighbours}; }
  [[nodiscard]] int rows() const { return firsts.back(); }

  /// Calls `visit(row, column)` in the order of the values.
  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    for (int node = 0; node < std::ssize(widths); ++node) {
      for (const int other : graph().neighbours_of(node)) {
        for (int i = firsts[node]; i < firsts[node + 1]; ++i) {
          for (int j = firsts[other]; j < firsts[other + 1]; ++j) visit(i, j);
        }
      }
    }
  }

  static double sign_of(int row) { return row % 3 == 0 ? -1 : 1; }

  /// The diagonal dominates, with both signs, so a symmetric one is quasi-definite.
  BlockMatrix& fill(Kind kind) {
    const auto entry = [&](int i, int j) {
      if (kind == Kind::symmetric && i < j) std::swap(i, j);
      return std::sin(1.0 + 12.9898 * i + 78.233 * j + 0.37 * i * j);
    };
    std::vector<double> sums(rows(), 0.5);
    for_each_entry([&](int i, int j) { sums[i] += std::abs(entry(i, j)); });
    values.clear();
    for_each_entry(
        [&](int i, int j) { values.push_back(i == j ? sign_of(i) * sums[i] : entry(i, j)); });
    return *this;
  }

  [[nodiscard]] std::vector<double> right_side() const {
    std::vector<double> b(rows());
    for (int i = 0; i < rows(); ++i) b[i] = std::cos(i);
    return b;
  }

  /// ‖A x − b‖ over ‖|A| |x| + |b|‖, in the largest entries.
  [[nodiscard]] double backward_error(const std::vector<double>& x) const {
    std::vector<double> residual = right_side();
    std::vector<double> sizes(rows(), 1);
    auto value = values.begin();
    for_each_entry([&](int i, int j) {
      residual[i] -= *value * x[j];
      sizes[i] += std::abs(*value++ * x[j]);
    });
    double worst = 0;
    for (const double entry : residual) worst = std::abs(entry) <= worst ? worst : std::abs(entry);
    return worst / std::ranges::max(sizes);
  }

  std::vector<int> widths;
  std::vector<int> starts{0};
  std::vector<int> neighbours;
  std::vector<int> firsts{0};
  std::vector<double> values;
};

/// Gaussian elimination with partial pivoting.
std::vector<double> dense_solution(const BlockMatrix& matrix) {
  const int n = matrix.rows();
  std::vector a(n, std::vector<double>(n + 1));
  auto value = matrix.values.begin();
  matrix.for_each_entry([&](int i, int j) { a[i][j] = *value++; });
  std::vector<double> x = matrix.right_side();
  for (int i = 0; i < n; ++i) a[i][n] = x[i];
  for (int k = 0; k < n; ++k) {
    std::swap(a[k], *std::ranges::max_element(a.begin() + k, a.end(), {},
                                              [&](const auto& row) { return std::abs(row[k]); }));
    const double* pivot_row = a[k].data();
    for (int i = k + 1; i < n; ++i) {
      double* row = a[i].data();
      const double factor = row[k] / pivot_row[k];
      for (int j = k; j <= n && factor != 0; ++j) row[j] -= factor * pivot_row[j];
    }
  }
  for (int i = n - 1; i >= 0; --i) {
    x[i] = (a[i][n] - std::inner_product(x.begin() + i + 1, x.end(), &a[i][i + 1], 0.0)) / a[i][i];
  }
  return x;
}

Edges random_edges(int nodes, int count, std::mt19937& random) {
  Edges edges(count);
  for (auto& [a, b] : edges) {
    a = static_cast<int>(random() % nodes);
    b = static_cast<int>(random() % nodes);
  }
  return edges;
}

Edges grid_edges(int x, int y, int z) {
  Edges edges;
  for (int node = 0; node < x * y * z; ++node) {
    if (node % x > 0) edges.emplace_back(node, node - 1);
    if (node / x % y > 0) edges.emplace_back(node, node - x);
    if (node >= x * y) edges.emplace_back(node, node - x * y);
  }
  return edges;
}

BlockMatrix grid(int x, int y, int z, int width) {
  return {std::vector<int>(x * y * z, width), grid_edges(x, y, z)};
}

BlockMatrix random_pattern(int seed) {
  const std::vector<std::vector<int>> mixes{
      {1}, {3}, {6}, {0, 1, 2, 3}, {1, 1, 1, 7}, {6, 6, 6, 31}, {0, 5, 49, 50, 101}};
  const std::vector<int>& mix = mixes[seed % mixes.size()];
  std::mt19937 random(seed);
  const int nodes = 1 + static_cast<int>(random() % (400 / mix.back() + 2));
  std::vector<int> widths(nodes);
  for (int& width : widths) width = mix[random() % mix.size()];
  return {widths, random_edges(nodes, nodes * static_cast<int>(1 + random() % 6) / 2, random)};
}

Outcome factor_on(int threads, SparseFactors& factors, const BlockMatrix& matrix, Kind kind,
                  const Interruption& interruption = never) {
  factors.reserve(kind, threads);
  Outcome outcome{};
  ThreadTeam team;
  team.assemble(threads,
                [&] { outcome = factors.factor(matrix.values, kind, team, interruption); });
  return outcome;
}

std::vector<double> solution_of(SparseFactors& factors, const BlockMatrix& matrix, Kind kind,
                                int threads = 1, Reuse reuse = Reuse::same_graph) {
  EXPECT_EQ(factors.analyse(matrix.graph(), never, reuse), Outcome::done);
  EXPECT_EQ(factor_on(threads, factors, matrix, kind), Outcome::done);
  std::vector<double> x = matrix.right_side();
  ThreadTeam team;
  team.assemble(threads, [&] { factors.solve(x, team); });
  return x;
}

class SparseFactorsOfKind : public ::testing::TestWithParam<Kind> {};

INSTANTIATE_TEST_SUITE_P(Both, SparseFactorsOfKind, ::testing::Values(Kind::lu, Kind::symmetric));

TEST_P(SparseFactorsOfKind, AgreeWithDenseEliminationOnRandomPatterns) {
  SparseFactors factors;
  for (int seed = 0; seed < 70; ++seed) {
    SCOPED_TRACE(seed);
    const BlockMatrix matrix = random_pattern(seed).fill(GetParam());
    const std::vector<double> expected = dense_solution(matrix);
    testing::on_every_instruction_set([&] {
      const std::vector<double> x = solution_of(factors, matrix, GetParam());
      for (int i = 0; i < matrix.rows(); ++i) {
        ASSERT_NEAR(x[i], expected[i], 1e-13);
        ASSERT_GT(factors.pivot(i) * BlockMatrix::sign_of(i), 0);
      }
    });
  }
}

TEST_P(SparseFactorsOfKind, SolveWithTheTranspose) {
  for (int seed = 0; seed < 14; ++seed) {
    const BlockMatrix matrix = random_pattern(seed).fill(GetParam());
    testing::on_every_instruction_set([&] {
      SparseFactors factors;
      static_cast<void>(solution_of(factors, matrix, GetParam()));
      std::vector<double> rest = matrix.right_side();
      std::vector<double> x = rest;
      factors.solve_transposed(x, ThreadTeam());
      auto value = matrix.values.begin();
      matrix.for_each_entry([&](int i, int j) { rest[j] -= *value++ * x[i]; });
      for (const double entry : rest) ASSERT_NEAR(entry, 0, 1e-13);
    });
  }
}

TEST_P(SparseFactorsOfKind, HaveTheSameBitsAtAnyThreadCount) {
  for (BlockMatrix matrix : {grid(6, 6, 6, 6), grid(70, 70, 1, 1), BlockMatrix({520}, {})}) {
    matrix.fill(GetParam());
    SparseFactors factors;
    const std::vector<double> alone = solution_of(factors, matrix, GetParam());
    EXPECT_GT(factors.useful_threads(), 1);
    EXPECT_LT(matrix.backward_error(alone), 1e-14);
    for (const int threads : {2, 3, 4, 5, 6, 7, 8, 16}) {
      EXPECT_EQ(solution_of(factors, matrix, GetParam(), threads), alone) << threads;
    }
  }
}

// I + Σ g a aᵀ, with one stiff row a for each edge.
TEST_P(SparseFactorsOfKind, AreBackwardStableWhereStiff) {
  BlockMatrix matrix = grid(5, 4, 3, 6);
  std::vector dense(matrix.rows(), std::vector<double>(matrix.rows()));
  std::mt19937 random(1);
  for (const auto& [a, b] : grid_edges(5, 4, 3)) {
    std::vector<std::pair<int, double>> row(12);
    for (int k = 0; k < 12; ++k) row[k] = {6 * (k < 6 ? a : b) + k % 6, std::sin(random())};
    for (const auto& [i, left] : row) {
      for (const auto& [j, right] : row) dense[i][j] += 1e11 * (left * right);
    }
  }
  matrix.for_each_entry([&](int i, int j) { matrix.values.push_back(dense[i][j] + (i == j)); });
  SparseFactors factors;
  EXPECT_LT(matrix.backward_error(solution_of(factors, matrix, GetParam())), 1e-15);
}

TEST_P(SparseFactorsOfKind, KeepTheirAnalysisWithoutAllocating) {
  const Kind kind = GetParam();
  Edges edges = grid_edges(6, 6, 4);
  const BlockMatrix whole = BlockMatrix(std::vector<int>(144, 6), edges).fill(kind);
  std::erase_if(edges, [](const auto& edge) { return (edge.first + 2 * edge.second) % 5 == 0; });
  const BlockMatrix part = BlockMatrix(whole.widths, edges).fill(kind);
  SparseFactors factors;
  const std::vector<double> first = solution_of(factors, whole, kind, 2);
  const double entries = factors.forecast(kind).entries;

  for (const BlockMatrix* matrix : {&whole, &part, &part, &whole, &part}) {
    std::vector<double> x = matrix->right_side();
    const std::int64_t before = testing::allocation_count();
    ASSERT_EQ(factors.analyse(matrix->graph(), never, Reuse::subgraph), Outcome::done);
    ASSERT_EQ(factor_on(2, factors, *matrix, kind), Outcome::done);
    factors.solve(x, ThreadTeam());
    EXPECT_EQ(testing::allocation_count(), before);
    EXPECT_EQ(factors.forecast(kind).entries, entries);
    EXPECT_LT(matrix->backward_error(x), 1e-14);
    EXPECT_EQ(x == first, matrix == &whole);
  }

  SparseFactors fresh;
  EXPECT_EQ(solution_of(factors, part, kind), solution_of(fresh, part, kind));
  EXPECT_LT(factors.forecast(kind).entries, entries);
  EXPECT_EQ(solution_of(factors, whole, kind, 1, Reuse::subgraph), first);
}

TEST_P(SparseFactorsOfKind, ForecastWhatTheyReserve) {
  SparseFactors factors;
  ASSERT_EQ(factors.analyse(grid(8, 8, 8, 3).graph(), never), Outcome::done);
  const double bytes = factors.forecast(GetParam(), 4).bytes;
  const testing::PeakBytes peak;
  factors.reserve(GetParam(), 4);
  EXPECT_NEAR(static_cast<double>(peak.bytes()), bytes, 0.02 * bytes);
}

TEST_P(SparseFactorsOfKind, ReportBadPivotsAndRecover) {
  const BlockMatrix sound = grid(6, 5, 5, 6).fill(GetParam());
  SparseFactors factors;
  const std::vector<double> expected = solution_of(factors, sound, GetParam());
  for (const double bad : {0.0, std::numeric_limits<double>::quiet_NaN(), HUGE_VAL}) {
    for (const int row : {0, 700, sound.rows() - 1}) {
      BlockMatrix matrix = sound;
      auto value = matrix.values.begin();
      matrix.for_each_entry([&](int i, int j) {
        if (i == row || j == row) *value = i == j ? bad : 0;
        ++value;
      });
      for (const int threads : {1, 8}) {
        EXPECT_EQ(factor_on(threads, factors, matrix, GetParam()), Outcome::singular);
      }
    }
  }
  EXPECT_EQ(solution_of(factors, sound, GetParam(), 4), expected);
}

TEST_P(SparseFactorsOfKind, StopInsideOneLargeBlock) {
  const BlockMatrix matrix = BlockMatrix({700}, {}).fill(GetParam());
  SparseFactors factors;
  const std::vector<double> expected = solution_of(factors, matrix, GetParam());
  const Countdown whole;
  ASSERT_EQ(factor_on(1, factors, matrix, GetParam(), whole), Outcome::done);
  EXPECT_LT(factors.forecast(GetParam()).multiplications / whole.polls(), 1e7);
  for (const int threads : {1, 8}) {
    const Countdown half(whole.polls() / 2);
    EXPECT_EQ(factor_on(threads, factors, matrix, GetParam(), half), Outcome::interrupted);
    EXPECT_LT(half.polls(), whole.polls() / 2 + threads);
  }
  EXPECT_EQ(solution_of(factors, matrix, GetParam()), expected);
}

TEST_P(SparseFactorsOfKind, TakeEmptyGraphs) {
  SparseFactors factors;
  EXPECT_EQ(factors.analyse({}, never), Outcome::done);
  for (const BlockMatrix& matrix : {BlockMatrix({}, {}), BlockMatrix({0, 0, 0}, {{0, 2}})}) {
    EXPECT_TRUE(solution_of(factors, matrix, GetParam(), 2).empty());
    EXPECT_EQ(factors.forecast(GetParam()).entries, 0);
  }
}

TEST(SparseFactors, StopAtAnyPollAndStartAgain) {
  const BlockMatrix matrix = grid(110, 110, 1, 1).fill(Kind::symmetric);
  const auto run = [&](SparseFactors& factors, const Countdown& countdown) {
    const Outcome outcome = factors.analyse(matrix.graph(), countdown);
    if (outcome != Outcome::done) return outcome;
    return factor_on(1, factors, matrix, Kind::symmetric, countdown);
  };
  SparseFactors first;
  const Countdown whole;
  ASSERT_EQ(run(first, whole), Outcome::done);
  const std::vector<double> expected = solution_of(first, matrix, Kind::symmetric);
  for (int polls = 1; polls <= whole.polls(); polls += 1 + whole.polls() / 16) {
    SparseFactors factors;
    const Countdown countdown(polls);
    EXPECT_EQ(run(factors, countdown), Outcome::interrupted);
    EXPECT_LT(countdown.polls(), polls + 4);
    EXPECT_EQ(solution_of(factors, matrix, Kind::symmetric), expected);
  }
}

TEST(SparseFactors, ForecastAHugeFactorInLittleMemory) {
  std::mt19937 random(2);
  const BlockMatrix matrix(std::vector<int>(8000, 6), random_edges(8000, 40000, random));
  SparseFactors factors;
  const Countdown countdown;
  const testing::PeakBytes peak;
  ASSERT_EQ(factors.analyse(matrix.graph(), countdown), Outcome::done);
  EXPECT_LT(peak.bytes(), 100 * std::ssize(matrix.neighbours));
  EXPECT_GT(factors.forecast(Kind::lu).bytes, 2e9);
  // The passes over the graph poll a few times, and the ordering far more often.
  EXPECT_GT(countdown.polls(), 100);
}

TEST(SparseFactors, CountADenseMatrixAndAChain) {
  SparseFactors factors;
  ASSERT_EQ(factors.analyse(BlockMatrix({3000}, {}).graph(), never), Outcome::done);
  EXPECT_EQ(factors.forecast(Kind::lu).entries, 3000 * 3001 / 2);
  EXPECT_NEAR(factors.forecast(Kind::lu).multiplications, 9e9, 1);
  EXPECT_NEAR(factors.forecast(Kind::symmetric).multiplications, 4.5e9, 1);
  ASSERT_EQ(factors.analyse(grid(2000, 1, 1, 6).graph(), never), Outcome::done);
  EXPECT_LT(factors.forecast(Kind::lu).entries, 2000 * 2 * (21 + 36));
  EXPECT_EQ(factors.analyse(BlockMatrix({1 << 30}, {}).graph(), never), Outcome::too_large);
}

}  // namespace
}  // namespace stiction::kernels::cpu
