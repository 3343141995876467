#pragma once

// Runs and their colours. A run is a few consecutive contacts, or rows, between the same two
// bodies: a manifold or a joint. Runs of one colour share no block of velocities that moves, so
// they may be updated at once, and the order among them changes no bit.

#include <array>
#include <bit>
#include <cstdint>

#include "math/bodies/certificate.hpp"

namespace stiction::kernels::math {

/// The colours that the runs at a block have taken, one bit each.
using ColourSet = unsigned long long;  // the type of CUDA's atomics

/// The colour of the runs that found all others taken. They are updated one after another.
inline constexpr int kOverflowColour = 64;
/// That of the runs which crowd a hub; see crowd.hpp.
inline constexpr int kCrowdColour = kOverflowColour + 1;
inline constexpr int kColourCount = kCrowdColour + 1;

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

struct Run {
  std::array<int, 2> bodies{kGround, kGround};
  /// The blocks of velocities that it moves. A rigid body is its own, and an articulation goes by
  /// its first link.
  std::array<int, 2> blocks{kFixed, kFixed};
  int first = 0;  // constraint
  std::uint8_t count = 0;
  bool of_rows = false;
  bool linked = false;

  [[nodiscard]] STICTION_HD bool moves(int side) const { return blocks[side] != kFixed; }
  [[nodiscard]] STICTION_HD bool moves_any() const { return moves(0) || moves(1); }
  [[nodiscard]] STICTION_HD int moving_block() const { return moves(0) ? blocks[0] : blocks[1]; }
  [[nodiscard]] STICTION_HD Slice constraints() const { return {first, count}; }
};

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
STICTION_HD Run run_from(const BodyState<T>& state, int first) {
  int end = first + 1;
  while (end < state.form.constraint_count() && !starts_run(state.form, end)) ++end;
  const auto [a, b] = bodies_of(state.form, first);
  return {.bodies = {a, b},
          .blocks = {block_of(state, a), block_of(state, b)},
          .first = first,
          .count = static_cast<std::uint8_t>(end - first),
          .of_rows = first >= state.form.contact_count,
          .linked = state.is_link(a) || state.is_link(b)};
}

/// For a run that moves nothing, and so is in no sweep.
template <class T>
STICTION_HD void drop_impulses(const BodyState<T>& state, const Run& run) {
  for (int depth = 0; depth < run.count; ++depth) state.efforts[run.first + depth].store({});
}

/// Adds a run's terms of Jᵀx to the sums of a check.
template <class T>
STICTION_HD void add_wrenches(const BodyState<T>& state, const Run& run) {
  const Twists<double> terms = exact_wrenches(state, run.bodies, run.constraints());
  for (int side = 0; side < 2; ++side) {
    if (!run.moves(side)) continue;
    auto& total = state.exact[run.bodies[side]];
    total.store(plus<double>(total, terms[side]));
  }
}

}  // namespace stiction::kernels::math
