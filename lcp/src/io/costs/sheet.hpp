#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "stiction/lcp/cost_file.hpp"

namespace stiction::io {

/// A line of a sheet, or several if a quoted cell holds line breaks.
struct SheetRow {
  std::size_t line = 0;
  std::string_view text{};
};

using Cells = std::vector<std::string_view>;

/// Text as rows of cells, without comments, empty rows and empty margins. It refers to the text.
class Sheet {
 public:
  explicit Sheet(std::string_view text);

  [[nodiscard]] const std::vector<SheetRow>& rows() const { return rows_; }
  [[nodiscard]] const std::vector<SheetRow>& remarks() const { return remarks_; }

  /// A space stands for any run of white space.
  [[nodiscard]] char separator() const { return separator_; }

  /// The empty columns on the left.
  [[nodiscard]] std::size_t margin() const { return margin_; }

  /// From the margin up to the last that is not empty, without their quotes and padding.
  [[nodiscard]] Cells cells(const SheetRow& row) const;

 private:
  std::vector<SheetRow> rows_;
  std::vector<SheetRow> remarks_;
  char separator_ = ' ';
  std::size_t margin_ = 0;
};

/// A cell's text with each doubled quote as one.
std::string name_in(std::string_view cell);

/// Tells a sheet's titles and names from its costs. Errors count rows and columns as a spreadsheet
/// would show the file.
CostFile read_cost_table(const Sheet& sheet, const CostReadOptions& options);

}  // namespace stiction::io
