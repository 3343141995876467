#pragma once

// Validates the caller's elements and packs them into blocks, one element at a time.

#include <array>

#include "math/body_faults.hpp"

namespace stiction::kernels::math {

// A block's constants are those of the dense law for its own W = J M⁻¹ Jᵀ + compliance, with
// q = -target.
template <class T>
STICTION_HD Cone<T> make_cone(const BodyForm<T>& form, const Contact<T>& contact,
                              const Vector3<T>& warm_start) {
  const ContactFrame frame = frame_of(form, contact);
  std::array<T, 9> w{};
  for (int column = 0; column < 3; ++column) {
    const Vector3<double> entries = own_column(form, contact, frame, column);
    if (column == 0 && is_idle(entries[0])) return {};
    for (int row = 0; row < 3; ++row) w[3 * column + row] = static_cast<T>(entries[row]);
    w[4 * column] += column == 0 ? contact.compliance : contact.tangent_compliance;
  }
  const Vector3<T> q = opposite(contact.target);
  const auto law = Coulomb<T>::load({.stride = 3,
                                     .matrix = w.data(),
                                     .q = q.data(),
                                     .mu = &contact.mu,
                                     .relaxation = form.relaxation},
                                    0);
  return {.impulse = warm_start,
          .mu = law.mu,
          .axes = {as<T>(frame.axes[0]), as<T>(frame.axes[1]), as<T>(frame.axes[2])},
          .arms = {as<T>(frame.arms[0]), as<T>(frame.arms[1])},
          .gain = law.gain,
          .drift = law.drift,
          .coupling = law.coupling,
          .compliance = {contact.compliance, contact.tangent_compliance},
          .weight = law.weight};
}

template <class T>
STICTION_HD Box<T> make_box(const BodyForm<T>& form, const BoundedRow<T>& row, T warm_start) {
  const Twists<double> jacobian = jacobian_of(row);
  const double diagonal = dot(jacobian, response_of(form, row, jacobian));
  if (is_idle(diagonal)) return {};
  const T w = static_cast<T>(diagonal) + row.compliance;
  const T q = -row.target;
  const auto law = Bounded<T>::load({.matrix = &w,
                                     .q = &q,
                                     .lower = &row.lower,
                                     .upper = &row.upper,
                                     .scaled_by = &row.scaled_by,
                                     .relaxation = form.relaxation},
                                    0);
  return {{row.jacobian_a, row.jacobian_b}, law, row.compliance, warm_start};
}

template <class T>
STICTION_HD Fault pack_body(const BodyState<T>& state, int index) {
  const RigidBody<T>& body = state.form.bodies[index];
  state.mobilities[index].store({body.inverse_mass, body.inverse_inertia});
  return {flaw_of(body), index};
}

/// A bad warm start is reported under the index of its constraint.
template <class T>
STICTION_HD Fault pack_constraint(const BodyState<T>& state, int constraint) {
  using Kind = Fault::Kind;
  const BodyForm<T>& form = state.form;
  if (const int index = constraint - form.contact_count; index >= 0) {
    const BoundedRow<T> row = form.rows[index];
    if (const Kind flaw = flaw_of(form, row); flaw != Kind::none) return {flaw, index};
    const T x = form.impulses[form.first_row_impulse + index];
    state.boxes[index].store(make_box(form, row, x));
    return {std::isfinite(x) ? Kind::none : Kind::impulse, constraint};
  }
  const Contact<T> contact = form.contacts[constraint];
  if (const Kind flaw = flaw_of(form, contact); flaw != Kind::none) return {flaw, constraint};
  const T* first = form.impulses + 3 * constraint;
  const Vector3<T> x{first[0], first[1], first[2]};
  state.cones[constraint].store(make_cone(form, contact, x));
  return {all_finite(x) ? Kind::none : Kind::impulse, constraint};
}

}  // namespace stiction::kernels::math
