#pragma once

// The update of one run, by one thread.

#include "math/bodies/runs.hpp"

namespace stiction::kernels::math {

/// Where an update takes its velocities from, and where it leaves them and its impulses.
template <class T>
struct InPlace {
  static constexpr bool kStreamsCones = false;

  const BodyState<T>& state;

  [[nodiscard]] STICTION_HD Twists<T> take(const Run& run) const {
    return {state.velocity(run.bodies[0]), state.velocity(run.bodies[1])};
  }

  STICTION_HD void keep(int constraint, const Aligned<Effort<T>>& effort) const {
    state.efforts[constraint] = effort;
  }

  STICTION_HD void give(const Run& run, const Twists<T>& v) const {
    if (run.moves(0)) state.velocities[run.bodies[0]].store(v[0]);
    if (run.moves(1)) state.velocities[run.bodies[1]].store(v[1]);
  }
};

// Δv = G Δq, for those of the two bodies that are links
template <class T>
STICTION_HD void follow_links(const BodyState<T>& state, const std::array<int, 2>& bodies,
                              Twists<T>& v) {
  for (int side = 0; side < 2; ++side) {
    if (!state.is_link(bodies[side])) continue;
    v[side] = {};
    Link<T>(state, bodies[side]).follow(v[side], state.joint_changes);
  }
}

template <class T>
STICTION_HD void drive_links(const BodyState<T>& state, const std::array<int, 2>& bodies,
                             const Twists<T>& p) {
  for (int side = 0; side < 2; ++side) {
    if (state.is_link(bodies[side])) {
      Link<T>(state, bodies[side]).drive(state.joint_changes, p[side]);
    }
  }
}

/// Updates a run's constraints in turn, while its two bodies stay in registers. Returns its share
/// of Course::step, squared. The first block is fetched before `exchange` may wait for the bodies.
template <class T, class Exchange>
STICTION_HD T update_run(const BodyState<T>& state, const Run& run, Home home, T scale,
                         const Exchange& exchange) {
  const Mobilities<T> mobility{state.mobility(run.bodies[0]), state.mobility(run.bodies[1])};
  Twists<T> v;
  T squared_step = 0;
  const auto apply = [&](const Update<T>& change) {
    accelerate(v, mobility, change.wrenches);
    squared_step += change.squared_step;
  };
  const auto cone_at = [&](int depth) {
    return state.template cone<Exchange::kStreamsCones>(home.after(depth));
  };
  const auto update_row = [&](int index, Effort<T>& effort) {
    const Aligned<RowBlock<T>> row = state.row_blocks[index - state.form.contact_count];
    return update(row.box, effort.impulse[0], state.anchor(row), v, scale);
  };

  if (run.of_rows || run.linked) {
    v = exchange.take(run);
    for (int depth = 0; depth < run.count; ++depth) {
      Aligned<Effort<T>> effort = state.efforts[run.first + depth];
      if (run.linked) follow_links(state, run.bodies, v);
      const Update<T> change = run.of_rows ? update_row(run.first + depth, effort)
                                           : update<T>(cone_at(depth), effort, v, scale);
      if (run.linked) drive_links(state, run.bodies, change.wrenches);
      apply(change);
      exchange.keep(run.first + depth, effort);
    }
  } else {
    // Each cone is on its way while the one before is worked on.
    Cone<T> next = cone_at(0);
    Aligned<Effort<T>> next_effort = state.efforts[run.first];
    v = exchange.take(run);
    for (int depth = 0; depth < run.count; ++depth) {
      const Cone<T> cone = next;
      Aligned<Effort<T>> effort = next_effort;
      if (depth + 1 < run.count) {
        next = cone_at(depth + 1);
        next_effort = state.efforts[run.first + depth + 1];
      }
      apply(update<T>(cone, effort, v, scale));
      exchange.keep(run.first + depth, effort);
    }
  }
  exchange.give(run, v);
  return squared_step;
}

}  // namespace stiction::kernels::math
