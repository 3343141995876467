#pragma once

#include <cstddef>

#include "stiction/kernels/view.hpp"

namespace stiction {

/// The most rows, columns and entries of a program's matrix.
inline constexpr std::size_t kMaxProgramElements = std::size_t{1} << 30;

/// A lower bound at or below minus this, or an upper bound at or above it, is no bound.
inline constexpr double kInfiniteBound = 1e20;

/// A matrix by compressed rows (CSR), or by compressed columns (CSC) if `layout` says so.
template <class T>
struct SparseMatrixView {
  std::size_t rows = 0;
  std::size_t columns = 0;
  /// Row i has the entries from starts[i] up to starts[i + 1]. The first start is 0. A matrix
  /// without entries may leave all three arrays empty.
  VectorView<const int> starts{};
  /// The column of each entry, in any order. Entries in the same place add up.
  VectorView<const int> indices{};
  VectorView<const T> values{};
  Layout layout = Layout::row_major;
};

/// Minimise cᵀx + offset, with row_lower ≤ A x ≤ row_upper and lower ≤ x ≤ upper. Bounds may be
/// infinite, and equal ones make an equality. An empty array of bounds means that there are none.
template <class T>
struct LinearProgram {
  VectorView<const T> cost{};
  SparseMatrixView<T> matrix{};
  VectorView<const T> row_lower{};
  VectorView<const T> row_upper{};
  VectorView<const T> lower{};
  VectorView<const T> upper{};
  double offset = 0;
};

/// The same, with ½ xᵀP x added to the objective. P is symmetric and positive semidefinite, and
/// both of its triangles are stored.
template <class T>
struct QuadraticProgram {
  SparseMatrixView<T> hessian{};
  LinearProgram<T> linear{};
};

/// Where a solver puts its answer. At an optimum, P x + c = Aᵀ duals + reduced_costs; a multiplier
/// is positive at a lower bound and negative at an upper one.
///
/// With the status `infeasible`, the multipliers hold a ray that proves it. With `unbounded`, x
/// holds a direction along which the objective falls for ever.
template <class T>
struct ProgramSolution {
  VectorView<T> x{};
  VectorView<T> duals{};          ///< Optional: one for each row.
  VectorView<T> reduced_costs{};  ///< Optional: one for each column.
};

}  // namespace stiction
