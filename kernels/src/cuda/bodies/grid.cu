// One world on the whole card. Its counts are read on the device, and the grid is sized for the
// arrays' capacity, so a captured graph serves any frame.

#include "cuda/bodies/colouring.cuh"
#include "cuda/bodies/crowd.cuh"
#include "cuda/bodies/relay.cuh"
#include "cuda/bodies/stages.cuh"
#include "cuda/launch.cuh"

namespace stiction::kernels::cuda {
namespace {

template <class T>
constexpr int kThreads = BodyGrid<T>::kThreads;

template <class T>
using Team = GridTeam<kThreads<T>>;

template <class T>
__device__ math::BodyState<T> world_of(const GridSolve<T>& solve) {
  return solve.arrays.within(solve.arrays.form.world(0));
}

// From shared memory, since each barrier empties the L1 cache.
template <class T>
__device__ Schedule schedule_of(const GridSolve<T>& solve) {
  __shared__ ColourStarts starts;
  if (threadIdx.x <= math::kColourCount) starts[threadIdx.x] = (*solve.starts)[threadIdx.x];
  __syncthreads();
  return {solve.colouring.tasks, starts};
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) begin_solve(GridSolve<T> solve, Goal goal) {
  const Team<T> team(solve.partials);
  const BodyForm<T>& form = solve.arrays.form;
  team.distribute(form.constraint_count(), [&](int index) {
    solve.colouring.labels[index] = kNoRun;
    solve.indices[index] = index;
  });
  solve.squared_steps[team.rank()] = 0;
  if (team.rank() == 0) *solve.colouring.survey = {};
  const math::Admission found = math::fits(form, form.world(0))
                                    ? math::BodyGraph<T>{world_of(solve)}.admit(team)
                                    : math::Admission{{Fault::Kind::world}};
  if (!math::begin_course(team, *solve.course, goal, found)) return;
  take_up(team, world_of(solve), solve.colouring.ballots, goal.measure);
  colour_runs(team, world_of(solve), solve.colouring, true);
}

// A thread bisects for the first label that is not below its colour.
__global__ void find_starts(const std::uint8_t* labels, int count, ColourStarts* starts) {
  const int colour = grid_thread();
  int low = 0;
  for (int high = count; low < high;) {
    const int middle = low + (high - low) / 2;
    if (labels[middle] < colour) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  (*starts)[colour] = low;
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) place_runs(GridSolve<T> solve) {
  if (!solve.course->running) return;
  const Team<T> team(solve.partials);
  const math::BodyState<T> state = world_of(solve);
  const Schedule schedule = schedule_of(solve);
  schedule.stream(team, math::kColourCount,
                  [&](int at, int colour) { place_run(state, solve.colouring, at, colour); });
  if (schedule.size_of(math::kCrowdColour) == 0) return;
  team.distribute(state.form.body_count, [&](int body) { solve.tallies[body] = {}; });
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) certify(GridSolve<T> solve, Sweeper::When when) {
  if (!math::should_check(*solve.course, when)) return;
  const Team<T> team(solve.partials);
  const math::BodyState<T> state = world_of(solve);
  const Schedule schedule = schedule_of(solve);
  check(team, state, schedule, *solve.course,
        [&] { Crowd(team, state, schedule, solve.tallies).add_wrenches(); });
}

/// What follows the true colours in a sweep. It is rare, and stays out of line so that it costs
/// their loop no registers. It begins and ends with a sync.
template <class T>
__device__ __noinline__ double sweep_rest(const GridSolve<T>& solve, T scale) {
  // A team of its own may start at either row of partials, since it is alone between the syncs.
  const Team<T> team(solve.partials);
  const math::BodyState<T> state = world_of(solve);
  const Schedule schedule{solve.colouring.tasks, *solve.starts};
  double squared_step = 0;
  team.sync();
  if (schedule.uses(math::kOverflowColour)) {
    schedule.visit_colour(team, math::kOverflowColour, [&](const Task& task) {
      squared_step += update_in_place(state, task, scale);
    });
    team.sync();
  }
  return squared_step + Crowd(team, state, schedule, solve.tallies).step(scale);
}

__device__ bool has_rest(const ColourStarts& starts) {
  return starts[math::kOverflowColour] < starts[math::kColourCount];
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>)
    run_sweeps(const __grid_constant__ GridSolve<T> solve, std::int64_t sweeps) {
  if (math::sweeps_allowed(*solve.course, sweeps) <= 0) return;
  const Team<T> team(solve.partials);
  const math::BodyState<T> state = world_of(solve);
  const Schedule schedule = schedule_of(solve);
  Relay relay(team, state, solve);
  relay.open();
  const T scale = math::step_scale<T>(*solve.course);
  math::advance(team, *solve.course, sweeps, [&](const math::Turn& turn) {
    double squared_step = relay.sweep(schedule, scale);
    if (has_rest(schedule.starts)) {
      relay.close();
      squared_step += sweep_rest(solve, scale);
      relay.open();
    }
    return math::measure(team, turn, squared_step);
  });
  if (relay.close() && team.rank() == 0) math::expire(*solve.course);
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) sweep_colour(GridSolve<T> solve, int colour) {
  if (math::sweeps_allowed(*solve.course, 1) <= 0) return;
  const Team<T> team(solve.partials);
  const math::BodyState<T> state = world_of(solve);
  const T scale = math::step_scale<T>(*solve.course);
  Schedule{solve.colouring.tasks, *solve.starts}.visit_colour(team, colour, [&](const Task& task) {
    solve.squared_steps[team.rank()] += update_in_place(state, task, scale);
  });
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>)
    close_sweep(const __grid_constant__ GridSolve<T> solve) {
  if (math::sweeps_allowed(*solve.course, 1) <= 0) return;
  const Team<T> team(solve.partials);
  double squared_step = solve.squared_steps[team.rank()];
  if (has_rest(*solve.starts))
    squared_step += sweep_rest(solve, math::step_scale<T>(*solve.course));
  solve.squared_steps[team.rank()] = 0;
  math::advance(team, *solve.course, 1,
                [&](const math::Turn& /*turn*/) { return team.combine(squared_step); });
}

}  // namespace

template <class T>
void BodyGrid<T>::start(const Device& device, const GridSolve<T>& solve, const Goal& goal) {
  launch(device, together(solve.blocks, kThreads), begin_solve<T>, solve, goal);
}

template <class T>
void BodyGrid<T>::pack(const Device& device, const GridSolve<T>& solve) {
  launch(device, {1, math::kColourCount + 1}, find_starts, solve.sorted_labels,
         solve.arrays.form.constraint_count(), solve.starts);
  launch(device, {solve.blocks, kThreads}, place_runs<T>, solve);
}

template <class T>
void BodyGrid<T>::check(const Device& device, const GridSolve<T>& solve, Sweeper::When when) {
  launch(device, together(solve.blocks, kThreads), certify<T>, solve, when);
}

template <class T>
void BodyGrid<T>::run(const Device& device, const GridSolve<T>& solve, std::int64_t sweeps) {
  launch(device, together(solve.blocks, kThreads), run_sweeps<T>, solve, sweeps);
}

template <class T>
void BodyGrid<T>::sweep_per_colour(const Device& device, const GridSolve<T>& solve, int colours) {
  for (int colour = 0; colour < colours; ++colour) {
    launch(device, {solve.blocks, kThreads}, sweep_colour<T>, solve, colour);
  }
  launch(device, together(solve.blocks, kThreads), close_sweep<T>, solve);
}

template struct BodyGrid<float>;
template struct BodyGrid<double>;

}  // namespace stiction::kernels::cuda
