#pragma once

// One block solves one island, with dense factors, in a fixed slot of memory.

#include "exec/gpu_teams.cuh"
#include "methods/exact/island_lists.hpp"
#include "methods/exact/island_solve.hpp"
#include "spaces/dense_factors.hpp"
#include "spaces/space_of.hpp"

namespace stiction::kernels::cuda {

inline constexpr int kMostIslandThreads = 256;
using IslandTeam = BlockTeam<kMostIslandThreads, /*kFull=*/false>;

/// What the threads of a block share. Its many pointers would take the registers that the
/// arithmetic needs.
template <class Space>
struct IslandWork {
  math::LinearSystem<Space, math::DenseFactors> system{};
  math::Iterates iterates{};
  bool fits = false;
};

/// It depends on the space alone, so both precisions share its code.
template <class Space>
__device__ __noinline__ math::IslandResult run_methods(const IslandWork<Space>& work,
                                                       const StopCriteria& criteria) {
  const IslandTeam team;
  math::IterationLimit limit{criteria.max_sweeps};
  return math::IslandSolve(team, work.system, work.iterates, criteria.tolerance, limit)
      .run(criteria.method);
}

/// Returns false if the island does not fit in the slot. A barrier must come before the next call.
template <class Operator>
__device__ bool solve_island(const math::IslandLists<Operator>& world, int root, FixedArena slot) {
  using Work = IslandWork<math::SpaceOf<Operator>>;
  __shared__ alignas(Work) std::byte storage[sizeof(Work)];
  auto& work = reinterpret_cast<Work&>(storage);
  const IslandTeam team;
  const SolveState& state = *world.state;
  const math::Members given = world.members_of(root);

  int* members = nullptr;
  math::Iterates iterates;
  slot.provide(members, given.count);
  iterates.plan(slot, given.count);
  if (!slot.fits()) return false;
  team.for_each(given.count, [&](int at) {
    int place = 0;
    for (int other = 0; other < given.count; ++other) {
      place += given.constraints[other] < given.constraints[at] ? 1 : 0;
    }
    members[place] = given.constraints[at];
  });
  if (team.leads()) {
    work = {.iterates = iterates};
    if (work.system.space.plan(slot, world.op, {members, given.count}, state, world.places,
                               math::Uninterrupted())) {
      work.system.plan(slot);
      work.fits = slot.fits();
    }
  }
  team.sync();
  if (!work.fits) return false;

  work.system.space.fill(team, world.op, state, math::Uninterrupted());
  work.system.island().read(team, world.op, work.iterates.x);
  const math::IslandResult result = run_methods(work, state.criteria);
  if (result.method != Method::automatic) {
    work.system.island().write(team, world.op, work.iterates.best);
  }
  if (team.leads()) world.outcome->add(result, state.criteria.method);
  return true;
}

}  // namespace stiction::kernels::cuda
