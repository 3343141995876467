#pragma once

#include <cstddef>
#include <memory>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/internal/course.hpp"
#include "stiction/kernels/internal/host_device.hpp"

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

  [[nodiscard]] STICTION_HD const T* block(int index) const {
    return values + std::ptrdiff_t{kBlockEntries} * index;
  }

  /// For an `index` up to and including `contacts`. No row may be read until all are.
  [[nodiscard]] STICTION_HD bool start_is_sound(int index) const {
    const int start = row_starts[index];
    return index == 0 ? start == 0 : start >= row_starts[index - 1] && start <= capacity;
  }
};

/// Block-sparse Gauss-Seidel on one back end. It reads W where it lies, and keeps its workspace
/// from one solve to the next.
template <class T>
class SparseSweeper : public Sweeper {
 public:
  /// Validates and colours. The problem's arrays must stay as they are until finish() has run.
  virtual void start(const SparseProblem<T>& problem, const T* warm_start, const Goal& goal) = 0;

  /// Writes the best iterate, unless the input was invalid, and the result, unless that is null.
  virtual void finish(T* impulses, Result* result) = 0;
};

template <class T>
std::unique_ptr<SparseSweeper<T>> make_sparse_sweeper(const Device& device);

}  // namespace stiction::kernels
