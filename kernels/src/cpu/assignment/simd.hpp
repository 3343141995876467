#pragma once

// The loops over a whole row of costs, whose entries must be consecutive.

#include "stiction/kernels/internal/assignment.hpp"

namespace stiction::kernels::cpu {

/// The columns during a search. A settled one has the price -∞ and the distance ∞, so that the
/// loops need no test for it.
struct OpenColumns {
  const int* row_of = nullptr;
  double* price = nullptr;
  double* distance = nullptr;
  double* parent = nullptr;  // a row's index, in lanes as wide as the others
};

template <class T>
struct RowKernels {
  /// As hungarian::relax. It returns the nearest column, or kUnassigned if none is reached.
  int (*relax)(const Costs<T>& costs, int row, double offset, const OpenColumns& open);
  /// As hungarian::least_in_row.
  double (*least_in_row)(const Costs<T>& costs, const double* price, int row);
};

/// Returns the kernels for the processor's best instruction set.
template <class T>
RowKernels<T> row_kernels();

}  // namespace stiction::kernels::cpu
