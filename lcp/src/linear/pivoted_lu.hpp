#pragma once

#include <array>
#include <span>
#include <vector>

#include "linear/scalar_factors.hpp"

namespace stiction::linear {

/// An LU that exchanges rows and columns, for a matrix whose diagonal will not do.
class PivotedLu {
 public:
  using Outcome = ScalarFactors::Outcome;

  /// The matrix is from with_symmetric_pattern(). Throws InputError, calling the factorisation
  /// `what`, once the factors outgrow the memory.
  [[nodiscard]] Outcome factor(const SparseColumns& matrix, const char* what,
                               const Interruption& interruption);

  /// x ← A⁻¹ x
  void solve(std::span<double> x) const { substitute(x, kLower, kUpper); }
  /// x ← A⁻ᵀ x
  void solve_transposed(std::span<double> x) const { substitute(x, kUpper, kLower); }

 private:
  class Elimination;

  /// What one front adds to L or to Uᵀ in A = L D U.
  struct Trapezium {
    /// The rows of A for L, and its columns for Uᵀ. Those of the pivots come first.
    std::vector<int> lines{};
    /// For each pivot, the entries below the diagonal.
    std::vector<double> values{};
  };

  struct Block {
    std::vector<double> pivots{};
    std::array<Trapezium, 2> sides{};
  };

  static constexpr int kLower = 0;
  static constexpr int kUpper = 1;

  void substitute(std::span<double> x, int forward, int backward) const;

  std::vector<Block> blocks_;
};

}  // namespace stiction::linear
