// Many worlds in one launch. A team of lanes takes a world through every stage, so worlds share no
// barrier beyond their warp, and each stops when it is done.

#include <algorithm>
#include <bit>

#include "cuda/bodies/stages.cuh"
#include "cuda/launch.cuh"
#include "graph/group_colouring.cuh"

namespace stiction::kernels::cuda {
namespace {

// Caps the registers at what the sweeps need. The checks spill, but are rare.
template <class T>
constexpr int kWarpsPerMultiprocessor = 64 / sizeof(T);

// A colour holds about one group for every this many of a world's constraints. A wider team would
// spend its instructions on idle lanes.
constexpr int kConstraintsPerLane = 8;
constexpr int kFewestLanes = 4;

// A stable sort by one team: a pass over the labels for each colour in use.
__device__ void gather_colours(const LaneTeam& team, const Colouring& colouring, int count,
                               ColourStarts& starts) {
  const int lane = team.rank();
  int placed = 0;
  bool more = true;
  for (int colour = 0; colour <= math::kColourCount; ++colour) {
    if (lane == 0) starts[colour] = placed;
    const int before = placed;
    for (int index = lane; team.anywhere(more && index - lane < count); index += team.size()) {
      const bool mine = index < count && colouring.labels[index] == colour;
      const unsigned members = team.ballot(mine);
      const int ahead = __popc(members & ((1U << lane) - 1));
      if (mine) colouring.sorted[placed + ahead] = index;
      placed += __popc(members);
    }
    more = placed > before;
  }
}

// In the rounds of a sweep, so that the contacts of all the warp's worlds interleave as it reads
// them.
template <class T>
__device__ void place_groups(const LaneTeam& team, const math::BodyData<T>& data,
                             const Colouring& colouring, const ColourStarts& starts) {
  const Schedule schedule{colouring.tasks, starts};
  for (int colour = 0; team.anywhere(schedule.uses(colour)); ++colour) {
    const int end = starts[colour + 1];
    for (int at = starts[colour] + team.rank(); team.anywhere(at < end); at += team.size()) {
      if (at < end) place_group(data, colouring, at, colour);
    }
  }
}

template <class T>
__global__ void __launch_bounds__(kWarpSize, kWarpsPerMultiprocessor<T>)
    solve_each_world(WorldsSolve<T> solve, StopCriteria criteria, int lanes) {
  __shared__ alignas(SolveState) std::byte states[kWarpSize / kFewestLanes * sizeof(SolveState)];
  __shared__ ColourStarts starts[kWarpSize / kFewestLanes];
  const int team_index = lane_index() / lanes;
  const int index = static_cast<int>(blockIdx.x) * (kWarpSize / lanes) + team_index;
  SolveState& state = reinterpret_cast<SolveState*>(states)[team_index];
  const LaneTeam team(lanes);

  // A team without a usable world, or whose solve has ended, goes through the motions on none.
  const bool present = index < solve.arrays.form.world_count;
  const math::Reach earlier = present ? solve.earlier[index] : math::Reach{};
  World world = present ? solve.arrays.form.world(index) : World{};
  const bool fits = present && math::fits(solve.arrays.form, world, earlier);
  if (!fits) world = {};
  const math::Validation found =
      math::BodyGraph<T>{solve.arrays.within(world, earlier)}.validate(team);
  if (!math::reset_state(team, state, criteria,
                         fits ? found : math::Validation{{Fault::Kind::world}}))
    world = {};

  const int offset = earlier.contacts + earlier.rows;
  const Colouring& all = solve.colouring;
  const Colouring colouring{all.claims + world.bodies.first,
                            all.groups + offset,
                            all.labels + offset,
                            all.sorted + offset,
                            all.tasks + offset,
                            all.totals};
  take_up(team, solve.arrays.within(world, earlier), colouring.claims, criteria.measure);
  colour_groups(team, solve.arrays.within(world, earlier), colouring, false);
  gather_colours(team, colouring, world.contacts.count + world.rows.count, starts[team_index]);
  team.sync();
  place_groups(team, solve.arrays.within(world, earlier), colouring, starts[team_index]);

  for (team.sync(); team.anywhere(state.running); team.sync()) {
    const Schedule schedule{colouring.tasks, starts[team_index], !state.running};
    const math::BodyData<T> data = solve.arrays.within(state.running ? world : World{}, earlier);
    check(team, data, schedule, state, [] {});
    team.sync();
    const T scale = math::step_scale<T>(state);
    math::advance(team, state, criteria.max_sweeps, [&](const math::Iteration& iteration) {
      double squared_step = 0;
      Schedule{colouring.tasks, starts[team_index], iteration.resting}.visit(
          team, [&](const SweepTask& task) { squared_step += update_in_place(data, task, scale); });
      return math::measure(team, iteration, squared_step);
    });
  }
  if (present && team.rank() == 0) solve.results[index] = result_of(state, Backend::cuda);
}

}  // namespace

template <class T>
void solve_worlds(const Device& device, const WorldsSolve<T>& solve, const StopCriteria& criteria) {
  const BodyForm<T>& form = solve.arrays.form;
  const unsigned wanted = form.constraint_count() / form.world_count / kConstraintsPerLane;
  const int lanes = std::clamp(static_cast<int>(std::bit_ceil(wanted)), kFewestLanes, kWarpSize);
  launch(device, {ceil_div(form.world_count, kWarpSize / lanes), kWarpSize}, solve_each_world<T>,
         solve, criteria, lanes);
}

template void solve_worlds(const Device&, const WorldsSolve<float>&, const StopCriteria&);
template void solve_worlds(const Device&, const WorldsSolve<double>&, const StopCriteria&);

}  // namespace stiction::kernels::cuda
