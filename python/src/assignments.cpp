#include <nanobind/stl/tuple.h>

#include <limits>
#include <tuple>
#include <vector>

#include "bindings.hpp"
#include "pool.hpp"
#include "stiction/lcp/assignment.hpp"

namespace stiction::python {
namespace {

/// Columns, row duals and column duals.
using Pairing = std::tuple<Output, std::optional<Output>, std::optional<Output>>;

Matching matching_of(const Pairing& pairing) {
  const auto& [columns, row_duals, column_duals] = pairing;
  return {view_of<int>(columns), view_of<double>(row_duals), view_of<double>(column_duals)};
}

nb::tuple solve_assignment(const Input& costs, bool maximize, const Pairing& pairing, bool resumes,
                           const Place& place, const nb::dict& options) {
  require(costs.ndim() == 2, "one problem has one matrix");
  Call call(options, place, {.max_iterations = std::numeric_limits<std::int64_t>::max()});
  return with_scalar_of(costs, [&]<class T>(T) {
    const AssignmentProblem<T> problem{matrix_of<T>(costs), maximize};
    const Matching matching = matching_of(pairing);
    Pooled<AssignmentSolver<T>> solver(call);
    return call.solve([&] {
      return resumes ? solver->update(problem, matching) : solver->solve(problem, matching);
    });
  });
}

nb::tuple solve_assignments(const Input& costs, bool maximize, const Pairing& pairing,
                            const Output& table, const Place& place, const nb::dict& options) {
  require(costs.ndim() == 3 && table.size() == 4 * costs.shape(0), "the table has the wrong size");
  const std::size_t rows = costs.shape(1);
  const std::size_t columns = costs.shape(2);
  require(std::max(rows, columns) <= kMaxAssignmentSide, "a side of a problem is longer than 2^24");
  const Matching all = matching_of(pairing);
  require(all.columns.size() == costs.shape(0) * rows &&
              all.row_duals.size() == all.columns.size() &&
              all.column_duals.size() == costs.shape(0) * columns,
          "the matching has the wrong size");

  const std::vector<AssignmentShape> shapes(costs.shape(0),
                                            {static_cast<int>(rows), static_cast<int>(columns)});
  Call call(options, place);
  return with_scalar_of(costs, [&]<class T>(T) {
    Pooled<AssignmentSolver<T>> solver(call);
    return call.solve_batch(table, [&](std::size_t first, VectorView<Result> results) {
      const auto chunk = [&](auto view, std::size_t each) {
        return part_of(view, first * each, results.size() * each);
      };
      solver->enqueue(
          {{shapes.data(), results.size()}, chunk(view_of<T>(costs), rows * columns), maximize},
          {chunk(all.columns, rows), chunk(all.row_duals, rows), chunk(all.column_duals, columns)},
          results);
    });
  });
}

}  // namespace

void bind_assignments(nb::module_& module) {
  using nb::arg;
  module.def("solve_assignment", solve_assignment, arg("costs"), arg("maximize"), arg("matching"),
             arg("resumes"), arg("place"), arg("options"));
  module.def("solve_assignments", solve_assignments, arg("costs"), arg("maximize"), arg("matching"),
             arg("table"), arg("place"), arg("options"));
}

}  // namespace stiction::python
