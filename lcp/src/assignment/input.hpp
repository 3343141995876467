#pragma once

// The checks of what the host can see. Values are checked where they lie, by the back end.

#include <algorithm>

#include "messages.hpp"
#include "stiction/kernels/internal/assignment.hpp"
#include "stiction/lcp/assignment.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction {

template <class T>
void require_matrix(const MatrixView<T>& costs) {
  require_that(std::max(costs.rows(), costs.columns()) <= kMaxAssignmentSide, "costs is ",
               costs.rows(), " x ", costs.columns(), ", past the limit of ", kMaxAssignmentSide,
               " rows or columns");
  if (costs.rows() == 0 || costs.columns() == 0) return;
  require_that(costs.data() != nullptr, "costs is a null pointer");
  const std::size_t line = line_length(costs);
  require_that(costs.stride() >= line, "costs has a stride of ", costs.stride(), ", but lines of ",
               line, " entries");
}

inline void require_matching(const Matching& matching, std::size_t rows, std::size_t columns,
                             bool needs_duals) {
  require_size("columns", matching.columns, rows, "rows");
  if (needs_duals || !matching.row_duals.empty()) {
    require_size("row_duals", matching.row_duals, rows, "rows");
  }
  if (needs_duals || !matching.column_duals.empty()) {
    require_size("column_duals", matching.column_duals, columns, "columns");
  }
}

template <class T>
void require_batch(const AssignmentBatch<T>& batch, const Matching& matching,
                   VectorView<Result> results) {
  require_at_most("shapes", batch.shapes.size(), kMaxBatchElements);
  require_at_most("columns", matching.columns.size(), kMaxBatchElements);
  require_at_most("column_duals", matching.column_duals.size(), kMaxBatchElements);
  require_size("shapes", batch.shapes, batch.shapes.size(), "shapes");
  require_size("costs", batch.costs, batch.costs.size(), "costs");
  require_size("results", results, batch.shapes.size(), "shapes");
  require_matching(matching, matching.columns.size(), matching.column_duals.size(), true);
}

template <class T>
kernels::Costs<T> costs_of(const MatrixView<T>& view, bool maximize) {
  const AssignmentShape shape{static_cast<int>(view.rows()), static_cast<int>(view.columns())};
  const auto stride = static_cast<std::int64_t>(view.stride());
  return view.layout() == Layout::row_major
             ? kernels::Costs<T>::of(view.data(), shape, stride, 1, maximize)
             : kernels::Costs<T>::of(view.data(), shape, 1, stride, maximize);
}

/// Throws for the first value of a matrix in host memory that is no cost.
template <class T>
void require_costs(const kernels::Costs<T>& costs) {
  for (int i = 0; i < costs.rows; ++i) {
    for (int j = 0; j < costs.columns; ++j) {
      require_that(costs.allows(costs.given(i, j)), "the cost in row ", costs.transposed ? j : i,
                   ", column ", costs.transposed ? i : j, " is ", costs.given(i, j),
                   ", but must be at most ", kMaxCost,
                   " in magnitude, or inf for a forbidden pair");
    }
  }
}

}  // namespace stiction
