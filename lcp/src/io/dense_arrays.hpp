#pragma once

#include <memory>

#include "io/expansion.hpp"

namespace stiction::io {

/// The arrays behind a DenseProblem, in the solver's rows.
template <class T>
struct DenseArrays {
  std::shared_ptr<T> matrix{};  ///< Square and column-major.
  Vectors<T> vectors{};
};

template <class T>
DenseArrays<T> make_dense(const StoredProblem& problem);

}  // namespace stiction::io
