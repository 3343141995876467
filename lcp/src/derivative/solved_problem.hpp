#pragma once

#include <cstddef>
#include <vector>

#include "contact/dense_input.hpp"
#include "contact/methods/system.hpp"
#include "contact/sparse_input.hpp"

namespace stiction::derivative {

using methods::Values;

/// Where the entries of W lie in the caller's array.
struct MatrixShape {
  std::size_t entries = 0;
  Layout layout = Layout::row_major;  ///< Of a dense W.
  std::vector<int> row_starts{};      ///< Of a sparse W, and empty for a dense one.
  std::vector<int> columns{};

  /// Writes the entries of a bᵀ at the places of those of W.
  template <class T>
  void write_outer_product(const Values& a, const Values& b, T* out) const;
};

/// A float64 copy of a valid problem, and of impulses that solve it.
struct SolvedProblem {
  methods::System system{};
  Values impulses{};
  std::vector<int> islands{};  ///< Of each constraint.
  double error = 0;
  MatrixShape shape{};
  bool boxed = false;
};

/// A host copy of the array called `name`. Throws InputError if an entry is not finite.
template <class T>
std::vector<T> finite_copy(const char* name, VectorView<const T> view, const Device& device);

/// Throws InputError for a bad problem, or impulses whose error is above `tolerance`.
template <class T>
SolvedProblem checked_copy(const DenseInput<T>& input, const Device& device, double tolerance);
template <class T>
SolvedProblem checked_copy(const SparseInput<T>& input, const Device& device, double tolerance);

}  // namespace stiction::derivative
