#pragma once

#include <string>

#include "policy/placement.hpp"
#include "staging.hpp"
#include "stiction/kernels/internal/sparse.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction {

/// A sparse problem and its warm start, with sizes that are known to agree. Indices and values are
/// checked where they lie, by the back end.
template <class T>
struct SparseInput {
  using Form = kernels::SparseProblem<T>;

  /// Throws InputError for sizes that do not agree.
  SparseInput(const SparseFrictionProblem<T>& given, VectorView<const T> warm_start);

  [[nodiscard]] policy::Shape shape() const;

  /// Without its impulses.
  [[nodiscard]] Form form(Staging& staging) const;

  SparseFrictionProblem<T> problem;
  VectorView<const T> impulses;
};

/// What is wrong, for one world in host memory.
template <class T>
std::string describe(const kernels::SparseProblem<T>& form, const kernels::Fault& fault);

}  // namespace stiction
