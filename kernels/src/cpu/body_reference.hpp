#pragma once

#include <array>
#include <cmath>

#include "math/body_jacobian.hpp"

namespace stiction::kernels::cpu {

/// One sweep over a problem of bodies, in the caller's order, as plainly as it can be written. The
/// other variants make the same updates in the order of their colours. Returns the sweep's step.
template <class T>
double reference_sweep(const math::BodyState<T>& state, T scale) {
  double squared_step = 0;
  for (int index = 0; index < state.form.constraint_count(); ++index) {
    const auto [a, b] = math::bodies_of(state.form, index);
    const std::array<math::Mobility<T>, 2> mobility{state.mobility(a), state.mobility(b)};
    math::Twists<T> v{state.velocity(a), state.velocity(b)};
    if (index < state.form.contact_count) {
      squared_step += math::update_cone<T>(state.cones[index], mobility, v, scale);
    } else {
      math::Box<T>& box = state.boxes[index - state.form.contact_count];
      squared_step += math::update_box(box, state.anchor(box), mobility, v, scale);
    }
    if (a != kGround) state.velocities[a].store(v[0]);
    if (b != kGround) state.velocities[b].store(v[1]);
  }
  return std::sqrt(squared_step);
}

}  // namespace stiction::kernels::cpu
