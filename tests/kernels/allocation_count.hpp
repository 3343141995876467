#pragma once

#include <cstdint>

namespace stiction::testing {

/// How often this program has called operator new.
std::int64_t allocation_count();

}  // namespace stiction::testing
