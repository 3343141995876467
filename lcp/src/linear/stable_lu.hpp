#pragma once

#include <optional>
#include <span>

#include "linear/pivoted_lu.hpp"
#include "linear/scalar_factors.hpp"

namespace stiction::linear {

/// Solves with any regular matrix from with_symmetric_pattern(). It pivots on the diagonal, and
/// exchanges rows only if a trial solve shows that this lost accuracy.
class StableLu {
 public:
  using Outcome = ScalarFactors::Outcome;

  /// `what` names the factorisation in messages.
  explicit StableLu(const char* what) : what_(what) {}

  /// Every call has the same pattern, and the same symmetry. Throws InputError if the factors would
  /// not fit in memory.
  [[nodiscard]] Outcome factor(const SparseColumns& matrix, const Interruption& interruption);

  /// x ← A⁻¹ x
  void solve(std::span<double> x);
  /// x ← A⁻ᵀ x
  void solve_transposed(std::span<double> x);

 private:
  const char* what_;
  bool is_symmetric_ = false;
  /// Only one of these holds factors.
  std::optional<ScalarFactors> on_diagonal_;
  std::optional<PivotedLu> pivoted_;
};

}  // namespace stiction::linear
