#pragma once

// Packs the constraints of a valid world into the blocks that a sweep reads.

#include <cmath>

#include "math/bodies/faults.hpp"
#include "math/bodies/row_scale.hpp"

namespace stiction::kernels::math {

template <class T>
STICTION_HD void load_warm_start(const BodyData<T>& data, int constraint) {
  const BodyForm<T>& form = data.form;
  data.impulses[constraint].store(
      {warm_start_of(form, constraint),
       constraint < form.contact_count ? form.contacts[constraint].mu : 0});
}

template <class T>
STICTION_HD void pack_contact(const BodyData<T>& data, const Pair<T, T>& pair, int index,
                              ConstraintOffset offset) {
  const Contact<T>& contact = data.form.contacts[index];
  const Frame<T> frame = frame_of(contact, centres_of<T>(data.form, pair.bodies));
  Aligned<Impulse<T>> impulse = data.impulses[index];
  data.store_contact(offset, make_contact_constraint(contact, frame, pair,
                                                     given_velocities<T>(data.form, pair.bodies),
                                                     data.form.relaxation, impulse));
  data.impulses[index] = impulse;
}

template <class T>
STICTION_HD void pack_row(const BodyData<T>& data, const Pair<T, T>& pair, int index) {
  const BoundedRow<T>& row = data.form.rows[index];
  const Twists<T> jacobian = jacobian_of<T>(row);
  const T diagonal = dot(jacobian, response(pair, jacobian));
  if (unless_idle(diagonal, zero_diagonal(pair, jacobian), T(1)) == 0) {
    data.impulses[data.form.contact_count + index].store({});
    return data.row_blocks[index].store({});
  }
  const T step = data.form.relaxation / (diagonal + row.compliance);
  const T q = dot(jacobian, given_velocities<T>(data.form, pair.bodies)) - row.target;
  // An infinite bound stays a constant, since ∞ × 0 has no value.
  const auto limit = [&row](T bound) {
    return row.scaled_by >= 0 && std::isfinite(bound) ? Limit<T>{0, bound} : Limit<T>{bound, 0};
  };
  data.row_blocks[index].store(
      {{jacobian, step, -step * q, row.compliance, limit(row.lower), limit(row.upper)},
       row.scaled_by});
}

/// Packs consecutive constraints between the same bodies. `offset` is that of the first contact.
template <class T>
STICTION_HD void pack_constraints(const BodyData<T>& data, Slice constraints,
                                  ConstraintOffset offset) {
  const Pair<T, T> pair{data, bodies_of(data.form, constraints.first)};
  const int row = constraints.first - data.form.contact_count;
  for (int depth = 0; depth < constraints.count; ++depth) {
    if (row >= 0) {
      pack_row(data, pair, row + depth);
    } else {
      pack_contact(data, pair, constraints.first + depth, offset.after(depth));
    }
  }
}

}  // namespace stiction::kernels::math
