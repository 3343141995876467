#pragma once

#include <algorithm>
#include <vector>

#include "io/global_form.hpp"
#include "io/rounding.hpp"

namespace stiction::io {

/// What a solver needs beside the matrix, in its rows.
template <class T>
struct Vectors {
  std::vector<T> q{};
  std::vector<T> mu{};
  double uncertainty = 0;
};

/// Writes the local form of a problem into a matrix of zeros, whose entries `at(row, column)` gives
/// by the solver's rows. That may be null for a diagonal entry that the file leaves at zero.
template <class T, class At>
Vectors<T> expand(const StoredProblem& problem, At at) {
  Rounding<T> round_matrix("the matrix");
  const auto add = [&](const Entry& term) {
    T& entry = *at(solver_row(problem, term.row), solver_row(problem, term.column));
    entry = round_matrix(entry + term.value);
  };
  Reduction local;
  if (const auto* stored = std::get_if<LocalForm>(&problem.form)) {
    std::for_each(stored->matrix.entries.begin(), stored->matrix.entries.end(), add);
    local.q = stored->q;
  } else {
    local = reduce_to_local(problem, add);
  }
  round_matrix.require_survivor();

  const std::size_t size = solver_rows(problem);
  // With the tangent's diagonal, the added row changes neither the step nor the conditioning.
  for (std::size_t row = 2; problem.planar && row < size; row += 3) {
    if (T* added = at(row, row)) *added = *at(row - 1, row - 1);
  }

  Vectors<T> vectors{std::vector<T>(size), std::vector<T>(problem.mu.size()), local.uncertainty};
  Rounding<T> round_q("q");
  for (std::size_t row = 0; row < local.q.size(); ++row) {
    vectors.q[solver_row(problem, row)] = round_q(local.q[row]);
  }
  round_q.require_survivor();
  std::transform(problem.mu.begin(), problem.mu.end(), vectors.mu.begin(), Rounding<T>("mu"));
  return vectors;
}

}  // namespace stiction::io
