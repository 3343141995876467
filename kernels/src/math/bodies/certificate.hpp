#pragma once

// The float64 check of a problem of bodies, one element at a time. Of the workspace it reads only
// the impulses x. It first sums Jᵀx at each body, then settles the freedoms and after them the
// bodies at Δv = M⁻¹Jᵀx, and last certifies each constraint.

#include <array>
#include <cmath>

#include "methods/check.hpp"
#include "operators/body_graph.hpp"

namespace stiction::kernels::math {

#include "math/bodies/rigid_certificate.inl"

/// The terms of Jᵀx of consecutive constraints between the same bodies.
template <class T>
STICTION_HD Twists<double> exact_wrenches(const BodyState<T>& state,
                                          const std::array<int, 2>& bodies, Slice constraints) {
  const BodyForm<T>& form = state.form;
  Twists<double> sum{};
  for (int index = constraints.first; index < constraints.first + constraints.count; ++index) {
    const Vector3<double> x = as<double>(state.efforts[index].impulse);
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
STICTION_HD void settle_freedom(const BodyState<T>& state, int freedom) {
  state.exact_changes[freedom] = joint_change(state, freedom);
  state.joint_changes[freedom] = static_cast<T>(state.exact_changes[freedom]);
}

/// The sweeps go on from the settled velocities, so the rounding errors of their running sums do
/// not pile up.
template <class T>
STICTION_HD void settle_body(const BodyState<T>& state, int body) {
  Twist<double> velocity{};
  if (state.is_link(body)) {
    Link<T>(state, body).follow(velocity, state.exact_changes);
  } else {
    accelerate<double>(velocity, given_mobility<double>(state.form, body), state.exact[body]);
  }
  state.exact[body].store(velocity);
  state.velocities[body].store(as<T>(velocity));
}

template <class T>
STICTION_HD Motion<double> motion_of(const BodyState<T>& state, const std::array<int, 2>& bodies) {
  Motion<double> motion{.given = given_velocities<double>(state.form, bodies), .change = {}};
  for (int side = 0; side < 2; ++side) {
    if (bodies[side] != kGround) motion.change[side] = state.exact[bodies[side]];
  }
  return motion;
}

template <class T>
STICTION_HD void certify_contact(Certificate& certificate, const BodyState<T>& state,
                                 ErrorMeasure measure, int index) {
  const Pair<double, T> pair{state, bodies_of(state.form, index)};
  const Contact<double> contact = as<double>(state.form.contacts[index]);
  certificate.add(
      state.islands.of_constraint(index),
      error_terms<T>(contact, frame_of(contact, centres_of<double>(state.form, pair.bodies)), pair,
                     motion_of(state, pair.bodies), as<double>(state.efforts[index].impulse),
                     measure));
}

template <class T>
STICTION_HD void certify_row(Certificate& certificate, const BodyState<T>& state,
                             ErrorMeasure measure, int index) {
  const BoundedRow<T>& row = state.form.rows[index];
  const Pair<double, T> pair{state, {row.a, row.b}};
  const Twists<double> jacobian = jacobian_of<double>(row);
  const double diagonal = dot(jacobian, response(pair, jacobian));
  if (unless_idle<double>(diagonal, zero_diagonal(pair, jacobian), 1) == 0) return;

  const Motion<double> motion = motion_of(state, pair.bodies);
  const double x = state.efforts[state.form.contact_count + index].impulse[0];
  const double q = dot(jacobian, motion.given) - row.target;
  const double u = q + dot(jacobian, motion.change) + row.compliance * x;
  const bool scaled = row.scaled_by >= 0;
  ErrorTerms<double> terms = row_error(x, u, q, {row.lower, row.upper, row.scaled_by},
                                       scaled ? state.efforts[row.scaled_by].impulse[0] : 0,
                                       diagonal + row.compliance, measure);
  terms.rounding = larger(terms.rounding, kRoundingOfTerms<T> * size_of_terms(row, motion.given));
  certificate.add(state.islands.of_constraint(state.form.contact_count + index), terms);
}

template <class T>
STICTION_HD void certify_constraint(Certificate& certificate, const BodyState<T>& state,
                                    ErrorMeasure measure, int constraint) {
  if (!state.islands.is_open(constraint)) return;
  const int row = constraint - state.form.contact_count;
  if (row >= 0) return certify_row(certificate, state, measure, row);
  certify_contact(certificate, state, measure, constraint);
}

/// Hands a constraint's checked impulse to the caller.
template <class T>
STICTION_HD void deliver_impulse(const BodyState<T>& state, int constraint) {
  const BodyForm<T>& form = state.form;
  const Aligned<Effort<T>> effort = state.efforts[constraint];
  if (const int row = constraint - form.contact_count; row >= 0) {
    form.impulses[form.first_row_impulse + row] = effort.impulse[0];
    return;
  }
  for (int k = 0; k < 3; ++k) form.impulses[3 * constraint + k] = effort.impulse[k];
}

/// Sweeper::check, once it is known to be due. `add_wrenches()` adds Jᵀx to the bodies' exact sums
/// and ends with a barrier, and `certify(measure)` returns this thread's certificate. A team that
/// is `resting` has an empty world.
template <class Team, class T, class AddWrenches, class Certify>
STICTION_HD Verdicts check(const Team& team, const BodyState<T>& state, Course& course,
                           bool resting, AddWrenches add_wrenches, Certify certify) {
  const BodyForm<T>& form = state.form;
  const bool judged = !resting && !needs_no_error(course);
  const ErrorMeasure measure = course.goal.measure;
  team.for_each(form.body_count, [&](int body) { state.exact[body].store({}); });
  add_wrenches();
  if (team.anywhere(form.freedom_count > 0)) {
    team.for_each(form.freedom_count, [&](int freedom) { settle_freedom(state, freedom); });
  }
  team.for_each(form.body_count, [&](int body) { settle_body(state, body); });

  Verdicts verdicts;
  if (team.anywhere(judged))
    verdicts =
        judge(team, state.islands, course, judged ? certify(measure) : Certificate{}, judged);
  if (!judged && !resting) {
    verdicts.improved = 1;
    if (team.leads()) pass_over(course);
  }
  apply_verdicts(
      team, state.islands, verdicts, [&](int index) { deliver_impulse(state, index); },
      [](int /*index*/) {});
  if (verdicts.improved > 0) BodyGraph<T>{state}.deliver(team, state.islands);
  return verdicts;
}

}  // namespace stiction::kernels::math
