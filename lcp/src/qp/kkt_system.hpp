#pragma once

#include <span>
#include <vector>

#include "deadline.hpp"
#include "linear/scalar_factors.hpp"
#include "program/program.hpp"

namespace stiction::programs {

/// Newton's equations of a program, in which only the diagonal matrices C ≥ 0 and R ≥ 0 change:
///
///     ⎡ P + C   Aᵀ ⎤
///     ⎣   A    −R  ⎦
class KktSystem {
 public:
  /// Throws InputError if the factors would not fit in memory. Past the deadline, factor() fails
  /// and solve() means nothing.
  KktSystem(const Program& program, int threads, Deadline deadline);

  /// `weights` holds C and then R. After a failure, the next call regularises more.
  [[nodiscard]] bool factor(std::span<const double> weights);

  /// Regularising the columns shortens the steps of an x that has far to go, by more than
  /// refinement can take back. This leaves them only the proximal term, at some risk to the
  /// factors.
  void shift_regularisation_to_rows();

  /// Whether a failure of factor() is final.
  [[nodiscard]] bool exhausted() const;

  [[nodiscard]] Values solve(Values right_side);

 private:
  // Without pivoting, the factors need more than the proximal term. Refinement takes the excess
  // back.
  static constexpr double kLeastRegularisation = 1e-10;

  /// The matrix times v, with each equation in its own unit.
  [[nodiscard]] Values product(const Values& v) const;

  /// What the factors make of a right side in those units.
  [[nodiscard]] Values rough_solution(Values right_side);

  int columns_;
  Deadline deadline_;
  /// Its diagonal is `diagonal_`, but is regularised more while it is factorised.
  linear::SparseColumns matrix_;
  std::vector<int> diagonal_places_;
  Values hessian_diagonal_;
  Values diagonal_;
  Values units_;  ///< They scale the equations, lest a huge diagonal drown the rest.
  linear::ScalarFactors factors_;
  double regularisation_ = kLeastRegularisation;
  double column_share_ = 1;
  double row_share_ = 1;
};

}  // namespace stiction::programs
