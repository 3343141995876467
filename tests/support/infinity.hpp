#pragma once

#include <limits>

namespace stiction::testing {

inline constexpr double kInf = std::numeric_limits<double>::infinity();

}  // namespace stiction::testing
