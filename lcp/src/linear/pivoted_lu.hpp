#pragma once

#include <memory>
#include <span>

#include "linear/sparse_columns.hpp"

namespace stiction::linear {

/// Eigen's LU with partial pivoting, dense or sparse, for a matrix whose diagonal will not do.
class PivotedLu {
 public:
  PivotedLu();
  PivotedLu(PivotedLu&& other) noexcept;
  PivotedLu& operator=(PivotedLu&& other) noexcept;
  ~PivotedLu();

  /// The rows must ascend, and include the diagonal. Returns false if the matrix is singular.
  [[nodiscard]] bool factor(const SparseColumns& matrix);

  /// x ← A⁻¹ x
  void solve(std::span<double> x);
  /// x ← A⁻ᵀ x
  void solve_transposed(std::span<double> x);

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

}  // namespace stiction::linear
