#pragma once

#include <optional>
#include <span>

#include "cpu/factor/sparse_factors.hpp"
#include "linear/sparse_columns.hpp"

namespace stiction::linear {

using kernels::cpu::Interruption;

/// The same matrix, with zeros wherever the diagonal or its transpose has an entry that it lacks,
/// and with ascending rows. Returns nothing if it is interrupted.
std::optional<SparseColumns> with_symmetric_pattern(SparseColumns matrix,
                                                    const Interruption& interruption);

/// Where a column's diagonal entry is stored, in a matrix from with_symmetric_pattern().
int diagonal_place(const SparseColumns& matrix, int column);

/// Throws InputError, calling the factorisation `what`, if a matrix with so many entries could not
/// even be ordered.
void require_room_to_order(double entries, const char* what);

/// Factors with pivots on the diagonal, of matrices from with_symmetric_pattern().
class ScalarFactors {
 public:
  using Kind = kernels::cpu::SparseFactors::Kind;
  using Outcome = kernels::cpu::SparseFactors::Outcome;

  /// `what` names the factorisation in messages.
  ScalarFactors(const char* what, Kind kind, int threads)
      : what_(what), kind_(kind), threads_(threads) {}

  /// Orders the pattern, and takes the memory. Returns false if it is interrupted. Throws
  /// InputError unless the factors fit, with `other_bytes` beside them.
  [[nodiscard]] bool analyse(const SparseColumns& matrix, const Interruption& interruption,
                             double other_bytes = 0);

  /// The matrix has the pattern that was analysed.
  [[nodiscard]] Outcome factor(const SparseColumns& matrix, const Interruption& interruption);

  [[nodiscard]] double pivot(int row) const { return factors_.pivot(row); }

  /// x ← A⁻¹ x
  void solve(std::span<double> x);
  /// x ← A⁻ᵀ x
  void solve_transposed(std::span<double> x);

 private:
  const char* what_;
  Kind kind_;
  int threads_;
  kernels::cpu::SparseFactors factors_;
};

}  // namespace stiction::linear
