#pragma once

#include <cstdint>
#include <memory>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/internal/course.hpp"
#include "stiction/kernels/internal/host_device.hpp"
#include "stiction/kernels/view.hpp"

namespace stiction::kernels {

/// What ties an impulse to its velocity.
enum class Law : std::uint8_t { unilateral, bounded, coulomb };

/// Any dense problem, with every array in the back end's memory.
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

/// Dense Gauss-Seidel on one back end. It keeps its O(n) workspace from one solve to the next.
template <class T>
class DenseSweeper : public Sweeper {
 public:
  /// The problem's arrays must stay as they are until finish() has run.
  virtual void start(const DenseProblem<T>& problem, const T* warm_start, const Goal& goal) = 0;

  /// Writes the best iterate, unless the input was invalid, and the result, unless that is null.
  virtual void finish(T* impulses, Result* result) = 0;
};

template <class T>
std::unique_ptr<DenseSweeper<T>> make_dense_sweeper(const Device& device);

}  // namespace stiction::kernels
