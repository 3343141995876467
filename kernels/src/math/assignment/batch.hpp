#pragma once

// The problems of a batch lie one after another, so each begins where those before it end.

#include "math/assignment/certificate.hpp"
#include "math/assignment/search.hpp"

namespace stiction::kernels::hungarian {

/// It saturates, so that no list of shapes can overflow it.
STICTION_HD BatchExtent joined(const BatchExtent& a, const BatchExtent& b) {
  constexpr std::int64_t kMostEntries = std::int64_t{1} << 61;
  const std::int64_t entries = a.entries + b.entries;
  return {entries < kMostEntries ? entries : kMostEntries, a.rows + b.rows, a.columns + b.columns};
}

STICTION_HD bool is_shape(AssignmentShape shape) {
  return shape.rows >= 0 && shape.rows <= kMaxAssignmentSide && shape.columns >= 0 &&
         shape.columns <= kMaxAssignmentSide;
}

/// What is no shape takes no room.
STICTION_HD BatchExtent extent_of(AssignmentShape shape) {
  if (!is_shape(shape)) return {};
  return {std::int64_t{shape.rows} * shape.columns, shape.rows, shape.columns};
}

/// Solves, checks and delivers the problem at `start`. The state has room for all rows and columns.
/// `method` has assign(costs, state), which solves in float64, and check(costs, state).
template <class Team, class T, class Searches>
STICTION_HD Result solve_in_batch(const Team& team, const Searches& method,
                                  const AssignmentBatchForm<T>& batch, AssignmentShape shape,
                                  const BatchExtent& start, const State& states) {
  const BatchExtent end = joined(start, extent_of(shape));
  if (!is_shape(shape) || end.entries > batch.capacity.entries || end.rows > batch.capacity.rows ||
      end.columns > batch.capacity.columns) {
    return CertificateSums{.bad_rows = 1}.verdict(0).result(Searches::kBackend, 0);
  }
  const auto costs =
      Costs<T>::of(batch.costs + start.entries, shape, shape.columns, 1, batch.maximize);
  const State state = states.from(start.rows + start.columns);

  int searches = method.assign(costs, state);
  AssignmentVerdict verdict = method.check(costs, state);
  if (verdict.wants_more_digits()) {
    searches += assign_all<DoubleDouble>(team, costs, state);
    verdict = method.check(costs, state);
  }
  if (verdict.status != Status::invalid_input) {
    const MatchingForm& all = batch.matching;
    deliver(
        team, costs, state, verdict.status,
        {all.columns + start.rows, all.row_duals + start.rows, all.column_duals + start.columns});
  }
  return verdict.result(Searches::kBackend, searches);
}

}  // namespace stiction::kernels::hungarian
