#pragma once

// Numbers may be names too: pandas numbers its rows and columns, and people number their jobs. No
// test can tell such ids from costs for sure, so these only decide when to ask.

#include <cstddef>
#include <optional>

#include "io/costs/lines.hpp"

namespace stiction::io {

/// Whether the first line may hold ids. `in_digits` tells if its cells are written in digits alone.
bool may_begin_with_ids(const CostLines& lines, bool in_digits);

/// A line that may hold ids although it is not the file's first, which takes stronger signs.
std::optional<std::size_t> find_later_ids(const CostLines& lines);

}  // namespace stiction::io
