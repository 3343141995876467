#pragma once

// Runs and their colours. A run is a few consecutive contacts, or rows, between the same two
// bodies: a manifold or a joint. Runs of one colour share no body that moves, so they may be
// updated at once, and the order among them changes no bit.

#include <array>
#include <bit>
#include <cstdint>

#include "math/body_jacobian.hpp"

namespace stiction::kernels::math {

/// The colours that the runs at a body have taken, one bit each.
using ColourSet = unsigned long long;  // the type of CUDA's atomics

/// The colour of the runs that found all others taken. They are updated one after another.
inline constexpr int kOverflowColour = 64;
inline constexpr int kColourCount = kOverflowColour + 1;

/// The lowest colour that is not in the set, which is kOverflowColour for a full one.
STICTION_HD int first_free(ColourSet taken) {
#ifdef __CUDA_ARCH__
  return __popcll(taken & ~(taken + 1));
#else
  return std::countr_one(taken);
#endif
}

/// A manifold or joint of up to this many is never cut, and no run reaches twice this length.
inline constexpr int kRunGrain = 6;

struct alignas(16) Run {
  std::array<int, 2> bodies{kGround, kGround};
  int first = 0;  // constraint
  std::uint8_t count = 0;
  std::array<bool, 2> moves{};

  [[nodiscard]] STICTION_HD bool moves_any() const { return moves[0] || moves[1]; }
};

template <class T>
STICTION_HD bool continues_pair(const BodyForm<T>& form, int constraint) {
  if (constraint == 0 || constraint == form.contact_count) return false;
  const std::array<int, 2> own = bodies_of(form, constraint);
  const std::array<int, 2> previous = bodies_of(form, constraint - 1);
  return own[0] == previous[0] && own[1] == previous[1];
}

/// Looks at only a few neighbours, so that every constraint can decide at once.
template <class T>
STICTION_HD bool starts_run(const BodyForm<T>& form, int constraint) {
  if (!continues_pair(form, constraint)) return true;
  if (constraint % kRunGrain != 0) return false;
  for (int back = 1; back < kRunGrain; ++back) {
    if (!continues_pair(form, constraint - back)) return false;
  }
  return true;
}

template <class T>
STICTION_HD bool can_move(const Mobility<T>& mobility) {
  return mobility.linear[0] + mobility.linear[1] + mobility.linear[2] + mobility.angular[0] +
             mobility.angular[1] + mobility.angular[2] >
         0;
}

template <class T>
STICTION_HD Run run_from(const BodyState<T>& state, int first) {
  int end = first + 1;
  while (end < state.form.constraint_count() && !starts_run(state.form, end)) ++end;
  const std::array<int, 2> bodies = bodies_of(state.form, first);
  return {bodies,
          first,
          static_cast<std::uint8_t>(end - first),
          {can_move(state.mobility(bodies[0])), can_move(state.mobility(bodies[1]))}};
}

/// Updates a run's constraints in turn, while its two bodies stay in registers. Returns its share
/// of Course::step, squared.
template <class T>
STICTION_HD T update_run(const BodyState<T>& state, const Run& run, T scale) {
  const std::array<Mobility<T>, 2> mobility{state.mobility(run.bodies[0]),
                                            state.mobility(run.bodies[1])};
  Twists<T> v{state.velocity(run.bodies[0]), state.velocity(run.bodies[1])};
  T squared_step = 0;
  if (const int row = run.first - state.form.contact_count; row >= 0) {
    for (int index = row; index < row + run.count; ++index) {
      Aligned<Box<T>> box = state.boxes[index];
      squared_step += update_box<T>(box, state.anchor(box), mobility, v, scale);
      state.boxes[index].impulse = box.impulse;
    }
  } else {
    const int end = run.first + run.count;
    Aligned<Cone<T>> next = state.cones[run.first];
    for (int index = run.first; index < end; ++index) {
      // The next block is on its way while this one is worked on.
      Aligned<Cone<T>> cone = next;
      if (index + 1 < end) next = state.cones[index + 1];
      squared_step += update_cone<T>(cone, mobility, v, scale);
      state.cones[index].impulse = cone.impulse;
    }
  }
  if (run.moves[0]) state.velocities[run.bodies[0]].store(v[0]);
  if (run.moves[1]) state.velocities[run.bodies[1]].store(v[1]);
  return squared_step;
}

}  // namespace stiction::kernels::math
