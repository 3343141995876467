#pragma once

#include <memory>

#include "stiction/kernels/assignment.hpp"
#include "stiction/kernels/device.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/result.hpp"
#include "stiction/kernels/vector.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction {

/// Pair each row with a column of its own, or each column with a row if there are more rows, so
/// that the sum of their costs is least. A cost of infinity forbids a pair.
template <class T>
struct AssignmentProblem {
  MatrixView<T> costs{};
  /// The greatest sum instead. Infinity of either sign then forbids a pair.
  bool maximize = false;
};

/// Problems of any shapes. Their costs lie one after another, each row by row, and so do their
/// parts of a Matching. The arrays may be longer than the shapes need.
template <class T>
struct AssignmentBatch {
  VectorView<const AssignmentShape> shapes{};
  VectorView<const T> costs{};
  bool maximize = false;
};

/// Where a solver puts its answer. The duals satisfy u_i + v_j ≤ c_ij (≥ for a maximum), and their
/// sum is the objective. `solve` takes empty arrays for duals that are not wanted.
///
/// With the status `infeasible` there are no pairs, and the duals hold the proof: the rows (or
/// columns) marked 1 may only pair with those marked -1, which are fewer.
struct Matching {
  VectorView<int> columns{};  ///< For each row: its column, or kUnassigned.
  VectorView<double> row_duals{};
  VectorView<double> column_duals{};
};

/// Solves assignment problems exactly by the Hungarian method. Costs are float or double, and the
/// arithmetic is at least float64 for both. Each array may be in host or device memory.
///
/// A solver owns its workspace, and allocates nothing to solve a problem again. One solver serves
/// one thread at a time.
template <class T>
class AssignmentSolver {
 public:
  explicit AssignmentSolver(const Device& device = Device::best(), Settings settings = {});
  AssignmentSolver(AssignmentSolver&& other) noexcept;
  AssignmentSolver& operator=(AssignmentSolver&& other) noexcept;
  ~AssignmentSolver();

  /// Only the limits, the stop token and the callback apply. An iteration is one search.
  [[nodiscard]] Settings& settings();
  [[nodiscard]] const Settings& settings() const;

  /// Bad input throws InputError and leaves `matching` untouched. Bad values in a matrix on the
  /// device give the status `invalid_input` instead. A limit leaves some rows unassigned.
  Result solve(const AssignmentProblem<T>& problem, const Matching& matching);

  /// The same from an earlier answer in `matching`, with its duals. It finds out which costs have
  /// changed enough to matter. An answer that is stale, partial or wrong only costs time.
  Result update(const AssignmentProblem<T>& problem, const Matching& matching);

  /// Queues a batch on the device's stream and returns at once; on the CPU it runs now. `matching`
  /// must have its duals. It and the results, one for each shape, are valid after
  /// Device::synchronize(). A bad problem gets `invalid_input`, and its part of `matching` stays as
  /// it was. The settings do not apply.
  void enqueue(const AssignmentBatch<T>& batch, const Matching& matching,
               VectorView<Result> results);

 private:
  class Workspace;
  std::unique_ptr<Workspace> workspace_;
};

extern template class AssignmentSolver<float>;
extern template class AssignmentSolver<double>;

}  // namespace stiction
