// Many worlds in one launch. A team of lanes takes a world through every stage, so worlds share no
// barrier beyond their warp, and each stops when it is done.

#include <algorithm>
#include <bit>

#include "cuda/bodies/colouring.cuh"
#include "cuda/bodies/stages.cuh"
#include "cuda/launch.cuh"

namespace stiction::kernels::cuda {
namespace {

// Caps the registers at what the sweeps need. The checks spill, but are rare.
template <class T>
constexpr int kWarpsPerMultiprocessor = 64 / sizeof(T);

// A colour holds about one run for every this many of a world's constraints. A wider team would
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

// In the rounds of a sweep, so that the cones of all the warp's worlds interleave as it reads them.
template <class T>
__device__ void place_runs(const LaneTeam& team, const math::BodyState<T>& state,
                           const Colouring& colouring, const ColourStarts& starts) {
  const Schedule schedule{colouring.tasks, starts};
  for (int colour = 0; team.anywhere(schedule.uses(colour)); ++colour) {
    const int end = starts[colour + 1];
    for (int at = starts[colour] + team.rank(); team.anywhere(at < end); at += team.size()) {
      if (at < end) place_run(state, colouring, at, colour);
    }
  }
}

template <class T>
__global__ void __launch_bounds__(kWarpSize, kWarpsPerMultiprocessor<T>)
    solve_each_world(WorldsSolve<T> solve, Goal goal, int lanes) {
  __shared__ alignas(Course) std::byte courses[kWarpSize / kFewestLanes * sizeof(Course)];
  __shared__ ColourStarts starts[kWarpSize / kFewestLanes];
  const int seat = lane_index() / lanes;
  const int index = static_cast<int>(blockIdx.x) * (kWarpSize / lanes) + seat;
  Course& course = reinterpret_cast<Course*>(courses)[seat];
  const LaneTeam team(lanes);

  // A team without a usable world, or whose solve has ended, goes through the motions on none.
  const bool present = index < solve.arrays.form.world_count;
  const math::Reach earlier = present ? solve.earlier[index] : math::Reach{};
  World world = present ? solve.arrays.form.world(index) : World{};
  const bool fits = present && math::fits(solve.arrays.form, world, earlier);
  if (!fits) world = {};
  const math::Admission found = math::BodyGraph<T>{solve.arrays.within(world, earlier)}.admit(team);
  if (!math::begin_course(team, course, goal, fits ? found : math::Admission{{Fault::Kind::world}}))
    world = {};

  const int offset = earlier.contacts + earlier.rows;
  const Colouring& all = solve.colouring;
  const Colouring colouring{all.ballots + world.bodies.first,
                            all.runs + offset,
                            all.labels + offset,
                            all.sorted + offset,
                            all.tasks + offset,
                            all.survey};
  take_up(team, solve.arrays.within(world, earlier), colouring.ballots, goal.measure);
  colour_runs(team, solve.arrays.within(world, earlier), colouring, false);
  gather_colours(team, colouring, world.contacts.count + world.rows.count, starts[seat]);
  team.sync();
  place_runs(team, solve.arrays.within(world, earlier), colouring, starts[seat]);

  for (team.sync(); team.anywhere(course.running); team.sync()) {
    const Schedule schedule{colouring.tasks, starts[seat], !course.running};
    const math::BodyState<T> state = solve.arrays.within(course.running ? world : World{}, earlier);
    check(team, state, schedule, course, [] {});
    team.sync();
    const T scale = math::step_scale<T>(course);
    math::advance(team, course, goal.max_sweeps, [&](const math::Turn& turn) {
      double squared_step = 0;
      Schedule{colouring.tasks, starts[seat], turn.resting}.visit(
          team, [&](const Task& task) { squared_step += update_in_place(state, task, scale); });
      return math::measure(team, turn, squared_step);
    });
  }
  if (present && team.rank() == 0) solve.results[index] = result_of(course, Backend::cuda);
}

}  // namespace

template <class T>
void solve_worlds(const Device& device, const WorldsSolve<T>& solve, const Goal& goal) {
  const BodyForm<T>& form = solve.arrays.form;
  const unsigned wanted = form.constraint_count() / form.world_count / kConstraintsPerLane;
  const int lanes = std::clamp(static_cast<int>(std::bit_ceil(wanted)), kFewestLanes, kWarpSize);
  launch(device, {ceil_div(form.world_count, kWarpSize / lanes), kWarpSize}, solve_each_world<T>,
         solve, goal, lanes);
}

template void solve_worlds(const Device&, const WorldsSolve<float>&, const Goal&);
template void solve_worlds(const Device&, const WorldsSolve<double>&, const Goal&);

}  // namespace stiction::kernels::cuda
