// Many worlds in one launch. A warp takes a world through every stage, so no world waits for
// another, and each stops when it is done.

#include <cub/block/block_scan.cuh>

#include "cuda/body_colouring.cuh"
#include "cuda/body_stages.cuh"
#include "cuda/launch.cuh"

namespace stiction::kernels::cuda {
namespace {

constexpr int kScanThreads = 1024;

// Caps the registers at what the sweeps need. The checks spill, but are rare.
template <class T>
constexpr int kWorldsPerMultiprocessor = 64 / sizeof(T);

struct Furthest {
  __device__ math::Reach operator()(const math::Reach& a, const math::Reach& b) const {
    return math::furthest(a, b);
  }
};

// Worlds that overlapped would share workspace, so each learns how far those before it reach.
template <class T>
__global__ void __launch_bounds__(kScanThreads) survey_worlds(WorldsSolve<T> solve) {
  using Scan = cub::BlockScan<math::Reach, kScanThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  const BodyForm<T>& form = solve.arrays.form;
  math::Reach so_far;
  for (int first = 0; first < form.world_count; first += kScanThreads) {
    const int index = first + grid_thread();
    const bool present = index < form.world_count;
    const math::Reach own = present ? math::reach_of(form, form.world(index)) : math::Reach{};
    math::Reach earlier;
    math::Reach all;
    Scan(storage).ExclusiveScan(own, earlier, so_far, Furthest{}, all);
    if (present) solve.earlier[index] = earlier;
    so_far = math::furthest(so_far, all);
    __syncthreads();
  }
}

// A stable sort by one warp: a pass over the labels for each colour in use.
__device__ void gather_colours(const Colouring& colouring, int count, ColourStarts& starts) {
  const int lane = lane_index();
  int placed = 0;
  bool more = true;
  for (int colour = 0; colour <= math::kColourCount; ++colour) {
    if (lane == 0) starts[colour] = placed;
    const int before = placed;
    for (int index = lane; more && index - lane < count; index += kWarpSize) {
      const bool mine = index < count && colouring.labels[index] == colour;
      const unsigned members = __ballot_sync(kAllLanes, mine);
      const int ahead = __popc(members & ((1U << lane) - 1));
      if (mine) colouring.sorted[placed + ahead] = colouring.runs[index];
      placed += __popc(members);
    }
    more = placed > before;
  }
}

template <class T>
__global__ void __launch_bounds__(kWarpSize, kWorldsPerMultiprocessor<T>)
    solve_each_world(WorldsSolve<T> solve, Goal goal) {
  __shared__ cub::Uninitialized<Course> shared_course;
  __shared__ ColourStarts starts;
  Course& course = shared_course.Alias();
  WarpTeam team;
  const World world = solve.arrays.form.world(static_cast<int>(blockIdx.x));
  const math::Reach earlier = solve.earlier[blockIdx.x];
  const bool fits = math::fits(solve.arrays.form, world, earlier);
  const math::BodyState<T> state = solve.arrays.within(fits ? world : World{});

  if (begin_course(team, course, goal, fits ? pack(team, state) : Fault{Fault::Kind::world})) {
    const int offset = earlier.contacts + earlier.rows;
    const Colouring colouring{solve.colouring.ballots + world.bodies.first,
                              solve.colouring.labels + offset, solve.colouring.runs + offset,
                              solve.colouring.sorted + offset};
    colour_runs(team, state, colouring);
    gather_colours(colouring, state.form.constraint_count(), starts);
    const Schedule schedule{colouring.sorted, starts};
    do {
      team.sync();
      check(team, state, schedule, course);
      team.sync();
      advance(team, state, schedule, course, goal.max_sweeps);
    } while (course.running);
  }
  if (team.rank() == 0) solve.results[blockIdx.x] = result_of(course, Backend::cuda);
}

}  // namespace

template <class T>
void solve_worlds(const Device& device, const WorldsSolve<T>& solve, const Goal& goal) {
  launch(device, {1, kScanThreads}, survey_worlds<T>, solve);
  launch(device, {solve.arrays.form.world_count, kWarpSize}, solve_each_world<T>, solve, goal);
}

template void solve_worlds(const Device&, const WorldsSolve<float>&, const Goal&);
template void solve_worlds(const Device&, const WorldsSolve<double>&, const Goal&);

}  // namespace stiction::kernels::cuda
