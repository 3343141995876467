#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "cpu/factor/block_graph.hpp"
#include "exec/interruption.hpp"
#include "exec/thread_team.hpp"
#include "stiction/kernels/device.hpp"

namespace stiction::kernels::cpu {

/// Factors of a block sparse matrix, with pivots on the diagonal.
class SparseFactors {
 public:
  enum class Kind : std::uint8_t {
    lu,
    /// L D Lᵀ of a symmetric matrix. That is Cholesky's factorisation if the matrix is definite.
    symmetric,
  };
  enum class Outcome : std::uint8_t { done, interrupted, too_large, singular };

  /// Which graphs may keep the last analysis. The order of elimination decides the rounding, so
  /// under `subgraph` the bits depend on the graphs that came before.
  enum class Reuse : std::uint8_t { same_graph, subgraph };

  struct Forecast {
    /// Of one triangular factor.
    double entries = 0;
    double multiplications = 0;
    /// All that reserve() takes.
    double bytes = 0;
    /// Unless it is 0, a GPU factorises, with so many steps on its longest chain.
    int steps_on_gpu = 0;
  };

  SparseFactors();
  SparseFactors(SparseFactors&& other) noexcept;
  SparseFactors& operator=(SparseFactors&& other) noexcept;
  ~SparseFactors();

  /// Lets a GPU take the matrices that are large enough, from the next analysis on. There
  /// is then no solve_transposed() and no pivot().
  void offload_to(const Device& gpu);

  /// Orders the graph, in memory that is in proportion to it. It allocates nothing if it keeps the
  /// last analysis.
  [[nodiscard]] Outcome analyse(const BlockGraph& graph, const Interruption& interruption,
                                Reuse reuse = Reuse::same_graph);

  [[nodiscard]] Forecast forecast(Kind kind, int threads = 1) const;

  /// The nodes that have any rows, in their order of elimination.
  [[nodiscard]] std::span<const int> order() const;

  /// How many threads factor() can keep busy. It uses no more.
  [[nodiscard]] int useful_threads() const;

  /// Takes the memory for factor() by a team of up to so many threads, after each new analysis.
  /// That for `lu` serves both kinds. It never shrinks.
  void reserve(Kind kind, int threads);

  /// `values` holds the blocks in the graph's order, each row by row. A symmetric matrix has both
  /// triangles. It neither allocates nor throws, and the team's size changes no bit.
  [[nodiscard]] Outcome factor(std::span<const double> values, Kind kind, const ThreadTeam& team,
                               const Interruption& interruption);

  /// x ← A⁻¹ x, in the graph's order.
  void solve(std::span<double> x, const ThreadTeam& team);
  /// x ← A⁻ᵀ x
  void solve_transposed(std::span<double> x, const ThreadTeam& team);

  /// The pivot that eliminated a row of the graph.
  [[nodiscard]] double pivot(int row) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace stiction::kernels::cpu
