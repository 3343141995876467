#pragma once

// Takes in the caller's elements, one at a time. Everything is admitted, which checks its values,
// before any constraint is packed into its block.

#include <array>

#include "math/bodies/faults.hpp"
#include "math/bodies/row_scale.hpp"

namespace stiction::kernels::math {

template <class T>
STICTION_HD Fault admit_articulation(const BodyState<T>& state, int index) {
  return {articulation_fits(state.form, index) ? Fault::Kind::none : Fault::Kind::articulation,
          index};
}

template <class T>
STICTION_HD Fault admit_body(const BodyState<T>& state, int index) {
  using Kind = Fault::Kind;
  const BodyForm<T>& form = state.form;
  const RigidBody<T>& body = form.bodies[index];
  const Mobility<T> mobility{body.inverse_mass, body.inverse_inertia};
  state.mobilities[index].store(mobility);
  // The normals of contacts are unit axes.
  if (index == 0) *state.jacobian_scale = form.contact_count > 0 ? 1 : 0;
  const Kind flaw = flaw_of(body);
  if (form.articulation_count == 0) return {flaw, index};

  const int whole = articulation_with(form, &Articulation::links, index);
  state.articulations[index] = whole;
  if (flaw != Kind::none || whole == kRigid || !articulation_fits(form, whole)) {
    return {flaw, index};
  }
  if (can_move(mobility)) return {Kind::link_mass, index};
  return {flaw_of(Link<T>(form, form.articulations[whole], index)), index};
}

/// A bad warm start is reported under the index of its constraint.
template <class T>
STICTION_HD Fault admit_constraint(const BodyState<T>& state, int constraint) {
  using Kind = Fault::Kind;
  const BodyForm<T>& form = state.form;
  Effort<T> effort{};
  if (const int row = constraint - form.contact_count; row >= 0) {
    if (const Kind flaw = flaw_of(form, form.rows[row]); flaw != Kind::none) return {flaw, row};
    effort.impulse[0] = form.impulses[form.first_row_impulse + row];
  } else {
    const Contact<T>& contact = form.contacts[constraint];
    if (const Kind flaw = flaw_of(form, contact); flaw != Kind::none) return {flaw, constraint};
    const T* x = form.impulses + 3 * constraint;
    effort = {{x[0], x[1], x[2]}, contact.mu};
  }
  state.efforts[constraint].store(effort);
  return {all_finite(effort.impulse) ? Kind::none : Kind::impulse, constraint};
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
