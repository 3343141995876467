#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "cpu/factor/sparse_factors.hpp"
#include "step/mass_root.hpp"

namespace stiction::step {

/// A group's bodies, counted within their island. The second is -1 if only one of them moves.
inline std::array<int, 2> nodes_of(const Group& group, const Island& island) {
  const auto [a, b] = group.bodies;
  const int first = island.span.bodies.first;
  if (a == kGround || b == kGround) return {std::max(a, b) - first, -1};
  return {a - first, b - first};
}

/// A symmetric matrix with a block for each body of an island, and for each pair that a group
/// joins.
class BodyMatrix {
 public:
  void find_pattern(Problem& problem, const Island& island, bool with_contacts);
  void set_to_identity();
  /// These keep the values for as long as the pattern stays.
  void save() { saved_ = values_; }
  void restore() { values_ = saved_; }

  /// The terms of one group: those at its first node, at its second, and between them.
  struct Terms {
    /// They have no values while there is no term.
    std::array<std::array<Scaled, 6>, 3> blocks;
    bool is_empty = true;

    /// Adds `weight` r rᵀ.
    void add(const std::array<Scaled, 2>& row, double weight, bool has_second) {
      if (std::exchange(is_empty, false)) blocks = {};
      add(blocks[0], row[0], row[0], weight);
      if (!has_second) return;
      add(blocks[1], row[1], row[1], weight);
      add(blocks[2], row[0], row[1], weight);
    }

    static void add(std::array<Scaled, 6>& block, const Scaled& left, Scaled right, double weight) {
      for (double& entry : right) entry *= weight;
      for (int i = 0; i < 6; ++i) {
        for (int j = 0; j < 6; ++j) block[i][j] += left[i] * right[j];
      }
    }
  };

  /// The second node may be negative.
  void add(const std::array<int, 2>& nodes, const Terms& terms);

  [[nodiscard]] kernels::cpu::BlockGraph graph() const { return {widths_, starts_, neighbours_}; }
  [[nodiscard]] std::span<const double> values() const { return values_; }

 private:
  [[nodiscard]] double* block(int node, int other);

  std::vector<std::array<int, 2>> pairs_;
  std::vector<int> widths_;
  std::vector<int> starts_;
  std::vector<int> neighbours_;
  std::vector<double> values_;
  std::vector<double> saved_;
};

/// The Cholesky factors of such a matrix. Copies of a stepper's state share them, so they never
/// change.
class KeptFactors {
 public:
  /// Returns the nominal cost of factor(), which is infinite if there are too many entries.
  double analyse(const BodyMatrix& matrix);
  [[nodiscard]] bool factor(const BodyMatrix& matrix, int threads);

  /// Whether these bodies have one node each.
  [[nodiscard]] bool fits(std::span<const Body> bodies) const;

  /// x ← A⁻¹ x, by nodes.
  void solve(std::span<Scaled> x, int threads);

  /// The nominal cost of a solve and the passes around it, for an island of this weight.
  [[nodiscard]] double iteration_cost(double weight) const;

 private:
  kernels::cpu::SparseFactors factors_;
  int nodes_ = 0;
  double entries_ = 0;
  /// A solve works in the factors' own memory.
  std::mutex solving_;
};

}  // namespace stiction::step
