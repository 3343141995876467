#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "stiction/lcp/cost_file.hpp"

namespace stiction::io {

/// The rows of a table or its columns, so that a rule is written once for both.
struct CostLines {
  const double* costs = nullptr;
  std::size_t count = 0;
  std::size_t length = 0;
  std::size_t line_stride = 0;
  std::size_t cell_stride = 0;
  std::span<const std::string> names{};  ///< One for each line, or none.

  [[nodiscard]] double at(std::size_t line, std::size_t cell) const {
    return costs[line * line_stride + cell * cell_stride];
  }

  [[nodiscard]] std::vector<double> line(std::size_t index) const {
    std::vector<double> cells(length);
    for (std::size_t cell = 0; cell < length; ++cell) cells[cell] = at(index, cell);
    return cells;
  }

  /// The lines that cross these, without their names.
  [[nodiscard]] CostLines transposed() const {
    return {costs, length, count, cell_stride, line_stride};
  }
};

inline CostLines rows_of(const CostFile& file) {
  return {file.costs.data(), file.rows, file.columns, file.columns, 1, file.row_names};
}

inline CostLines columns_of(const CostFile& file) {
  return {file.costs.data(), file.columns, file.rows, 1, file.columns, file.column_names};
}

}  // namespace stiction::io
