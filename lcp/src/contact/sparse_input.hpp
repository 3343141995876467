#pragma once

#include <string>

#include "stiction/kernels/internal/sparse.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction {

/// A sparse problem and its warm start, with sizes that are known to agree. Indices and values are
/// checked where they lie, by the back end.
template <class T>
struct SparseInput {
  /// Throws InputError for sizes that do not agree.
  SparseInput(const SparseFrictionProblem<T>& given, VectorView<const T> warm_start);

  [[nodiscard]] bool touches_device() const;

  /// With pointers to the caller's own arrays.
  [[nodiscard]] kernels::SparseProblem<T> in_place() const;

  /// What is wrong, for an input in host memory.
  [[nodiscard]] std::string describe(const kernels::Fault& fault) const;

  SparseFrictionProblem<T> problem;
  VectorView<const T> impulses;
};

}  // namespace stiction
