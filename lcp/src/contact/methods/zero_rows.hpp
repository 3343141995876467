#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "contact/methods/system.hpp"
#include "stiction/kernels/internal/zero_rows.hpp"

namespace stiction::methods {

/// The rows of a matrix of precision T that are zero but for rounding, and so are their columns.
template <class T>
class ZeroRows {
 public:
  /// `each(visit)` calls `visit(row, column, value)` for every entry.
  template <class Each>
  ZeroRows(int rows, const Each& each) : zero_(rows) {
    Values diagonal(rows);
    Values largest(rows);
    each([&](int row, int column, double value) {
      if (row == column) diagonal[row] = std::abs(value);
      largest[row] = std::max(largest[row], std::abs(value));
      largest[column] = std::max(largest[column], std::abs(value));
    });
    const double scale = rows > 0 ? std::ranges::max(diagonal) : 0;
    for (int row = 0; row < rows; ++row) {
      zero_[row] = largest[row] > 0 && diagonal[row] <= kernels::kZeroDiagonal<T> * scale &&
                   largest[row] <= std::sqrt(kernels::kZeroDiagonal<T>) * scale;
    }
  }

  [[nodiscard]] double entry(int row, int column, double value) const {
    return zero_[row] || zero_[column] ? 0 : value;
  }

  /// Drops the q of such a row wherever it would drive the impulse on without bound.
  [[nodiscard]] System without_their_drive(System laws) const {
    for (int row = 0; row < laws.rows(); ++row) {
      if (!zero_[row]) continue;
      const bool normal = row < laws.first_bounded_row() && row % 3 == 0;
      if (!normal && row < laws.first_bounded_row()) continue;
      const Bounds bounds = normal ? Bounds{0, HUGE_VAL} : laws.bounds_of(row);
      if (std::isinf(laws.q[row] > 0 ? bounds.lower : bounds.upper)) laws.q[row] = 0;
    }
    return laws;
  }

 private:
  std::vector<bool> zero_;
};

}  // namespace stiction::methods
