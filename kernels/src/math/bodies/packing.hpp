#pragma once

// Packs the constraints of an admitted world into the blocks that a sweep reads.

#include <array>

#include "math/bodies/faults.hpp"
#include "math/bodies/row_scale.hpp"

namespace stiction::kernels::math {

template <class T>
STICTION_HD void load_warm_start(const BodyState<T>& state, int constraint) {
  const BodyForm<T>& form = state.form;
  state.efforts[constraint].store(
      {warm_start_of(form, constraint),
       constraint < form.contact_count ? form.contacts[constraint].mu : 0});
}

template <class T>
STICTION_HD void pack_contact(const BodyState<T>& state, const Pair<T, T>& pair, int index,
                              Home home) {
  const Contact<T>& contact = state.form.contacts[index];
  const Frame<T> frame = frame_of(contact, centres_of<T>(state.form, pair.bodies));
  Aligned<Effort<T>> effort = state.efforts[index];
  state.store_cone(home,
                   make_cone(contact, frame, pair, given_velocities<T>(state.form, pair.bodies),
                             state.form.relaxation, effort));
  state.efforts[index] = effort;
}

template <class T>
STICTION_HD void pack_row(const BodyState<T>& state, const Pair<T, T>& pair, int index) {
  const BoundedRow<T>& row = state.form.rows[index];
  const Twists<T> jacobian = jacobian_of<T>(row);
  const T diagonal = dot(jacobian, response(pair, jacobian));
  if (unless_idle(diagonal, zero_diagonal(pair, jacobian), T(1)) == 0) {
    state.efforts[state.form.contact_count + index].store({});
    return state.row_blocks[index].store({});
  }
  const T step = state.form.relaxation / (diagonal + row.compliance);
  const T q = dot(jacobian, given_velocities<T>(state.form, pair.bodies)) - row.target;
  // An infinite bound stays a constant, since ∞ × 0 has no value.
  const auto limit = [&row](T bound) {
    return row.scaled_by >= 0 && std::isfinite(bound) ? Limit<T>{0, bound} : Limit<T>{bound, 0};
  };
  state.row_blocks[index].store(
      {{jacobian, step, -step * q, row.compliance, limit(row.lower), limit(row.upper)},
       row.scaled_by});
}

/// Packs consecutive constraints between the same bodies. `home` is that of the first cone.
template <class T>
STICTION_HD void pack_constraints(const BodyState<T>& state, Slice constraints, Home home) {
  const Pair<T, T> pair{state, bodies_of(state.form, constraints.first)};
  const int row = constraints.first - state.form.contact_count;
  for (int depth = 0; depth < constraints.count; ++depth) {
    if (row >= 0) {
      pack_row(state, pair, row + depth);
    } else {
      pack_contact(state, pair, constraints.first + depth, home.after(depth));
    }
  }
}

}  // namespace stiction::kernels::math
