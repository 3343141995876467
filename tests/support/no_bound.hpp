#pragma once

#include <limits>

namespace stiction::testing {

inline constexpr double kNoBound = std::numeric_limits<double>::infinity();

}  // namespace stiction::testing
