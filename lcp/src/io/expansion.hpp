#pragma once

#include <algorithm>
#include <functional>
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
  const auto add = [&](std::size_t row, std::size_t column, double term) {
    T& entry = *at(row, column);
    entry = round_matrix(entry + term);
  };
  std::vector<double> q;
  double uncertainty = 0;
  if (const auto* local = std::get_if<LocalForm>(&problem.form)) {
    for (const auto& [row, column, value] : local->matrix.entries) {
      add(solver_row(problem, row), solver_row(problem, column), value);
    }
    q = in_solver_rows(problem, local->q);
  } else {
    const GlobalSystem system(problem);
    system.for_each_term(add);
    q = system.q();
    uncertainty = system.uncertainty();
  }
  round_matrix.require_no_underflow();

  const std::size_t size = solver_rows(problem);
  // With the tangent's diagonal, the added row changes neither the step nor the conditioning.
  for (std::size_t row = 2; problem.planar && row < size; row += 3) {
    if (T* added = at(row, row)) *added = *at(row - 1, row - 1);
  }

  Vectors<T> vectors{std::vector<T>(size), std::vector<T>(problem.mu.size()), uncertainty};
  Rounding<T> round_q("q");
  std::transform(q.begin(), q.end(), vectors.q.begin(), std::ref(round_q));
  round_q.require_no_underflow();
  std::transform(problem.mu.begin(), problem.mu.end(), vectors.mu.begin(), Rounding<T>("mu"));
  return vectors;
}

}  // namespace stiction::io
