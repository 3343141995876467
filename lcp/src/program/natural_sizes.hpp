#pragma once

#include <cmath>

#include "deadline.hpp"
#include "program/given_program.hpp"

namespace stiction::programs {

/// Bounds on some variables, and on a matrix's product with them.
class Constraints {
 public:
  /// The program's own.
  explicit Constraints(const GivenProgram& program) : Constraints(program, program.matrix, false) {}

  /// Those of its dual have their signs turned so that a direction of unboundedness is a ray that
  /// proves them infeasible: Aᵀy − P x = r − c, where y and r have the signs that the bounds allow.
  /// `stacked` is A, with −P below it if there is a P.
  static Constraints of_dual(const GivenProgram& program, const GivenMatrix& stacked) {
    return {program, stacked.transposed(), true};
  }

  [[nodiscard]] const GivenMatrix& matrix() const { return matrix_; }

  [[nodiscard]] Interval row(int i) const {
    if (!dual_) return program_->row_bounds[i];
    const Interval x = program_->bounds[i];
    return {std::isinf(x.upper) ? -program_->cost[i] : -kInfinity,
            std::isinf(x.lower) ? -program_->cost[i] : kInfinity};
  }

  [[nodiscard]] Interval column(int j) const {
    if (!dual_) return program_->bounds[j];
    if (j >= program_->rows()) return {};
    const Interval activity = program_->row_bounds[j];
    return {std::isinf(activity.lower) ? 0 : -kInfinity,
            std::isinf(activity.upper) ? 0 : kInfinity};
  }

 private:
  Constraints(const GivenProgram& program, const GivenMatrix& matrix, bool dual)
      : program_(&program), matrix_(matrix), dual_(dual) {}

  const GivenProgram* program_;
  GivenMatrix matrix_;
  bool dual_;
};

/// Finds the magnitudes that constraints suggest for each x, and then for each row of A x. They
/// follow any change of a row's or a column's units. Past the deadline they mean nothing.
void find_natural_sizes(const Constraints& constraints, Scratch scratch, const Deadline& deadline,
                        Values& sizes);

Values natural_sizes(const Program& program, const Deadline& deadline);

}  // namespace stiction::programs
