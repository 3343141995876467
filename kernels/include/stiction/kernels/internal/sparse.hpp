#pragma once

#include <cstddef>

#include "stiction/kernels/internal/host_device.hpp"
#include "stiction/kernels/internal/solver.hpp"

namespace stiction::kernels {

/// The entries in a block of W.
inline constexpr int kBlockEntries = 9;

/// A friction problem of 3 × 3 blocks in compressed rows, with every array in the back end's
/// memory.
template <class T>
struct SparseProblem {
  int contacts = 0;
  int capacity = 0;  // the length of `columns`
  const int* row_starts = nullptr;
  const int* columns = nullptr;
  const T* values = nullptr;
  const T* q = nullptr;
  const T* mu = nullptr;
  T relaxation = 1;
  T* impulses = nullptr;

  [[nodiscard]] STICTION_HD const T* block(int index) const {
    return values + std::ptrdiff_t{kBlockEntries} * index;
  }

  /// For an `index` up to and including `contacts`. No row may be read until all are.
  [[nodiscard]] STICTION_HD bool start_is_sound(int index) const {
    const int start = row_starts[index];
    return index == 0 ? start == 0 : start >= row_starts[index - 1] && start <= capacity;
  }
};

template <class T>
using SparseSolver = Solver<SparseProblem<T>>;
template <class T>
using SparseIslands = QueuedIslands<SparseProblem<T>>;

}  // namespace stiction::kernels
