#pragma once

// Sweeps with Nesterov's momentum. Sweep k starts from y = x + β (x - x_before) in place of x. The
// velocities are linear in the impulses, so they move on likewise, and no product is needed.
//
// Momentum feeds on the usual update of friction, as a squeal does, since that lowers no energy.
// So a contact takes a projected gradient step on the cone problem of methods/gradient.hpp, whose
// De Saxcé correction c follows its value only slowly:
//
//   c ← c + (1 - β)(μ‖u_t‖ - c),   x ← Π(y - S (u + c e_n))
//
// S holds the steps of the normal and of the tangents, and Π projects on the cone in the metric of
// S⁻¹. A fixed point is exact Coulomb friction.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "graph/constraint_groups.hpp"

namespace stiction::kernels::math {

/// Momentum multiplies the rounding errors of the velocities by 1/(1 - β), and only a check clears
/// them. The error also rises and falls, so that rare checks would miss its lows.
inline constexpr std::int64_t kMostSweepsPerCheckWithMomentum = 64;

// β = k/(k + 3) as usual, up to a level that suits piles and walls. A solve that takes long has
// slower modes, or a few grains that rattle while c moves fast. So 1 - β then falls as 1/√k:
//
//   1 - β = max(3/(k + 3), clamp(d √(k₀/k), d_least, d))
/// β, for the sweep that follows k others with momentum.
STICTION_HD double momentum_after(std::int64_t sweeps) {
  // d. Where c moves at twice this pace, grains rattle throughout.
  constexpr double kDamping = 0.1;
  // k₀, in sweeps. Ten layers of boxes need fewer.
  constexpr double kLevelSweeps = 200;
  // d_least. The rounding errors of the velocities grow as its inverse.
  constexpr double kLeastDamping = 0.03;
  const auto k = static_cast<double>(sweeps);
  const double level = kDamping * root(kLevelSweeps / larger(k, kLevelSweeps));
  return 1 - larger(3 / (k + 3), larger(level, kLeastDamping));
}

/// What a constraint remembers from one sweep to the next. It starts as zeros.
template <class T>
struct ImpulseHistory {
  Vector3<T> before;
  T correction;  ///< c, times the normal's step.
};

/// A contact's history has the index of its first quad, so that a warp's lie side by side.
/// Those of the rows follow.
template <class T>
STICTION_HD std::size_t history_count(const BodyForm<T>& form) {
  return std::size_t{kContactQuads} * form.contact_count + form.row_count;
}

/// Returns y - x, and remembers x.
template <class T>
STICTION_HD Vector3<T> take_lead(const Vector3<T>& now, Vector3<T>& before, T momentum) {
  const Vector3<T> lead = times(minus(now, before), momentum);
  before = now;
  return lead;
}

template <class T>
STICTION_HD Twist<T> extrapolate(const Twist<T>& now, Twist<T>& before, T momentum) {
  return {plus(now.linear, take_lead(now.linear, before.linear, momentum)),
          plus(now.angular, take_lead(now.angular, before.angular, momentum))};
}

/// The change from y to the new impulse `after`. It avoids y itself, whose rounding the velocities
/// have not seen. In a creeping heap, that would be the same in each sweep, and pile up.
template <class T>
STICTION_HD Vector3<T> change_beyond(const Vector3<T>& lead, const ImpulseHistory<T>& history,
                                     const Vector3<T>& after) {
  return minus(minus(after, history.before), lead);
}

// Momentum is stable only while S W < 4/3 within the contact, and the normal and the tangents now
// step at once. So both steps are cut by 1 + ‖W_tn‖ √(s_n s_t). With r = s_t/s_n, a point z outside
// the cone goes to
//
//   x_n = max(0, (r z_n + μ‖z_t‖)/(r + μ²)),   x_t = μ x_n z_t/‖z_t‖
/// As `update`, for velocities `v` that have been extrapolated.
template <class T>
STICTION_HD Update<T> update_with_momentum(const ContactConstraint<T>& contact, Impulse<T>& impulse,
                                           ImpulseHistory<T>& history, const Twists<T>& v,
                                           T momentum, T scale) {
  const T mu = impulse.mu;
  // An idle contact has steps of 0.
  const T ratio = contact.step[0] > 0 ? contact.step[1] / contact.step[0] : T(1);
  const T inverse_ratio = 1 / ratio;
  const auto [c1, c2] = contact.coupling;
  const T cut = 1 / (1 + root((c1 * c1 + c2 * c2) * inverse_ratio));
  const T to_rim = 1 / (ratio + mu * mu);
  const Vector3<T> lead = take_lead(impulse.value, history.before, momentum);
  const Vector3<T> y = plus(impulse.value, lead);

  const Vector3<T> rows = rows_of(contact.frame, v);
  Vector3<T> push;
  for (int k = 0; k < 3; ++k) {
    const int kind = k == 0 ? 0 : 1;
    push[k] = (contact.drift[k] - contact.step[kind] * (contact.compliance[kind] * y[k])) -
              contact.step[kind] * rows[k];
  }
  const T slip = mu * inverse_ratio * length(push[1], push[2]);
  history.correction += (1 - momentum) * (slip - history.correction);
  push[0] -= history.correction;

  Vector3<T> x = plus(y, times(push, cut));
  const T tangent = length(x[1], x[2]);
  x[0] = larger(larger((ratio * x[0] + mu * tangent) * to_rim, x[0]), T(0));
  const T shrink = tangent > mu * x[0] ? mu * x[0] / tangent : T(1);
  impulse.value = {x[0], shrink * x[1], shrink * x[2]};

  const Vector3<T> change = change_beyond(lead, history, impulse.value);
  const Vector3<T> step = times(times(change, rough_reciprocal(contact.step[0])), scale);
  return {wrenches_of(contact.frame, change), dot(step, step)};
}

template <class T>
STICTION_HD Update<T> update_with_momentum(const RowConstraint<T>& box, Impulse<T>& impulse,
                                           ImpulseHistory<T>& history, T anchor, const Twists<T>& v,
                                           T momentum, T scale) {
  const Vector3<T> lead = take_lead(impulse.value, history.before, momentum);
  impulse.value[0] += lead[0];
  const T squared_step = update(box, impulse.value[0], anchor, v, scale).squared_step;
  return {times(box.jacobian, change_beyond(lead, history, impulse.value)[0]), squared_step};
}

/// The counterpart of Aligned::streamed().
template <class Value>
STICTION_HD void store_streamed(Aligned<Value>& to, const Aligned<Value>& value) {
#ifdef __CUDA_ARCH__
  const auto words = std::bit_cast<std::array<uint4, sizeof(value) / sizeof(uint4)>>(value);
#pragma unroll
  for (std::size_t k = 0; k < words.size(); ++k)
    __stcs(reinterpret_cast<uint4*>(&to) + k, words[k]);
#else
  to = value;
#endif
}

/// As `update_group`, for a group without links. The velocities that `exchange` takes must have
/// been extrapolated.
template <class T, class Exchange>
STICTION_HD T update_group_with_momentum(const BodyData<T>& data, const ConstraintGroup& group,
                                         ConstraintOffset offset,
                                         Aligned<ImpulseHistory<T>>* histories, T momentum, T scale,
                                         const Exchange& exchange) {
  const InverseMasses<T> inverse_mass{data.inverse_mass(group.bodies[0]),
                                      data.inverse_mass(group.bodies[1])};
  ContactConstraint<T> next_contact{};
  Aligned<Impulse<T>> next_impulse;
  Aligned<ImpulseHistory<T>> next_history;
  const auto history_at = [&](int depth) -> Aligned<ImpulseHistory<T>>& {
    const int row = group.first + depth - data.form.contact_count;
    return histories[group.of_rows ? kContactQuads * data.form.contact_count + row
                                   : offset.after(depth).first];
  };
  const auto fetch = [&](int depth) {
    if (!group.of_rows) {
      next_contact = data.template packed_contact<Exchange::kStreamsContacts>(offset.after(depth));
    }
    next_impulse = data.impulses[group.first + depth];
    next_history = history_at(depth).streamed();
  };
  fetch(0);
  Twists<T> v = exchange.take(group);
  T squared_step = 0;
  for (int depth = 0; depth < group.count; ++depth) {
    const int index = group.first + depth;
    Aligned<Impulse<T>> impulse = next_impulse;
    Aligned<ImpulseHistory<T>> history = next_history;
    Update<T> change;
    if (group.of_rows) {
      const Aligned<RowBlock<T>> row = data.row_blocks[index - data.form.contact_count];
      change =
          update_with_momentum<T>(row.box, impulse, history, data.anchor(row), v, momentum, scale);
    } else {
      change = update_with_momentum<T>(next_contact, impulse, history, v, momentum, scale);
    }
    if (depth + 1 < group.count) fetch(depth + 1);
    accelerate(v, inverse_mass, change.wrenches);
    squared_step += change.squared_step;
    exchange.keep(index, impulse);
    store_streamed(history_at(depth), history);
  }
  exchange.give(group, v);
  return squared_step;
}

}  // namespace stiction::kernels::math
