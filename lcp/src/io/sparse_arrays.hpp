#pragma once

#include <vector>

#include "io/expansion.hpp"

namespace stiction::io {

/// The arrays behind a SparseProblem.
template <class T>
struct SparseArrays {
  std::vector<int> row_starts{};
  std::vector<int> columns{};
  std::vector<T> values{};
  Vectors<T> vectors{};
};

/// The blocks of a friction problem's W, found without forming it. Past kMaxSparseBlocks, this is
/// only a lower bound.
double count_blocks(const StoredProblem& problem);

template <class T>
SparseArrays<T> make_sparse(const StoredProblem& problem);

}  // namespace stiction::io
