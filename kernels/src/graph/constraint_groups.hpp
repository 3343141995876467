#pragma once

// Groups and their colours. A group is a few consecutive contacts, or rows, between the same two
// bodies: a manifold or a joint. Groups of one colour share no block of velocities that moves, so
// they may be updated at once, and the order among them changes no bit.

#include <array>
#include <bit>
#include <cstdint>

#include "math/bodies/certificate.hpp"

namespace stiction::kernels::math {

/// The colours that the groups at a block have taken, one bit each.
using ColourSet = unsigned long long;  // the type of CUDA's atomics

/// The colour of the groups that found all others taken. They are updated one after another.
inline constexpr int kOverflowColour = 64;
/// That of the groups at a hub; see hub_jacobi.hpp.
inline constexpr int kHubColour = kOverflowColour + 1;
inline constexpr int kColourCount = kHubColour + 1;

/// The lowest colour that is not in the set, which is kOverflowColour for a full one.
STICTION_HD int first_free(ColourSet taken) {
#ifdef __CUDA_ARCH__
  return __popcll(taken & ~(taken + 1));
#else
  return std::countr_one(taken);
#endif
}

/// A manifold or joint of up to this many is never cut, and no group reaches twice this length.
inline constexpr int kGroupGrain = 6;

struct ConstraintGroup {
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
STICTION_HD bool starts_group(const BodyForm<T>& form, int constraint) {
  if (!continues_pair(form, constraint)) return true;
  if (constraint % kGroupGrain != 0) return false;
  for (int back = 1; back < kGroupGrain; ++back) {
    if (!continues_pair(form, constraint - back)) return false;
  }
  return true;
}

template <class T>
STICTION_HD ConstraintGroup group_from(const BodyData<T>& data, int first) {
  int end = first + 1;
  while (end < data.form.constraint_count() && !starts_group(data.form, end)) ++end;
  const auto [a, b] = bodies_of(data.form, first);
  return {.bodies = {a, b},
          .blocks = {block_of(data, a), block_of(data, b)},
          .first = first,
          .count = static_cast<std::uint8_t>(end - first),
          .of_rows = first >= data.form.contact_count,
          .linked = data.is_link(a) || data.is_link(b)};
}

/// For a group that moves nothing, and so is in no sweep.
template <class T>
STICTION_HD void drop_impulses(const BodyData<T>& data, const ConstraintGroup& group) {
  for (int depth = 0; depth < group.count; ++depth) data.impulses[group.first + depth].store({});
}

/// Adds a group's terms of Jᵀx to the sums of a check.
template <class T>
STICTION_HD void add_wrenches(const BodyData<T>& data, const ConstraintGroup& group) {
  const Twists<double> terms = exact_wrenches(data, group.bodies, group.constraints());
  for (int side = 0; side < 2; ++side) {
    if (!group.moves(side)) continue;
    auto& total = data.exact[group.bodies[side]];
    total.store(plus<double>(total, terms[side]));
  }
}

}  // namespace stiction::kernels::math
