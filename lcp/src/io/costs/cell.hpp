#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stiction::io {

/// A number with a decimal point or comma. It may be infinite or NaN.
std::optional<double> number_in(std::string_view cell);

/// Whether a cell is empty, or holds a program's word for a value that it lacks, such as NaN.
bool is_missing(std::string_view cell);

/// Why a cell, which holds this number or none, is no cost. It is empty for a cost.
std::string fault_of_cost(std::string_view cell, std::optional<double> number, bool maximize);

/// How a table's numbers use one mark, the point or the comma. 1,234 may be either of two numbers,
/// and only the others can tell which.
struct MarkUse {
  std::string first{};   ///< The first cell that has it, and where that is.
  bool decimal = false;  ///< In some cell, it cannot be a separator of thousands.

  [[nodiscard]] bool seen() const { return !first.empty(); }
  [[nodiscard]] bool doubtful() const { return seen() && !decimal; }
};

/// Whether the mark at `at` could separate thousands.
bool may_group_thousands(std::string_view cell, std::size_t at);

}  // namespace stiction::io
