#pragma once

// Block sparse matrices for the tests of their factorisations.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <random>
#include <set>
#include <vector>

#include "cpu/factor/sparse_factors.hpp"

namespace stiction::kernels::cpu {

using Kind = SparseFactors::Kind;
using Outcome = SparseFactors::Outcome;
using Reuse = SparseFactors::Reuse;
using Edges = std::vector<std::pair<int, int>>;

inline const NoInterruption never;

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
    if (x.size() != residual.size()) return HUGE_VAL;
    std::vector<double> sizes(rows(), 1);
    auto value = values.begin();
    for_each_entry([&](int i, int j) {
      residual[i] -= *value * x[j];
      sizes[i] += std::abs(*value++ * x[j]);
    });
    double worst = 0;
    for (const double entry : residual) {
      if (!std::isfinite(entry)) return HUGE_VAL;
      worst = std::max(worst, std::abs(entry));
    }
    return worst / std::ranges::max(sizes);
  }

  std::vector<int> widths;
  std::vector<int> starts{0};
  std::vector<int> neighbours;
  std::vector<int> firsts{0};
  std::vector<double> values;
};

inline Edges random_edges(int nodes, int count, std::mt19937& random) {
  Edges edges(count);
  for (auto& [a, b] : edges) {
    a = static_cast<int>(random() % nodes);
    b = static_cast<int>(random() % nodes);
  }
  return edges;
}

inline Edges grid_edges(int x, int y, int z) {
  Edges edges;
  for (int node = 0; node < x * y * z; ++node) {
    if (node % x > 0) edges.emplace_back(node, node - 1);
    if (node / x % y > 0) edges.emplace_back(node, node - x);
    if (node >= x * y) edges.emplace_back(node, node - x * y);
  }
  return edges;
}

inline BlockMatrix grid(int x, int y, int z, int width) {
  return {std::vector<int>(x * y * z, width), grid_edges(x, y, z)};
}

/// The first node touches every other.
inline BlockMatrix star(int nodes, int width) {
  Edges edges;
  for (int node = 1; node < nodes; ++node) edges.emplace_back(0, node);
  return {std::vector<int>(nodes, width), edges};
}

inline BlockMatrix random_pattern(int seed) {
  const std::vector<std::vector<int>> mixes{
      {1}, {3}, {6}, {0, 1, 2, 3}, {1, 1, 1, 7}, {6, 6, 6, 31}, {0, 5, 49, 50, 101}};
  const std::vector<int>& mix = mixes[seed % mixes.size()];
  std::mt19937 random(seed);
  const int nodes = 1 + static_cast<int>(random() % (400 / mix.back() + 2));
  std::vector<int> widths(nodes);
  for (int& width : widths) width = mix[random() % mix.size()];
  return {widths, random_edges(nodes, nodes * static_cast<int>(1 + random() % 6) / 2, random)};
}

/// I + Σ g a aᵀ, with one stiff row a for each edge.
inline BlockMatrix stiff_grid() {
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
  return matrix;
}

/// The row and its column become zero, but for this entry on the diagonal.
inline BlockMatrix with_pivot(BlockMatrix matrix, int row, double pivot) {
  auto value = matrix.values.begin();
  matrix.for_each_entry([&](int i, int j) {
    if (i == row || j == row) *value = i == j ? pivot : 0;
    ++value;
  });
  return matrix;
}

}  // namespace stiction::kernels::cpu
