#pragma once

#include <string_view>

#include "stiction/lcp/cost_file.hpp"

namespace stiction::io {

/// Such as "Total", or pandas' "All".
bool names_a_margin(std::string_view name);

/// Leaves out a last row and column that sum up the others, as a pivot table's do. Refuses a last
/// row or column that only has the name of one.
void remove_margins(CostFile& file);

}  // namespace stiction::io
