#pragma once

// A planar mechanism in space has rows of J that are zero but for rounding. Meeting their targets,
// which are rounding too, would take impulses without bound. So they count as zero.

#include <type_traits>

namespace stiction::kernels {

/// A row is zero if its diagonal entry of W is at most this share of that of its neighbours. It is
/// the square of a few roundings of J in float, and of some thousands in double, where there is
/// room. Both lie far below any mass ratio that the precision can solve.
template <class T>
inline constexpr double kZeroDiagonal = std::is_same_v<T, float> ? 1e-13 : 1e-24;

}  // namespace stiction::kernels
