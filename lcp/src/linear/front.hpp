#pragma once

#include <vector>

#include "cpu/algebra/tiles.hpp"
#include "cpu/factor/buffer.hpp"
#include "exec/interruption.hpp"

namespace stiction::linear {

/// The dense square matrix in which a multifrontal LU eliminates a few rows and columns.
class Front {
 public:
  /// The sparse matrix's own, in their present order.
  std::vector<int> rows;
  std::vector<int> columns;

  [[nodiscard]] int size() const { return static_cast<int>(rows.size()); }

  /// Makes it a matrix of zeros, once it has its rows and columns.
  void clear(kernels::cpu::Poller& poller);

  [[nodiscard]] double& operator()(int i, int j) const {
    return matrix_.at(i / kStripRows, j)[i % kStripRows];
  }

  /// Finds what pivots it can among the first `candidates` rows and columns, moves them to the
  /// start, and returns their number. That leaves a unit L below them, U from them on, and the
  /// Schur complement in the rest. It means nothing if the poller stops.
  [[nodiscard]] int eliminate(int candidates, kernels::cpu::Poller& poller);

 private:
  static constexpr int kStripRows = kernels::cpu::kTile<double>;

  [[nodiscard]] bool try_pivot(int pivots, int column, int candidates);
  void update_rest(int first, int end, kernels::cpu::Poller& poller) const;

  kernels::cpu::TileKernels<double> kernels_ = kernels::cpu::tile_kernels<double>();
  kernels::cpu::factor::Buffer<double> memory_;
  kernels::cpu::StripMatrix<double> matrix_;
  std::vector<double> trial_;
};

}  // namespace stiction::linear
