#pragma once

// A hub, such as a tray of grains, has too many runs to give each a colour. They form the crowd,
// which takes one step together, with every body whole and at its true mass.
//
// Each run i proposes the change Δ_i that it would make alone, with the wrenches p_i = J_iᵀΔ_i.
// Alone it would lower the energy ½xᵀWx + qᵀx, so its gradient term is at most -½ Δ_iᵀWΔ_i. Hence
// x + α ΣΔ_i lowers it too, for
//
//   α = min(1, Σ Δ_iᵀWΔ_i / (ΣΔ_i)ᵀW(ΣΔ_i)),   ΔᵀWΔ = pᵀM⁻¹p + Δᵀ compliance Δ
//
// That point lies between two feasible ones, and conserves momentum. Under a heavy hub α is near 1.

#include "math/bodies/update.hpp"

namespace stiction::kernels::math {

/// A body's runs of each kind: contacts with moving bodies, contacts with fixed ones, and rows.
/// They count apart, so that a tray's feet and hinges keep their colours under any load.
using Degrees = std::array<int, 3>;

STICTION_HD int kind_of(const Run& run) {
  if (run.of_rows) return 2;
  return run.moves(0) && run.moves(1) ? 0 : 1;
}

/// With more runs of one kind, a body is a hub. Two that are not always find a free colour for a
/// contact between them, unless they have as many of the other kinds too.
inline constexpr int kMostNeighbours = 32;

/// `degrees_at(block)` gives a block's Degrees.
template <class DegreesAt>
STICTION_HD bool is_in_crowd(const Run& run, DegreesAt degrees_at) {
  const auto is_hub = [&](int block) {
    return block != kFixed && degrees_at(block)[kind_of(run)] > kMostNeighbours;
  };
  return !run.linked && (is_hub(run.blocks[0]) || is_hub(run.blocks[1]));
}

/// Brings the warm start of a packed run into its cones and fixed bounds. A fraction of a step
/// would leave some of what lies outside them.
template <class T>
STICTION_HD void confine_impulses(const BodyState<T>& state, const Run& run) {
  for (int index = run.first; index < run.first + run.count; ++index) {
    Aligned<Effort<T>> effort = state.efforts[index];
    Vector3<T>& x = effort.impulse;
    if (!run.of_rows) {
      x = plus(x, coulomb_change<T>({}, x, {}, effort.mu));
    } else if (const RowBlock<T>& row = state.row_blocks[index - state.form.contact_count];
               row.scaled_by < 0) {
      x[0] = smaller(larger(x[0], row.box.lower.constant), row.box.upper.constant);
    }
    state.efforts[index] = effort;
  }
}

/// An exchange for update_run that changes nothing but the proposals.
template <class T>
struct Proposing : InPlace<T> {
  STICTION_HD void keep(int constraint, const Aligned<Effort<T>>& effort) const {
    this->state.proposals[constraint] = effort;
  }
  STICTION_HD void give(const Run& /*run*/, const Twists<T>& /*v*/) const {}
};

/// pᵀM⁻¹p
template <class T>
STICTION_HD double energy_of(const BodyState<T>& state, int body, const Twist<double>& p) {
  const Mobility<T> mobility = state.mobility(body);
  Twist<double> v{};
  accelerate(v, {as<double>(mobility.linear), as<double>(mobility.angular)}, p);
  return dot(p, v);
}

/// What a run's proposal would do.
struct Shove {
  Twists<double> wrenches{};
  double in_compliance = 0;
  double in_bodies = 0;
};

template <class T>
STICTION_HD Shove shove_of(const BodyState<T>& state, const Run& run, Home home) {
  Twists<T> wrenches{};
  Shove shove;
  for (int depth = 0; depth < run.count; ++depth) {
    const int index = run.first + depth;
    const Vector3<T> change = minus(state.proposals[index].impulse, state.efforts[index].impulse);
    const Vector3<double> wide = as<double>(change);
    if (run.of_rows) {
      const Box<T>& box = state.row_blocks[index - state.form.contact_count].box;
      wrenches = plus(wrenches, times(box.jacobian, change[0]));
      shove.in_compliance += box.compliance * wide[0] * wide[0];
    } else {
      const Cone<T> cone = state.cone(home.after(depth));
      wrenches = plus(wrenches, wrenches_of(cone.frame, change));
      shove.in_compliance += cone.compliance[0] * wide[0] * wide[0] +
                             cone.compliance[1] * (wide[1] * wide[1] + wide[2] * wide[2]);
    }
  }
  for (int side = 0; side < 2; ++side) {
    shove.wrenches[side] = as<double>(wrenches[side]);
    shove.in_bodies += energy_of(state, run.bodies[side], shove.wrenches[side]);
  }
  return shove;
}

/// α, from the energies in the bodies of the runs apart and together, and that in the compliance.
STICTION_HD double crowd_fraction(double apart, double together, double in_compliance) {
  return together > apart ? (apart + in_compliance) / (together + in_compliance) : 1;
}

template <class T>
STICTION_HD void accept_proposals(const BodyState<T>& state, const Run& run, double fraction) {
  for (int index = run.first; index < run.first + run.count; ++index) {
    Aligned<Effort<T>> effort = state.efforts[index];
    const Vector3<T> change = minus(state.proposals[index].impulse, effort.impulse);
    effort.impulse = plus(effort.impulse, times(change, static_cast<T>(fraction)));
    state.efforts[index] = effort;
  }
}

/// `total` is the sum of the proposed wrenches on the body.
template <class T>
STICTION_HD void accept_wrench(const BodyState<T>& state, int body, const Twist<double>& total,
                               double fraction) {
  Twist<T> v = state.velocity(body);
  accelerate(v, state.mobility(body), as<T>(times(total, fraction)));
  state.velocities[body].store(v);
}

}  // namespace stiction::kernels::math
