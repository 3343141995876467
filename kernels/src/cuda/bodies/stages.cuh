#pragma once

// The stages of a solve of one world, for any team.

#include "cuda/bodies/schedule.cuh"
#include "math/bodies/packing.hpp"
#include "methods/loop.hpp"

namespace stiction::kernels::cuda {

/// Readies a valid world for its colouring. It ends with a barrier.
template <class Team, class T>
__device__ void take_up(const Team& team, const math::BodyData<T>& data, ColourClaims* claims,
                        ErrorMeasure measure) {
  team.distribute(data.form.body_count, [&](int body) { claims[body] = {}; });
  team.distribute(data.form.constraint_count(),
                  [&](int index) { math::load_warm_start(data, index); });
  math::find_islands(team, math::BodyGraph<T>{data}, data.islands, measure);
}

/// Room for the contacts of the lanes that call together. Those with groups of one length
/// interleave, so that the warp reads whole lines. Where the room lies depends on timing, and
/// changes no bit.
__device__ __forceinline__ math::ConstraintOffset allocate_offset(PackingTotals& totals,
                                                                  int contacts) {
  namespace cg = cooperative_groups;
  const cg::coalesced_group alike = cg::labeled_partition(cg::coalesced_threads(), contacts);
  const auto lanes = static_cast<int>(alike.size());
  const auto lane = static_cast<int>(alike.thread_rank());
  int first = 0;
  if (lane == 0) first = atomicAdd(&totals.quads_taken, lanes * contacts * math::kContactQuads);
  return {alike.shfl(first, 0) + lane, lanes};
}

/// Makes the task at a place in the sorted order, and packs its blocks.
template <class T>
__device__ void place_group(const math::BodyData<T>& data, const Colouring& colouring, int at,
                            int colour) {
  const math::ConstraintGroup group = colouring.groups[colouring.sorted[at]];
  const math::ConstraintOffset offset =
      allocate_offset(*colouring.totals, group.of_rows ? 0 : group.count);
  const auto taken = [&](int side) {
    return group.moves(side) ? colouring.claims[group.blocks[side]].taken : 0;
  };
  const math::ColourSet lower = (math::ColourSet{1} << colour % math::kOverflowColour) - 1;
  const auto count = [](math::ColourSet set) { return static_cast<unsigned>(__popcll(set)); };
  colouring.tasks[at] = {group,
                         offset.first,
                         static_cast<unsigned>(offset.stride),
                         count(taken(0) & lower),
                         count(taken(1) & lower),
                         count(taken(0)),
                         count(taken(1))};
  math::pack_constraints(data, group.constraints(), offset);
  if (colour == math::kHubColour) math::confine_impulses(data, group);
  for (int depth = 0; group.of_rows && depth < group.count; ++depth) {
    const int row = group.first - data.form.contact_count + depth;
    if (data.form.rows[row].scaled_by >= 0) colouring.totals->anchored = true;
  }
}

template <class T>
__device__ T update_in_place(const math::BodyData<T>& data, const SweepTask& task, T scale) {
  return math::update_group(data, task.group, task.offset(), scale, math::InPlace<T>{data});
}

/// Sweeper::check, once it is known to be due. Jᵀx is summed colour by colour, which fixes the
/// order at each body without atomics. `add_hubs()` adds the rest.
template <class Team, class T, class AddHubs>
__device__ void check(const Team& team, const math::BodyData<T>& data, const Schedule& schedule,
                      SolveState& state, AddHubs add_hubs) {
  const auto add_wrenches = [&] {
    schedule.visit(team, [&](const SweepTask& task) { math::add_wrenches(data, task.group); });
    add_hubs();
  };
  const auto certify = [&](ErrorMeasure measure) {
    return team.template accumulate<math::Certificate>(
        data.form.constraint_count(), [&](math::Certificate& found, int index) {
          math::certify_constraint(found, data, measure, index);
        });
  };
  const math::IslandSummary summary =
      math::check(team, data, state, schedule.resting, add_wrenches, certify);
  // The groups of closed islands become empty.
  team.distribute(summary.closed > 0 && summary.open > 0 ? schedule.starts[math::kColourCount] : 0,
                  [&](int at) {
                    math::ConstraintGroup& group = schedule.tasks[at].group;
                    if (!data.islands.of_node(group.moving_block()).open) group.count = 0;
                  });
}

}  // namespace stiction::kernels::cuda
