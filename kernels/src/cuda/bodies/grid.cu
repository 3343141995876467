// One world on the whole card. Its counts are read on the device, and the grid is sized for the
// arrays' capacity, so a captured graph serves any frame.

#include "cuda/bodies/dataflow_sweep.cuh"
#include "cuda/bodies/hub_jacobi.cuh"
#include "cuda/bodies/stages.cuh"
#include "cuda/launch.cuh"
#include "graph/group_colouring.cuh"
#include "math/bisection.hpp"

namespace stiction::kernels::cuda {
namespace {

template <class T>
constexpr int kThreads = BodyGrid<T>::kThreads;

template <class T>
using Team = GridTeam<kThreads<T>>;

template <class T>
__device__ math::BodyData<T> world_of(const GridSolve<T>& solve) {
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
__global__ void __launch_bounds__(kThreads<T>)
    begin_solve(GridSolve<T> solve, StopCriteria criteria) {
  const Team<T> team(solve.partials);
  const BodyForm<T>& form = solve.arrays.form;
  team.distribute(form.constraint_count(), [&](int index) {
    solve.colouring.labels[index] = kNoGroup;
    solve.indices[index] = index;
  });
  solve.squared_steps[team.rank()] = 0;
  if (team.rank() == 0) *solve.colouring.totals = {};
  const math::Validation found = math::fits(form, form.world(0))
                                     ? math::BodyGraph<T>{world_of(solve)}.validate(team)
                                     : math::Validation{{Fault::Kind::world}};
  if (!math::reset_state(team, *solve.state, criteria, found)) return;
  take_up(team, world_of(solve), solve.colouring.claims, criteria.measure);
  colour_groups(team, world_of(solve), solve.colouring, true);
}

// A thread bisects for the first label that is not below its colour.
__global__ void find_starts(const std::uint8_t* labels, int count, ColourStarts* starts) {
  const int colour = grid_thread();
  (*starts)[colour] = math::partition_point(0, count, [=](int at) { return labels[at] < colour; });
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) place_groups(GridSolve<T> solve) {
  if (!solve.state->running) return;
  const Team<T> team(solve.partials);
  const math::BodyData<T> data = world_of(solve);
  const Schedule schedule = schedule_of(solve);
  schedule.stream(team, math::kColourCount,
                  [&](int at, int colour) { place_group(data, solve.colouring, at, colour); });
  if (schedule.size_of(math::kHubColour) == 0) return;
  team.distribute(data.form.body_count, [&](int body) {
    solve.wrench_sums[body] = {};
    solve.energy_sums[body] = {};
  });
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) certify(GridSolve<T> solve, Sweeper::When when) {
  if (!math::should_check(*solve.state, when)) return;
  const Team<T> team(solve.partials);
  const math::BodyData<T> data = world_of(solve);
  const Schedule schedule = schedule_of(solve);
  // A check rids the velocities of their rounding errors, which must not pass for momentum. So the
  // earlier ones are held as differences from them meanwhile.
  const auto swap_with_differences = [&] {
    team.distribute(solve.momentum.is_on() ? data.form.body_count : 0, [&](int body) {
      auto& before = solve.momentum.velocities_before[body];
      before.store(math::plus(data.velocity(body), math::times<T>(before, -1)));
    });
  };
  swap_with_differences();
  check(team, data, schedule, *solve.state,
        [&] { HubJacobi(team, data, schedule, solve).add_wrenches(); });
  swap_with_differences();
  if (solve.momentum.is_on() && team.leads()) {
    SolveState& state = *solve.state;
    state.next_check = min(state.next_check, state.sweeps + math::kMostSweepsPerCheckWithMomentum);
  }
}

/// What follows the true colours in a sweep. It is rare, and stays out of line so that it costs
/// their loop no registers. It begins and ends with a sync.
template <class T>
__device__ __noinline__ double sweep_rest(const GridSolve<T>& solve, T scale) {
  // A team of its own may start at either half of the partials, since it is alone between the
  // syncs.
  const Team<T> team(solve.partials);
  const math::BodyData<T> data = world_of(solve);
  const Schedule schedule{solve.colouring.tasks, *solve.starts};
  double squared_step = 0;
  team.sync();
  if (schedule.uses(math::kOverflowColour)) {
    schedule.visit_colour(team, math::kOverflowColour, [&](const SweepTask& task) {
      squared_step += update_in_place(data, task, scale);
    });
    team.sync();
  }
  return squared_step + HubJacobi(team, data, schedule, solve).step(scale);
}

template <class T, bool kHasMomentum>
__global__ void __launch_bounds__(kThreads<T>)
    run_sweeps(const __grid_constant__ GridSolve<T> solve, std::int64_t sweeps) {
  if (math::sweeps_allowed(*solve.state, sweeps) <= 0) return;
  const Team<T> team(solve.partials);
  const math::BodyData<T> data = world_of(solve);
  const Schedule schedule = schedule_of(solve);
  DataflowSweep dataflow(team, data, solve);
  dataflow.open();
  const T scale = math::step_scale<T>(*solve.state);
  math::advance(team, *solve.state, sweeps, [&](const math::Iteration& iteration) {
    double squared_step = 0;
    if constexpr (kHasMomentum) {
      const auto beta =
          static_cast<T>(math::momentum_after(iteration.index - solve.momentum.plain_sweeps));
      squared_step = dataflow.sweep(schedule, solve.momentum, beta, scale);
    } else {
      squared_step = dataflow.sweep(schedule, scale);
      if (has_rest(schedule.starts)) {
        dataflow.close();
        squared_step += sweep_rest(solve, scale);
        dataflow.open();
      }
    }
    return math::measure(team, iteration, squared_step);
  });
  if (dataflow.close() && team.rank() == 0) math::expire(*solve.state);
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) sweep_colour(GridSolve<T> solve, int colour) {
  if (math::sweeps_allowed(*solve.state, 1) <= 0) return;
  const Team<T> team(solve.partials);
  const math::BodyData<T> data = world_of(solve);
  const T scale = math::step_scale<T>(*solve.state);
  Schedule{solve.colouring.tasks, *solve.starts}.visit_colour(
      team, colour, [&](const SweepTask& task) {
        solve.squared_steps[team.rank()] += update_in_place(data, task, scale);
      });
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>)
    close_sweep(const __grid_constant__ GridSolve<T> solve) {
  if (math::sweeps_allowed(*solve.state, 1) <= 0) return;
  const Team<T> team(solve.partials);
  double squared_step = solve.squared_steps[team.rank()];
  if (has_rest(*solve.starts)) squared_step += sweep_rest(solve, math::step_scale<T>(*solve.state));
  solve.squared_steps[team.rank()] = 0;
  math::advance(team, *solve.state, 1,
                [&](const math::Iteration& /*iteration*/) { return team.combine(squared_step); });
}

}  // namespace

template <class T>
void BodyGrid<T>::start(const Device& device, const GridSolve<T>& solve,
                        const StopCriteria& criteria) {
  launch(device, together(solve.blocks, kThreads), begin_solve<T>, solve, criteria);
}

template <class T>
void BodyGrid<T>::pack(const Device& device, const GridSolve<T>& solve) {
  launch(device, {1, math::kColourCount + 1}, find_starts, solve.sorted_labels,
         solve.arrays.form.constraint_count(), solve.starts);
  launch(device, {solve.blocks, kThreads}, place_groups<T>, solve);
}

template <class T>
void BodyGrid<T>::check(const Device& device, const GridSolve<T>& solve, Sweeper::When when) {
  launch(device, together(solve.blocks, kThreads), certify<T>, solve, when);
}

template <class T>
void BodyGrid<T>::sweep(const Device& device, const GridSolve<T>& solve, std::int64_t sweeps) {
  launch(device, together(solve.blocks, kThreads),
         solve.momentum.is_on() ? run_sweeps<T, true> : run_sweeps<T, false>, solve, sweeps);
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
