#pragma once

// The stages of a solve of one world, for any team.

#include "cuda/bodies/schedule.cuh"
#include "math/bodies/packing.hpp"
#include "methods/loop.hpp"

namespace stiction::kernels::cuda {

/// Readies an admitted world for its colouring. It ends with a barrier.
template <class Team, class T>
__device__ void take_up(const Team& team, const math::BodyState<T>& state, Ballot* ballots,
                        ErrorMeasure measure) {
  team.distribute(state.form.body_count, [&](int body) { ballots[body] = {}; });
  team.distribute(state.form.constraint_count(),
                  [&](int index) { math::load_warm_start(state, index); });
  math::find_islands(team, math::BodyGraph<T>{state}, state.islands, measure);
}

/// Room for the cones of the lanes that call together. Those with runs of one length interleave,
/// so that the warp reads whole lines. Where the room lies depends on timing, and changes no bit.
__device__ __forceinline__ math::Home take_home(Survey& survey, int cones) {
  namespace cg = cooperative_groups;
  const cg::coalesced_group alike = cg::labeled_partition(cg::coalesced_threads(), cones);
  const auto lanes = static_cast<int>(alike.size());
  const auto lane = static_cast<int>(alike.thread_rank());
  int first = 0;
  if (lane == 0) first = atomicAdd(&survey.quads_taken, lanes * cones * math::kConeQuads);
  return {alike.shfl(first, 0) + lane, lanes};
}

/// Makes the task at a place in the sorted order, and packs its blocks.
template <class T>
__device__ void place_run(const math::BodyState<T>& state, const Colouring& colouring, int at,
                          int colour) {
  const math::Run run = colouring.runs[colouring.sorted[at]];
  const math::Home home = take_home(*colouring.survey, run.of_rows ? 0 : run.count);
  const auto taken = [&](int side) {
    return run.moves(side) ? colouring.ballots[run.blocks[side]].taken : 0;
  };
  const math::ColourSet lower = (math::ColourSet{1} << colour % math::kOverflowColour) - 1;
  const auto count = [](math::ColourSet set) { return static_cast<unsigned>(__popcll(set)); };
  colouring.tasks[at] = {run,
                         home.first,
                         static_cast<unsigned>(home.stride),
                         count(taken(0) & lower),
                         count(taken(1) & lower),
                         count(taken(0)),
                         count(taken(1))};
  math::pack_constraints(state, run.constraints(), home);
  if (colour == math::kCrowdColour) math::confine_impulses(state, run);
  for (int depth = 0; run.of_rows && depth < run.count; ++depth) {
    const int row = run.first - state.form.contact_count + depth;
    if (state.form.rows[row].scaled_by >= 0) colouring.survey->anchored = true;
  }
}

template <class T>
__device__ T update_in_place(const math::BodyState<T>& state, const Task& task, T scale) {
  if (task.run.count == 0) return 0;
  return math::update_run(state, task.run, task.home(), scale, math::InPlace<T>{state});
}

/// Sweeper::check, once it is known to be due. Jᵀx is summed colour by colour, which fixes the
/// order at each body without atomics. `add_crowd()` adds the rest.
template <class Team, class T, class AddCrowd>
__device__ void check(const Team& team, const math::BodyState<T>& state, const Schedule& schedule,
                      Course& course, AddCrowd add_crowd) {
  const auto add_wrenches = [&] {
    schedule.visit(team, [&](const Task& task) { math::add_wrenches(state, task.run); });
    add_crowd();
  };
  const auto certify = [&](ErrorMeasure measure) {
    return team.template accumulate<math::Certificate>(
        state.form.constraint_count(), [&](math::Certificate& found, int index) {
          math::certify_constraint(found, state, measure, index);
        });
  };
  const math::Verdicts verdicts =
      math::check(team, state, course, schedule.resting, add_wrenches, certify);
  // The runs of closed islands become empty.
  team.distribute(
      verdicts.closed > 0 && verdicts.open > 0 ? schedule.starts[math::kColourCount] : 0,
      [&](int at) {
        math::Run& run = schedule.tasks[at].run;
        if (!state.islands.of_node(run.moving_block()).open) run.count = 0;
      });
}

}  // namespace stiction::kernels::cuda
