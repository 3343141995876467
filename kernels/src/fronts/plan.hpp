#pragma once

#include <span>
#include <vector>

#include "cpu/factor/block_graph.hpp"
#include "cpu/factor/supernodes.hpp"
#include "exec/interruption.hpp"
#include "fronts/layout.hpp"

namespace stiction::kernels::fronts {

/// The arrays of fronts/layout.hpp, which the host makes.
class Plan {
 public:
  /// Finds the fronts and the sizes below, in memory that is in proportion to the graph. It means
  /// nothing if the poller stops.
  Plan(const cpu::BlockGraph& graph, std::span<const int> order, cpu::Poller& poller);

  /// Whether its indices can count everything.
  [[nodiscard]] bool fits() const { return fits_; }
  /// Of the values and of all the arrays.
  [[nodiscard]] double bytes() const;

  /// Fills the other arrays of a plan that fits. It means nothing if the poller stops.
  void fill(const cpu::BlockGraph& graph, cpu::Poller& poller);

  std::vector<Front> fronts;
  /// The tiles on the longest chain of pivots.
  int steps = 0;
  std::int64_t values = 0;
  /// Of the matrix.
  std::int64_t entries = 0;
  int matrix_rows = 0;

  std::vector<Child> children;
  std::vector<int> child_starts;
  std::vector<int> rows;
  std::vector<std::uint8_t> places;
  std::vector<int> piece_starts;
  std::vector<Piece> pieces;
  std::vector<Task> tiles;
  std::vector<Task> strips;

 private:
  void find_rows(const cpu::BlockGraph& graph, cpu::Poller& poller);
  void link_children(const Front& front, std::span<const int> local_rows);
  void find_tasks(cpu::Poller& poller);

  cpu::factor::Supernodes supernodes_;
  /// The fronts of `children`.
  std::vector<int> child_fronts_;
  /// Of each front: the step in which its first pivots can be eliminated.
  std::vector<int> first_steps_;
  double tile_count_ = 0;
  double strip_count_ = 0;
  double start_count_ = 0;
  double piece_count_ = 0;
  bool fits_ = true;
};

}  // namespace stiction::kernels::fronts
