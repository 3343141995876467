#pragma once

#include <memory>
#include <vector>

#include "io/stored_problem.hpp"

namespace stiction::io {

/// The arrays behind a DenseProblem, in the solver's rows.
template <class T>
struct DenseArrays {
  std::shared_ptr<T> matrix{};  ///< Square and column-major.
  std::vector<T> q{};
  std::vector<T> mu{};
  double uncertainty = 0;
};

template <class T>
DenseArrays<T> make_dense(const StoredProblem& problem);

}  // namespace stiction::io
