#pragma once

#include <string>

#include "policy/placement.hpp"
#include "staging.hpp"
#include "stiction/kernels/internal/dense.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction {

/// Any of the dense problems, with sizes that are known to agree. Values are checked where they
/// lie, by the back end.
template <class T>
struct DenseInput {
  using Form = kernels::DenseProblem<T>;

  /// Each throws InputError for sizes that do not agree.
  DenseInput(const Lcp<T>& problem, VectorView<const T> warm_start);
  DenseInput(const BoxedLcp<T>& problem, VectorView<const T> warm_start);
  DenseInput(const FrictionProblem<T>& problem, VectorView<const T> warm_start);

  [[nodiscard]] policy::Shape shape() const;

  /// Without its impulses.
  [[nodiscard]] Form form(Staging& staging) const;

  kernels::Law law;
  MatrixView<T> matrix;
  VectorView<const T> q;
  VectorView<const T> impulses;
  VectorView<const T> lower{};
  VectorView<const T> upper{};
  VectorView<const int> scaled_by{};
  VectorView<const T> mu{};

 private:
  DenseInput(kernels::Law kind, MatrixView<T> w, VectorView<const T> offset,
             VectorView<const T> warm_start);
};

/// What is wrong, for one world in host memory.
template <class T>
std::string describe(const kernels::DenseProblem<T>& form, const kernels::Fault& fault);

}  // namespace stiction
