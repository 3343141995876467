#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "stiction/kernels/assignment.hpp"
#include "stiction/kernels/internal/entry_points.hpp"
#include "stiction/kernels/internal/host_device.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction::kernels {

inline constexpr double kForbidden = std::numeric_limits<double>::infinity();

/// A matrix as the back ends see it: one to minimise, with no more rows than columns.
template <class T>
struct Costs {
  const T* data = nullptr;
  int rows = 0;
  int columns = 0;
  std::int64_t row_step = 0;
  std::int64_t column_step = 1;
  double sign = 1;
  bool transposed = false;  ///< Its rows are the caller's columns.

  /// Searches read whole rows, so a square matrix is turned to make those consecutive.
  static STICTION_HD Costs of(const T* data, AssignmentShape shape, std::int64_t row_step,
                              std::int64_t column_step, bool maximize) {
    const double sign = maximize ? -1 : 1;
    if (shape.rows < shape.columns || (shape.rows == shape.columns && column_step == 1)) {
      return {data, shape.rows, shape.columns, row_step, column_step, sign, false};
    }
    return {data, shape.columns, shape.rows, column_step, row_step, sign, true};
  }

  [[nodiscard]] STICTION_HD T given(int row, int column) const {
    return data[row * row_step + column * column_step];
  }
  [[nodiscard]] STICTION_HD double cost_of(double value) const {
    return value == kForbidden ? value : sign * value;
  }
  [[nodiscard]] STICTION_HD bool allows(double value) const {
    return std::abs(value) <= kMaxCost || cost_of(value) == kForbidden;
  }
  STICTION_HD double operator()(int row, int column) const { return cost_of(given(row, column)); }
};

/// The arrays of a Matching, in the back end's memory. The duals may be null.
struct MatchingForm {
  int* columns = nullptr;
  double* row_duals = nullptr;
  double* column_duals = nullptr;
};

/// Amounts of a batch's costs, rows and columns.
struct BatchExtent {
  std::int64_t entries = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
};

template <class T>
struct AssignmentBatchForm {
  const AssignmentShape* shapes = nullptr;
  int count = 0;
  const T* costs = nullptr;
  bool maximize = false;
  MatchingForm matching{};
  BatchExtent capacity{};
};

/// Where a run of searches has left a solve.
struct AssignmentStanding {
  int searches = 0;
  int unassigned = 0;
  bool blocked = false;  ///< No path leads to a free column.
};

/// What the check makes of a matching and its prices.
struct AssignmentVerdict {
  /// `stalled` unless they prove something.
  Status status = Status::stalled;
  /// The duals are so large that rounding them may have hidden a better choice of small costs.
  bool coarse = false;
  double error = 0;
  double objective = 0;

  [[nodiscard]] STICTION_HD bool wants_more_digits() const {
    return status == Status::stalled || coarse;
  }

  [[nodiscard]] STICTION_HD Result result(Backend backend, std::int64_t searches) const {
    return {.status = status,
            .backend = backend,
            .variant = backend == Backend::cuda ? Variant::full_kernel : Variant::simd,
            .method = Method::hungarian,
            .iterations = searches,
            .error = error,
            .objective = objective};
  }
};

/// The arithmetic of the searches.
enum class Digits : std::uint8_t { float64, double_double };

/// The Hungarian method on one back end. It keeps its workspace between solves.
template <class T>
class Assigner {
 public:
  Assigner() = default;
  Assigner(const Assigner&) = delete;
  Assigner& operator=(const Assigner&) = delete;
  virtual ~Assigner() = default;

  /// Begins with no pairs.
  virtual void start(const Costs<T>& costs, Digits digits) = 0;
  /// After a start in float64: takes over the pairs of an earlier answer that are still optimal.
  virtual void resume(const MatchingForm& earlier) = 0;
  /// Searches for some milliseconds, and waits for that.
  virtual AssignmentStanding advance(int most_searches) = 0;
  virtual AssignmentVerdict check() = 0;
  /// Queues the delivery of what was checked last.
  virtual void finish(Status status, const MatchingForm& matching) = 0;

  /// Queues the whole solve of a batch of one problem or more.
  virtual void solve(const AssignmentBatchForm<T>& batch, Result* results) = 0;
};

}  // namespace stiction::kernels
