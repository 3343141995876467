#pragma once

// The float64 check of a problem of bodies, one element at a time. Of the workspace it reads only
// the impulses x. It first sums Jᵀx at each body, then settles the freedoms and after them the
// bodies at Δv = M⁻¹Jᵀx, and last certifies each constraint.

#include <array>

#include "methods/check.hpp"
#include "operators/body_graph.hpp"

namespace stiction::kernels::math {

#include "math/bodies/rigid_certificate.inl"

/// The terms of Jᵀx of consecutive constraints between the same bodies.
template <class T>
STICTION_HD Twists<double> exact_wrenches(const BodyData<T>& data, const std::array<int, 2>& bodies,
                                          Slice constraints) {
  const BodyForm<T>& form = data.form;
  Twists<double> sum{};
  for (int index = constraints.first; index < constraints.first + constraints.count; ++index) {
    const Vector3<double> x = as<double>(data.impulses[index].value);
    if (x[0] == 0 && x[1] == 0 && x[2] == 0) continue;
    if (const int row = index - form.contact_count; row >= 0) {
      sum = plus(sum, times(jacobian_of<double>(form.rows[row]), x[0]));
    } else {
      const Frame<double> frame =
          frame_of(as<double>(form.contacts[index]), centres_of<double>(form, bodies));
      sum = plus(sum, wrenches_of(frame, x));
    }
  }
  return sum;
}

template <class T>
STICTION_HD void settle_freedom(const BodyData<T>& data, int freedom) {
  data.exact_changes[freedom] = joint_change(data, freedom);
  data.joint_changes[freedom] = static_cast<T>(data.exact_changes[freedom]);
}

/// The sweeps go on from the settled velocities, so the rounding errors of their running sums do
/// not pile up.
template <class T>
STICTION_HD void settle_body(const BodyData<T>& data, int body) {
  Twist<double> velocity{};
  if (data.is_link(body)) {
    Link<T>(data, body).follow(velocity, data.exact_changes);
  } else {
    accelerate<double>(velocity, given_inverse_mass<double>(data.form, body), data.exact[body]);
  }
  data.exact[body].store(velocity);
  data.velocities[body].store(as<T>(velocity));
}

template <class T>
STICTION_HD Motion<double> motion_of(const BodyData<T>& data, const std::array<int, 2>& bodies) {
  Motion<double> motion{.given = given_velocities<double>(data.form, bodies), .change = {}};
  for (int side = 0; side < 2; ++side) {
    if (bodies[side] != kGround) motion.change[side] = data.exact[bodies[side]];
  }
  return motion;
}

template <class T>
STICTION_HD void certify_contact(Certificate& certificate, const BodyData<T>& data,
                                 ErrorMeasure measure, int index) {
  const Pair<double, T> pair{data, bodies_of(data.form, index)};
  const Contact<double> contact = as<double>(data.form.contacts[index]);
  certificate.add(
      data.islands.of_constraint(index),
      error_terms<T>(contact, frame_of(contact, centres_of<double>(data.form, pair.bodies)), pair,
                     motion_of(data, pair.bodies), as<double>(data.impulses[index].value),
                     measure));
}

template <class T>
STICTION_HD void certify_row(Certificate& certificate, const BodyData<T>& data,
                             ErrorMeasure measure, int index) {
  const BoundedRow<T>& row = data.form.rows[index];
  const Pair<double, T> pair{data, {row.a, row.b}};
  const Twists<double> jacobian = jacobian_of<double>(row);
  const double diagonal = dot(jacobian, response(pair, jacobian));
  if (unless_idle<double>(diagonal, zero_diagonal(pair, jacobian), 1) == 0) return;

  const Motion<double> motion = motion_of(data, pair.bodies);
  const double x = data.impulses[data.form.contact_count + index].value[0];
  const double q = dot(jacobian, motion.given) - row.target;
  const double u = q + dot(jacobian, motion.change) + row.compliance * x;
  const bool scaled = row.scaled_by >= 0;
  ErrorTerms<double> terms = row_error(x, u, q, {row.lower, row.upper, row.scaled_by},
                                       scaled ? data.impulses[row.scaled_by].value[0] : 0,
                                       diagonal + row.compliance, measure);
  terms.rounding = larger(terms.rounding, kRoundingOfTerms<T> * size_of_terms(row, motion.given));
  certificate.add(data.islands.of_constraint(data.form.contact_count + index), terms);
}

template <class T>
STICTION_HD void certify_constraint(Certificate& certificate, const BodyData<T>& data,
                                    ErrorMeasure measure, int constraint) {
  if (!data.islands.is_open(constraint)) return;
  const int row = constraint - data.form.contact_count;
  if (row >= 0) return certify_row(certificate, data, measure, row);
  certify_contact(certificate, data, measure, constraint);
}

/// Hands a constraint's checked impulse to the caller.
template <class T>
STICTION_HD void deliver_impulse(const BodyData<T>& data, int constraint) {
  const BodyForm<T>& form = data.form;
  const Aligned<Impulse<T>> impulse = data.impulses[constraint];
  if (const int row = constraint - form.contact_count; row >= 0) {
    form.impulses[form.first_row_impulse + row] = impulse.value[0];
    return;
  }
  for (int k = 0; k < 3; ++k) form.impulses[3 * constraint + k] = impulse.value[k];
}

/// Sweeper::check, once it is known to be due. `add_wrenches()` adds Jᵀx to the bodies' exact sums
/// and ends with a barrier, and `certify(measure)` returns this thread's certificate. A team that
/// is `resting` has an empty world.
template <class Team, class T, class AddWrenches, class Certify>
STICTION_HD IslandSummary check(const Team& team, const BodyData<T>& data, SolveState& state,
                                bool resting, AddWrenches add_wrenches, Certify certify) {
  const BodyForm<T>& form = data.form;
  const bool judged = !resting && !needs_no_error(state);
  const ErrorMeasure measure = state.criteria.measure;
  team.for_each(form.body_count, [&](int body) { data.exact[body].store({}); });
  add_wrenches();
  if (team.anywhere(form.freedom_count > 0)) {
    team.for_each(form.freedom_count, [&](int freedom) { settle_freedom(data, freedom); });
  }
  team.for_each(form.body_count, [&](int body) { settle_body(data, body); });

  IslandSummary summary;
  if (team.anywhere(judged)) {
    summary = update_islands(team, data.islands, state, judged ? certify(measure) : Certificate{},
                             judged);
  }
  if (!judged && !resting) {
    summary.improved = 1;
    if (team.leads()) pass_over(state);
  }
  apply_check(
      team, data.islands, summary, [&](int index) { deliver_impulse(data, index); },
      [](int /*index*/) {});
  if (summary.improved > 0) BodyGraph<T>{data}.deliver(team, data.islands);
  return summary;
}

}  // namespace stiction::kernels::math
