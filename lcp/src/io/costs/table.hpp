#pragma once

#include "io/costs/sheet.hpp"
#include "stiction/lcp/cost_file.hpp"

namespace stiction::io {

/// Tells a sheet's titles and names from its costs. Errors count rows and columns as a spreadsheet
/// would show the file.
CostFile read_cost_table(const Sheet& sheet, const CostReadOptions& options);

}  // namespace stiction::io
