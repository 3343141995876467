// One world on the whole card. Its counts are read on the device, and the grid is sized for the
// arrays' capacity, so a captured graph serves any frame.

#include "cuda/body_colouring.cuh"
#include "cuda/body_stages.cuh"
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
  return {solve.colouring.sorted, starts};
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) begin_solve(GridSolve<T> solve, Goal goal) {
  Team<T> team(solve.partials);
  const BodyForm<T>& form = solve.arrays.form;
  deal(team, form.constraint_count(), [&](int index) { solve.colouring.labels[index] = kNoRun; });
  solve.squared_steps[team.rank()] = 0;
  const Fault fault =
      math::fits(form, form.world(0)) ? pack(team, world_of(solve)) : Fault{Fault::Kind::world};
  if (begin_course(team, *solve.course, goal, fault)) {
    colour_runs(team, world_of(solve), solve.colouring);
  }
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
__global__ void __launch_bounds__(kThreads<T>) certify(GridSolve<T> solve, Sweeper::When when) {
  if (!math::should_check(*solve.course, when)) return;
  Team<T> team(solve.partials);
  check(team, world_of(solve), schedule_of(solve), *solve.course);
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) run_sweeps(GridSolve<T> solve, std::int64_t sweeps) {
  if (!solve.course->running) return;
  Team<T> team(solve.partials);
  advance(team, world_of(solve), schedule_of(solve), *solve.course, sweeps);
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) sweep_colour(GridSolve<T> solve, int colour) {
  if (math::sweeps_allowed(*solve.course, 1) <= 0) return;
  const Team<T> team(solve.partials);
  const math::BodyState<T> state = world_of(solve);
  const T scale = math::step_scale<T>(*solve.course);
  const Schedule schedule{solve.colouring.sorted, *solve.starts};
  const auto no_wait = [] {};
  schedule.visit_colour(team, colour, no_wait, [&](const math::Run& run) {
    solve.squared_steps[team.rank()] += math::update_run(state, run, scale);
  });
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) close_sweep(GridSolve<T> solve) {
  if (math::sweeps_allowed(*solve.course, 1) <= 0) return;
  Team<T> team(solve.partials);
  const double squared_step = team.reduce(solve.squared_steps[team.rank()]);
  solve.squared_steps[team.rank()] = 0;
  if (team.rank() != 0) return;
  solve.course->step = std::sqrt(squared_step);
  ++solve.course->sweeps;
}

__global__ void write_result(const Course* course, Result* result) {
  *result = result_of(*course, Backend::cuda);
}

template <class T>
Grid together(const GridSolve<T>& solve) {
  return {.blocks = solve.blocks, .threads = kThreads<T>, .cooperative = solve.blocks > 1};
}

}  // namespace

template <class T>
void BodyGrid<T>::start(const Device& device, const GridSolve<T>& solve, const Goal& goal) {
  launch(device, together(solve), begin_solve<T>, solve, goal);
}

template <class T>
void BodyGrid<T>::index_colours(const Device& device, const GridSolve<T>& solve) {
  launch(device, {1, math::kColourCount + 1}, find_starts, solve.sorted_labels,
         solve.arrays.form.constraint_count(), solve.starts);
}

template <class T>
void BodyGrid<T>::check(const Device& device, const GridSolve<T>& solve, Sweeper::When when) {
  launch(device, together(solve), certify<T>, solve, when);
}

template <class T>
void BodyGrid<T>::run(const Device& device, const GridSolve<T>& solve, std::int64_t sweeps) {
  launch(device, together(solve), run_sweeps<T>, solve, sweeps);
}

template <class T>
void BodyGrid<T>::sweep_per_colour(const Device& device, const GridSolve<T>& solve, int colours) {
  for (int colour = 0; colour < colours; ++colour) {
    launch(device, {solve.blocks, kThreads}, sweep_colour<T>, solve, colour);
  }
  launch(device, together(solve), close_sweep<T>, solve);
}

template <class T>
void BodyGrid<T>::report(const Device& device, const GridSolve<T>& solve, Result* result) {
  launch(device, {}, write_result, solve.course, result);
}

template struct BodyGrid<float>;
template struct BodyGrid<double>;

}  // namespace stiction::kernels::cuda
