#pragma once

// Greedy colouring in parallel, after Jones and Plassmann (1993). In each round every waiting group
// bids its priority at the blocks it moves, and a group that won them all takes the lowest colour
// free at both.
//
// The outcome is that of taking the groups one by one in order of priority, whatever the timing.
// The highest bid always wins, so the rounds end. A block fills its set within 64 wins, whereupon
// all its other groups overflow at once.

#include "cuda/bodies/kernels.hpp"
#include "exec/gpu_teams.cuh"
#include "exec/spin_timeout.cuh"
#include "exec/versioned_slot.hpp"

namespace stiction::kernels::cuda {

inline constexpr std::uint8_t kWaiting = kNoGroup - 1;

// Each step can be undone, so no two groups tie. Without the scrambling, a chain of bodies would
// take a round for every link.
__device__ __forceinline__ unsigned long long bid_of(const math::ConstraintGroup& group,
                                                     unsigned round) {
  constexpr std::uint32_t kGoldenRatio = 0x9E37'79B1;
  std::uint32_t priority = static_cast<std::uint32_t>(group.first) * kGoldenRatio;
  priority = (priority ^ priority >> 15) * kGoldenRatio;
  return static_cast<unsigned long long>(round) << 32 | priority;
}

/// Returns the group's colour, or bids for the next round and returns kWaiting.
__device__ __forceinline__ int contest(ColourClaims* claims, const math::ConstraintGroup& group,
                                       unsigned round) {
  const auto at_blocks = [&](auto visit) {
    if (group.moves(0)) visit(claims[group.blocks[0]]);
    if (group.moves(1)) visit(claims[group.blocks[1]]);
  };
  math::ColourSet taken = 0;
  bool won = round > 0;
  at_blocks([&](ColourClaims& claim) {
    taken |= load_relaxed(claim.taken);
    won &= claim.bids[round % 2] == bid_of(group, round);
  });
  const int colour = math::first_free(taken);
  if (colour == math::kOverflowColour) return colour;
  at_blocks([&](ColourClaims& claim) {
    if (won) {
      atomicOr(&claim.taken, math::ColourSet{1} << colour);
    } else {
      atomicMax(&claim.bids[(round + 1) % 2], bid_of(group, round + 1));
    }
  });
  return won ? colour : kWaiting;
}

/// Fills the groups and labels of a valid world, whose claims are blank. Without `with_hubs`, the
/// groups at a hub take colours like any other.
template <class Team, class T>
__device__ void colour_groups(const Team& team, const math::BodyData<T>& data,
                              const Colouring& colouring, bool with_hubs) {
  const int constraints = data.form.constraint_count();
  const auto degrees_at = [&](int block) -> math::Degrees& {
    return colouring.claims[block].degrees;
  };
  team.distribute(constraints, [&](int index) {
    colouring.labels[index] = kNoGroup;
    if (!math::starts_group(data.form, index)) return;
    const math::ConstraintGroup group = math::group_from(data, index);
    if (!group.moves_any()) return math::drop_impulses(data, group);
    colouring.groups[index] = group;
    colouring.labels[index] = kWaiting;
    for (const int block : group.blocks) {
      if (with_hubs && block != math::kFixed)
        atomicAdd(&degrees_at(block)[math::kind_of(group)], 1);
    }
  });
  team.sync();

  for (unsigned round = 0;; ++round) {
    int waiting = 0;
    team.distribute(constraints, [&](int index) {
      if (colouring.labels[index] != kWaiting) return;
      const math::ConstraintGroup group = colouring.groups[index];
      const int label = with_hubs && round == 0 && math::is_at_hub(group, degrees_at)
                            ? math::kHubColour
                            : contest(colouring.claims, group, round);
      colouring.labels[index] = static_cast<std::uint8_t>(label);
      waiting += static_cast<int>(label == kWaiting);
    });
    if (!team.anywhere(team.combine(waiting) > 0)) return;
  }
}

}  // namespace stiction::kernels::cuda
