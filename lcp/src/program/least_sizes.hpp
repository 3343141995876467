#pragma once

#include "deadline.hpp"
#include "program/given_program.hpp"

namespace stiction::programs {

/// Finds a program's LeastSizes, and the row bounds and costs that are zero but for rounding. It
/// keeps its memory.
class LeastSizeFinder {
 public:
  /// Sets `program.least`, and makes such bounds and costs read as 0. Both last until the next
  /// call. Past the deadline, a large program gets sizes of 1, which can certify nothing.
  void fit(GivenProgram& program, const Deadline& deadline);

 private:
  [[nodiscard]] bool find_sizes(const GivenProgram& program, const Deadline& deadline);
  GivenMatrix without_rounding(const GivenMatrix& matrix, Scratch scratch,
                               const Deadline& deadline);
  void tie_to_least_bounds(const GivenProgram& program, const GivenMatrix& matrix,
                           const Deadline& deadline);
  void clear_rounded_bounds(GivenProgram& program);
  void size_objective(GivenProgram& program);

  Values sizes_;       ///< The columns come first, and then the rows.
  Overrides changes_;  ///< The fit reads these entries of A otherwise than they are stored.
  /// Copies of the caller's arrays, made only where something must be cleared.
  Values row_lower_;
  Values row_upper_;
  Values cost_;
};

/// The columns come first, and then the rows.
Values least_sizes(const Program& program, const Deadline& deadline);

}  // namespace stiction::programs
