#pragma once

#include <string>

#include "stiction/kernels/internal/dense.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction {

/// Any of the dense problems, with sizes that are known to agree. Values are checked where they
/// lie, by the back end.
template <class T>
struct DenseInput {
  /// Each throws InputError for sizes that do not agree.
  DenseInput(const Lcp<T>& problem, VectorView<const T> warm_start);
  DenseInput(const BoxedLcp<T>& problem, VectorView<const T> warm_start);
  DenseInput(const FrictionProblem<T>& problem, VectorView<const T> warm_start);

  [[nodiscard]] int rows() const { return static_cast<int>(q.size()); }
  [[nodiscard]] bool touches_device() const;

  /// With pointers to the caller's own arrays.
  [[nodiscard]] kernels::DenseProblem<T> in_place() const;

  /// What is wrong, for an input in host memory.
  [[nodiscard]] std::string describe(const kernels::Fault& fault) const;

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

}  // namespace stiction
