#pragma once

#include <span>
#include <vector>

#include "linear/factorisation.hpp"
#include "program/program.hpp"

namespace stiction::programs {

/// An order in which to factor a symmetric matrix. Throws InputError, calling the factorisation
/// `what`, if that would not fit in memory.
std::vector<int> checked_order(const linear::SparseColumns& matrix, const char* what);

/// Newton's equations of a program, in which only the diagonal matrices C ≥ 0 and R ≥ 0 change:
///
///     ⎡ P + C   Aᵀ ⎤
///     ⎣   A    −R  ⎦
class KktSystem {
 public:
  explicit KktSystem(const Program& program);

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
  linear::SparseColumns off_diagonal_;
  Values hessian_diagonal_;
  Values diagonal_;
  Values units_;  ///< They scale the equations, lest a huge diagonal drown the rest.
  linear::QuasiDefinite factors_;
  double regularisation_ = kLeastRegularisation;
  double column_share_ = 1;
  double row_share_ = 1;
};

}  // namespace stiction::programs
