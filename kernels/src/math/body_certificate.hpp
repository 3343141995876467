#pragma once

// The float64 check of a problem of bodies, one element at a time. Of the blocks it reads only the
// impulses. With v₀ the given velocities:
//
//   v = v₀ + M⁻¹Jᵀx,   u = J v - target + compliance x,   q = J v₀ - target

#include <array>
#include <cmath>

#include "math/body_jacobian.hpp"
#include "math/certificate.hpp"
#include "math/residual.hpp"

namespace stiction::kernels::math {

/// One constraint's terms of Jᵀx.
template <class T>
STICTION_HD Twists<double> impulses_on_bodies(const BodyState<T>& state, int constraint) {
  if (const int row = constraint - state.form.contact_count; row >= 0) {
    const Twists<double> jacobian = jacobian_of(state.form.rows[row]);
    const double x = state.boxes[row].impulse;
    return {times(jacobian[0], x), times(jacobian[1], x)};
  }
  const Vector3<double> x = as<double>(state.cones[constraint].impulse);
  if (x[0] == 0 && x[1] == 0 && x[2] == 0) return {};
  const ContactFrame frame = frame_of(state.form, state.form.contacts[constraint]);
  Vector3<double> p{};
  for (int k = 0; k < 3; ++k) p = plus(p, times(frame.axes[k], x[k]));
  return frame.spread(p);
}

/// Turns a body's Jᵀx into its velocity. The sweeps go on from that, so the rounding errors of
/// their running sums do not pile up.
template <class T>
STICTION_HD void settle_body(const BodyState<T>& state, int body) {
  Twist<double> velocity = as<double>(state.form.bodies[body].velocity);
  accelerate<double>(velocity, given_mobility(state.form, body), state.exact[body]);
  state.exact[body].store(velocity);
  state.velocities[body].store(as<T>(velocity));
}

/// The velocities of a constraint's bodies, without and with the impulses.
struct Motion {
  Twists<double> given{};
  Twists<double> solved{};
};

template <class T>
STICTION_HD Motion motion_of(const BodyState<T>& state, const std::array<int, 2>& bodies) {
  Motion motion;
  for (int side = 0; side < 2; ++side) {
    if (bodies[side] == kGround) continue;
    motion.given[side] = as<double>(state.form.bodies[bodies[side]].velocity);
    motion.solved[side] = state.exact[bodies[side]];
  }
  return motion;
}

template <class T>
STICTION_HD void certify_contact(Certificate& certificate, const BodyState<T>& state,
                                 ErrorMeasure measure, int index) {
  const Contact<T>& contact = state.form.contacts[index];
  const ContactFrame frame = frame_of(state.form, contact);
  const double diagonal = own_column(state.form, contact, frame, 0)[0];
  if (is_idle(diagonal)) return;

  const Motion motion = motion_of(state, {contact.a, contact.b});
  const Vector3<double> x = as<double>(state.cones[index].impulse);
  const Vector3<double> target = as<double>(contact.target);
  const Vector3<double> give{contact.compliance * x[0], contact.tangent_compliance * x[1],
                             contact.tangent_compliance * x[2]};
  const Vector3<double> u = plus(minus(frame.rows_of(motion.solved), target), give);
  for (const double term : minus(frame.rows_of(motion.given), target)) certificate.q.add(term);
  const double rho = impulse_scale(diagonal + contact.compliance, measure);
  for (const double term : coulomb_residual(x, u, contact.mu, rho)) certificate.residual.add(term);
}

template <class T>
STICTION_HD void certify_row(Certificate& certificate, const BodyState<T>& state,
                             ErrorMeasure measure, int index) {
  const BoundedRow<T>& row = state.form.rows[index];
  const Twists<double> jacobian = jacobian_of(row);
  const double diagonal = dot(jacobian, response_of(state.form, row, jacobian));
  if (is_idle(diagonal)) return;

  const Motion motion = motion_of(state, {row.a, row.b});
  const double x = state.boxes[index].impulse;
  const double u = dot(jacobian, motion.solved) - row.target + row.compliance * x;
  const double factor = row.scaled_by >= 0 ? std::abs(state.cones[row.scaled_by].impulse[0]) : 1;
  const auto scaled = [factor](double bound) {
    return std::isfinite(bound) ? bound * factor : bound;
  };
  const double rho = impulse_scale(diagonal + row.compliance, measure);
  certificate.q.add(dot(jacobian, motion.given) - row.target);
  certificate.residual.add(bounded_residual(x, u, scaled(row.lower), scaled(row.upper), rho));
}

/// Needs every body settled.
template <class T>
STICTION_HD void certify_constraint(Certificate& certificate, const BodyState<T>& state,
                                    ErrorMeasure measure, int constraint) {
  const int row = constraint - state.form.contact_count;
  if (row >= 0) return certify_row(certificate, state, measure, row);
  certify_contact(certificate, state, measure, constraint);
}

/// Hands a constraint's checked impulse to the caller.
template <class T>
STICTION_HD void deliver_impulse(const BodyState<T>& state, int constraint) {
  const BodyForm<T>& form = state.form;
  if (const int row = constraint - form.contact_count; row >= 0) {
    form.impulses[form.first_row_impulse + row] = state.boxes[row].impulse;
    return;
  }
  for (int k = 0; k < 3; ++k) {
    form.impulses[3 * constraint + k] = state.cones[constraint].impulse[k];
  }
}

}  // namespace stiction::kernels::math
