#pragma once

// Which bounded rows are zero but for rounding. With the linear and angular parts a and b of its
// Jacobian at a body, a row could get from that body a J M⁻¹ Jᵀ of at most
//
//   ‖a‖² tr(m⁻¹) + ‖b‖² tr(I⁻¹)
//
// The largest of these at a rigid body or an articulation is its scale, and a row is judged by the
// scales of the bodies that it acts on. So neither units nor the ratios of masses matter.

#include <atomic>

#include "math/bodies/jacobian.hpp"

namespace stiction::kernels::math {

/// Where a body's scale is kept. An articulation goes by its first link.
template <class T>
STICTION_HD T& row_scale_of(const BodyState<T>& state, int body) {
  if (state.is_link(body)) body = state.form.articulations[state.articulations[body]].links.first;
  return state.row_scales[body];
}

/// Raises a number that is not negative, and that other threads may raise at the same time.
template <class T>
STICTION_HD void raise_to(T& largest, T value) {
#ifdef __CUDA_ARCH__
  // Such numbers are ordered as their bits are.
  using Bits = std::conditional_t<sizeof(T) == sizeof(int), int, long long>;
  if (value > 0) atomicMax(reinterpret_cast<Bits*>(&largest), std::bit_cast<Bits>(value));
#else
  const std::atomic_ref<T> shared(largest);
  for (T seen = shared.load(std::memory_order_relaxed);
       seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed);) {
  }
#endif
}

/// Takes a row of an admitted world into the scales of its bodies.
template <class T>
STICTION_HD void measure_row(const BodyState<T>& state, int index) {
  const BoundedRow<T>& row = state.form.rows[index];
  const Pair<T, T> pair{state, {row.a, row.b}};
  const Twists<T> jacobian = jacobian_of<T>(row);
  // Where there are contacts, their unit normals show how large a Jacobian is.
  const T least = state.form.contact_count > 0 ? 1 : 0;
  for (int side = 0; side < 2; ++side) {
    if (pair.bodies[side] == kGround) continue;
    const auto& [a, b] = jacobian[side];
    const std::array<T, 2> traces = traces_of(pair, side);
    raise_to(row_scale_of(state, pair.bodies[side]),
             larger(dot(a, a), least) * traces[0] + dot(b, b) * traces[1]);
  }
}

/// The largest diagonal that counts as zero for a row, once all rows have been measured.
template <class T>
STICTION_HD T zero_diagonal(const BodyState<T>& state, const BoundedRow<T>& row) {
  const auto part = [&state](int body, const Twist<T>& jacobian) {
    const bool acts = largest_magnitude(jacobian.linear) + largest_magnitude(jacobian.angular) > 0;
    return body != kGround && acts ? row_scale_of(state, body) : T(0);
  };
  return T(kZeroDiagonal<T>) * (part(row.a, row.jacobian_a) + part(row.b, row.jacobian_b));
}

}  // namespace stiction::kernels::math
