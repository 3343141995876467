#pragma once

// The rules that find lines of numbers which are no costs: ids, and a pivot table's margins.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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

/// Whether the first line may hold ids. `in_digits` tells if its cells are written in digits alone.
bool may_begin_with_ids(const CostLines& lines, bool in_digits);

/// A line that may hold ids although it is not the file's first, which takes stronger signs.
std::optional<std::size_t> find_later_ids(const CostLines& lines);

/// Whether it is a name such as "Total", or pandas' "All".
bool names_a_margin(std::string_view name);

/// Leaves out a last row and column that sum up the others, as a pivot table's do. Refuses a last
/// row or column that only has the name of one.
void remove_margins(CostFile& file);

}  // namespace stiction::io
