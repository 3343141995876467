#pragma once

// Which bounded rows are zero but for rounding. A row is, if its Jacobian is rounding beside the
// world's largest, or if its bodies' inverse masses leave only the rounding of
//
//   Σ ‖a‖² tr(m⁻¹) + ‖b‖² tr(I⁻¹)
//
// for its linear and angular parts a and b. So neither units nor the ratios of masses matter.

#include "exec/atomic.hpp"
#include "math/bodies/jacobian.hpp"

namespace stiction::kernels::math {

/// Takes a row of a valid world into its largest ‖J‖². Unit axes set that scale, and a long
/// lever arm must not raise it.
template <class T>
STICTION_HD void measure_row(const BodySystem<T>& data, int index) {
  const Twists<T> jacobian = jacobian_of<T>(data.form.rows[index]);
  raise_to(*data.jacobian_scale, smaller(dot(jacobian, jacobian), T(1)));
}

/// The largest diagonal that counts as zero for a row, once all rows have been measured.
template <class V, class T>
STICTION_HD V zero_diagonal(const Pair<V, T>& pair, const Twists<V>& jacobian) {
  constexpr V kZero = kZeroDiagonal<T>;
  if (dot(jacobian, jacobian) <= kZero * *pair.data.jacobian_scale) {
    return std::numeric_limits<V>::max();
  }
  V sum = 0;
  for (int side = 0; side < 2; ++side) {
    const auto& [a, b] = jacobian[side];
    const std::array<V, 2> traces = traces_of(pair, side);
    sum += kZero * dot(a, a) * traces[0] + kZero * dot(b, b) * traces[1];
  }
  return sum;
}

}  // namespace stiction::kernels::math
