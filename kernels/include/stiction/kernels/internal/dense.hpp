#pragma once

#include <cstdint>

#include "stiction/kernels/internal/batch_layout.hpp"
#include "stiction/kernels/internal/host_device.hpp"
#include "stiction/kernels/internal/solver.hpp"
#include "stiction/kernels/view.hpp"

namespace stiction::kernels {

/// What ties an impulse to its velocity.
enum class Law : std::uint8_t { unilateral, bounded, coulomb };

/// Any dense problem, or a batch of one law, with every array in the back end's memory.
template <class T>
struct DenseProblem {
  Law law = Law::unilateral;
  Layout layout = Layout::column_major;
  bool symmetric = false;
  int rows = 0;
  std::int64_t stride = 0;
  const T* matrix = nullptr;
  const T* q = nullptr;
  const T* lower = nullptr;
  const T* upper = nullptr;
  const int* scaled_by = nullptr;  // may be null
  const T* mu = nullptr;
  T relaxation = 1;
  T* impulses = nullptr;
  /// Without worlds, there is one problem.
  BatchLayout batch{};
  /// Optional: the IslandLabel of each constraint. Sweeps leave those of closed islands alone.
  const int* islands = nullptr;

  /// For a world that fits.
  [[nodiscard]] STICTION_HD DenseProblem world(int index) const {
    const DenseWorld& given = batch.worlds[index];
    const auto from = [](auto* array, std::int64_t first) {
      return array != nullptr ? array + first : array;
    };
    const int row = given.rows.first;
    return {law,
            layout,
            symmetric,
            given.rows.count,
            batch.stride(index),
            from(matrix, given.first_entry),
            from(q, row),
            from(lower, row),
            from(upper, row),
            from(scaled_by, row),
            from(mu, row / 3),
            relaxation,
            from(impulses, row)};
  }

  [[nodiscard]] STICTION_HD bool is_closed(int constraint) const {
    return islands != nullptr && islands[constraint] < 0;
  }

  [[nodiscard]] STICTION_HD T at(int row, int column) const {
    return matrix[layout == Layout::row_major ? row * stride + column : column * stride + row];
  }

  /// The problem as sweeps read it: by columns where that is the same matrix.
  [[nodiscard]] STICTION_HD DenseProblem for_sweeps() const {
    DenseProblem problem = *this;
    if (symmetric) problem.layout = Layout::column_major;
    return problem;
  }
};

template <class T>
using DenseSolver = Solver<DenseProblem<T>>;
template <class T>
using DenseIslands = QueuedIslands<DenseProblem<T>>;

}  // namespace stiction::kernels
