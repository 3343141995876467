#pragma once

#include <array>
#include <cmath>

#include "exec/thread_team.hpp"
#include "math/bodies/packing.hpp"
#include "math/bodies/update.hpp"

namespace stiction::kernels::cpu {

/// Sweeps and checks one world in the caller's order, on one thread, as plainly as it can be
/// written. The other variants make the same updates in the order of their colours.
template <class T>
struct ReferenceSweep {
  const math::BodyState<T>& state;

  /// Fills the blocks of an admitted world.
  void pack(const Team& /*team*/) const {
    each_of(constraints(), [&](int index) {
      math::pack_constraints(state, {index, 1}, math::home_of(index));
    });
  }

  /// Returns the sweep's squared step.
  double sweep(const Team& /*team*/, T scale) const {
    double squared_step = 0;
    each_of(constraints(), [&](int index) {
      if (!state.islands.is_open(index)) return;
      const auto [a, b] = math::bodies_of(state.form, index);
      math::Twists<T> v{state.velocity(a), state.velocity(b)};
      math::follow_links(state, {a, b}, v);
      const math::Update<T> change = update(index, v, scale);
      math::drive_links(state, {a, b}, change.wrenches);
      math::accelerate(v, {state.mobility(a), state.mobility(b)}, change.wrenches);
      if (a != kGround) state.velocities[a].store(v[0]);
      if (b != kGround) state.velocities[b].store(v[1]);
      squared_step += change.squared_step;
    });
    return squared_step;
  }

  /// Adds Jᵀx to the state's exact sums, and leaves x in its efforts.
  void add_wrenches(const Team& /*team*/) const {
    each_of(constraints(), [&](int index) {
      if (!state.islands.is_open(index)) return;
      const auto [a, b] = math::bodies_of(state.form, index);
      const math::Twists<double> terms = math::exact_wrenches(state, {a, b}, {index, 1});
      if (a != kGround) state.exact[a].store(math::plus<double>(state.exact[a], terms[0]));
      if (b != kGround) state.exact[b].store(math::plus<double>(state.exact[b], terms[1]));
    });
  }

  /// Needs every body settled.
  [[nodiscard]] math::Certificate certify(const Team& /*team*/, ErrorMeasure measure) const {
    math::Certificate sum;
    each_of(constraints(),
            [&](int index) { math::certify_constraint(sum, state, measure, index); });
    return sum;
  }

 private:
  [[nodiscard]] Range constraints() const { return {0, state.form.constraint_count()}; }

  [[nodiscard]] math::Update<T> update(int index, const math::Twists<T>& v, T scale) const {
    math::Effort<T>& effort = state.efforts[index];
    const int row = index - state.form.contact_count;
    if (row < 0) return math::update(state.cone(math::home_of(index)), effort, v, scale);
    const math::RowBlock<T>& block = state.row_blocks[row];
    return math::update(block.box, effort.impulse[0], state.anchor(block), v, scale);
  }
};

}  // namespace stiction::kernels::cpu
