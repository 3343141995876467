#pragma once

// Greedy colouring in parallel, after Jones and Plassmann. In each round every waiting run bids its
// priority at the blocks it moves, and a run that won them all takes the lowest colour free at
// both.
//
// The outcome is that of taking the runs one by one in order of priority, whatever the timing. The
// highest bid always wins, so the rounds end. A block fills its set within 64 wins, whereupon all
// its other runs overflow at once.

#include "cuda/bodies/kernels.hpp"
#include "exec/gpu_teams.cuh"
#include "exec/spin_timeout.cuh"
#include "exec/versioned_slot.hpp"

namespace stiction::kernels::cuda {

inline constexpr std::uint8_t kWaiting = kNoRun - 1;

// Each step can be undone, so no two runs tie. Without the scrambling, a chain of bodies would
// take a round for every link.
__device__ __forceinline__ unsigned long long bid_of(const math::Run& run, unsigned round) {
  constexpr std::uint32_t kGoldenRatio = 0x9E37'79B1;
  std::uint32_t priority = static_cast<std::uint32_t>(run.first) * kGoldenRatio;
  priority = (priority ^ priority >> 15) * kGoldenRatio;
  return static_cast<unsigned long long>(round) << 32 | priority;
}

/// Returns the run's colour, or bids for the next round and returns kWaiting.
__device__ __forceinline__ int contest(Ballot* ballots, const math::Run& run, unsigned round) {
  const auto at_blocks = [&](auto visit) {
    if (run.moves(0)) visit(ballots[run.blocks[0]]);
    if (run.moves(1)) visit(ballots[run.blocks[1]]);
  };
  math::ColourSet taken = 0;
  bool won = round > 0;
  at_blocks([&](Ballot& ballot) {
    taken |= load_relaxed(ballot.taken);
    won &= ballot.bids[round % 2] == bid_of(run, round);
  });
  const int colour = math::first_free(taken);
  if (colour == math::kOverflowColour) return colour;
  at_blocks([&](Ballot& ballot) {
    if (won) {
      atomicOr(&ballot.taken, math::ColourSet{1} << colour);
    } else {
      atomicMax(&ballot.bids[(round + 1) % 2], bid_of(run, round + 1));
    }
  });
  return won ? colour : kWaiting;
}

/// Fills the runs and labels of an admitted world, whose ballots are blank. Without `crowds`, the
/// runs at a hub take colours like any other.
template <class Team, class T>
__device__ void colour_runs(const Team& team, const math::BodyState<T>& state,
                            const Colouring& colouring, bool crowds) {
  const int constraints = state.form.constraint_count();
  const auto degrees_at = [&](int block) -> math::Degrees& {
    return colouring.ballots[block].degrees;
  };
  team.distribute(constraints, [&](int index) {
    colouring.labels[index] = kNoRun;
    if (!math::starts_run(state.form, index)) return;
    const math::Run run = math::run_from(state, index);
    if (!run.moves_any()) return math::drop_impulses(state, run);
    colouring.runs[index] = run;
    colouring.labels[index] = kWaiting;
    for (const int block : run.blocks) {
      if (crowds && block != math::kFixed) atomicAdd(&degrees_at(block)[math::kind_of(run)], 1);
    }
  });
  team.sync();

  for (unsigned round = 0;; ++round) {
    int waiting = 0;
    team.distribute(constraints, [&](int index) {
      if (colouring.labels[index] != kWaiting) return;
      const math::Run run = colouring.runs[index];
      const int label = crowds && round == 0 && math::is_in_crowd(run, degrees_at)
                            ? math::kCrowdColour
                            : contest(colouring.ballots, run, round);
      colouring.labels[index] = static_cast<std::uint8_t>(label);
      waiting += static_cast<int>(label == kWaiting);
    });
    if (!team.anywhere(team.combine(waiting) > 0)) return;
  }
}

}  // namespace stiction::kernels::cuda
