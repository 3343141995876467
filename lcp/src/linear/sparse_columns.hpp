#pragma once

#include <span>
#include <utility>
#include <vector>

#include "linear/transpose.hpp"
#include "stiction/kernels/internal/pages.hpp"

namespace stiction::linear {

/// A matrix by compressed columns. The rows of a column are distinct, and in any order.
struct SparseColumns {
  std::vector<int> starts{0};
  std::vector<int> rows{};
  std::vector<double> values{};

  [[nodiscard]] int size() const { return static_cast<int>(starts.size()) - 1; }

  [[nodiscard]] std::span<const int> rows_of(int column) const {
    return {rows.data() + starts[column], rows.data() + starts[column + 1]};
  }

  void clear() {
    starts.assign(1, 0);
    rows.clear();
    values.clear();
  }

  void reserve(std::size_t columns, std::size_t entries) {
    starts.reserve(columns + 1);
    kernels::cpu::reserve_huge_pages(entries, rows, values);
  }

  void append(int row, double value) {
    rows.push_back(row);
    values.push_back(value);
  }

  void end_column() { starts.push_back(static_cast<int>(rows.size())); }

  /// The matrix must be square. The result has no entries if the poller stops.
  [[nodiscard]] SparseColumns transposed(kernels::cpu::Poller* poller = nullptr) const {
    Lines turned = transpose(starts, rows, values, size(), poller);
    return {std::move(turned.starts), std::move(turned.indices), std::move(turned.values)};
  }

  /// y += A x
  void add_product(std::span<const double> x, std::span<double> y) const {
    for (int column = 0; column < size(); ++column) {
      const double factor = x[column];
      if (factor == 0) continue;
      for (int k = starts[column]; k < starts[column + 1]; ++k) y[rows[k]] += values[k] * factor;
    }
  }
};

/// Appends columns whose entries arrive as terms, several to a row.
class ColumnBuilder {
 public:
  /// Empties `matrix`, which is to have `size` rows.
  ColumnBuilder(SparseColumns& matrix, int size) : matrix_(&matrix), place_(size, -1) {
    matrix.clear();
  }

  void add(int row, double term) {
    if (place_[row] >= matrix_->starts.back()) {
      matrix_->values[place_[row]] += term;
    } else {
      place_[row] = static_cast<int>(matrix_->rows.size());
      matrix_->append(row, term);
    }
  }

  void end_column() { matrix_->end_column(); }

 private:
  SparseColumns* matrix_;
  std::vector<int> place_;  ///< Each row's latest entry stands here.
};

}  // namespace stiction::linear
