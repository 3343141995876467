#pragma once

// Numbers may be names too: pandas numbers its rows and columns, and people number their jobs. No
// test can tell such ids from costs for sure, so these only decide when to ask.

#include <string_view>

#include "io/costs/lines.hpp"

namespace stiction::io {

/// Such as "id", "worker_id" or pandas' "Unnamed: 0".
bool names_ids(std::string_view name);

/// Whether the first line may hold ids. `in_digits` tells if its cells are written in digits alone.
bool may_begin_with_ids(const CostLines& lines, bool in_digits);

/// The same for a line that follows the labels, and so needs stronger signs.
bool may_continue_with_ids(const CostLines& lines);

}  // namespace stiction::io
