#pragma once

// Each form of problem as the methods take it. The problems have been checked, and are in host
// memory.

#include "contact/body_input.hpp"
#include "contact/dense_input.hpp"
#include "contact/methods/system.hpp"
#include "contact/sparse_input.hpp"

namespace stiction::methods {

template <class T>
double most_entries_of(const DenseInput<T>& input);
template <class T>
double most_entries_of(const SparseInput<T>& input);
template <class T>
double most_entries_of(const BodyInput<T>& input);

template <class T>
System system_of(const DenseInput<T>& input);
template <class T>
System system_of(const SparseInput<T>& input);
template <class T>
System system_of(const BodyInput<T>& input);

template <class T>
kernels::GradientProblem gradient_form_of(const DenseInput<T>& input);
template <class T>
kernels::GradientProblem gradient_form_of(const SparseInput<T>& input);
template <class T>
kernels::GradientProblem gradient_form_of(const BodyInput<T>& input);

/// Calls `visit(row, column, value)` for the entries in one contact's rows.
template <class T, class Visit>
void for_each_entry(const kernels::SparseProblem<T>& problem, int contact, Visit visit) {
  for (int at = problem.row_starts[contact]; at < problem.row_starts[contact + 1]; ++at) {
    for (int entry = 0; entry < kernels::kBlockEntries; ++entry) {
      visit(3 * contact + entry / 3, 3 * problem.columns[at] + entry % 3, problem.block(at)[entry]);
    }
  }
}

/// The same for every entry, in the order of memory.
template <class T, class Visit>
void for_each_entry(const kernels::SparseProblem<T>& problem, Visit visit) {
  for (int contact = 0; contact < problem.contacts; ++contact) {
    for_each_entry(problem, contact, visit);
  }
}

template <class T, class Visit>
void for_each_entry(const kernels::DenseProblem<T>& problem, Visit visit) {
  const bool by_rows = problem.layout == Layout::row_major;
  for (int line = 0; line < problem.rows; ++line) {
    for (int k = 0; k < problem.rows; ++k) {
      visit(by_rows ? line : k, by_rows ? k : line, problem.matrix[line * problem.stride + k]);
    }
  }
}

}  // namespace stiction::methods
