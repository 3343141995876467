// Gradient steps on the whole card, with one barrier for each factor of W.

#include "cuda/gradient/kernels.hpp"
#include "cuda/launch.cuh"
#include "cuda/team.cuh"
#include "cuda/triple_sums.cuh"

namespace stiction::kernels::cuda {
namespace {

using math::Triple;

/// The Crew of math/gradient.hpp. All its threads run that code.
template <int kThreads>
class GridCrew {
 public:
  __device__ explicit GridCrew(const GradientGrid& grid) : grid_(grid), team_(grid.partials) {}

  [[nodiscard]] __device__ bool leads() const { return team_.rank() == 0; }
  [[nodiscard]] __device__ bool hears(bool word) { return team_.reduce(word ? 1 : 0) != 0; }

  template <class Work>
  __device__ void each(const Work& work) const {
    deal(team_, grid_.solve.triples, work);
    team_.sync();
  }

  template <class Take>
  __device__ void multiply(const double* x, const Take& take) const {
    visit(grid_.outer, through_inner(x), take);
    team_.sync();
  }

  template <class Take>
  __device__ auto sum_products(const double* x, const Take& take) {
    decltype(take(0, {})) sum;
    visit(grid_.outer, through_inner(x),
          [&](int triple, const Triple& product) { sum.merge(take(triple, product)); });
    return team_.reduce(sum);
  }

 private:
  __device__ const double* through_inner(const double* x) const {
    if (grid_.inner.matrix.triples == 0) return x;
    visit(grid_.inner, x, [&](int triple, const Triple& product) {
      for (int k = 0; k < 3; ++k) grid_.between[3 * triple + k] = product[k];
    });
    team_.sync();
    return grid_.between;
  }

  template <class Take>
  __device__ void visit(const SharedTriples& shared, const double* x, const Take& take) const {
    const math::TripleRowsView& matrix = shared.matrix;
    const int lanes = shared.lanes;
    const int lane = lane_index() & (lanes - 1);
    // A block takes consecutive triples, whose columns are much the same and stay in its cache.
    const int each_block = ceil_div(matrix.triples, static_cast<int>(gridDim.x));
    const int begin = static_cast<int>(blockIdx.x) * each_block;
    const int end = min(begin + each_block, matrix.triples);
    const int shift = __ffs(lanes) - 1;
    for (int triple = begin + static_cast<int>(threadIdx.x >> shift);
         __any_sync(kAllLanes, triple < end); triple += kThreads >> shift) {
      const bool ours = triple < end && matrix.starts[triple + 1] - matrix.starts[triple] <=
                                            shared.longest_for_lanes;
      const Triple sum = sum_lanes(ours ? matrix.times(x, triple, lane, lanes) : Triple{}, lanes);
      if (ours && lane == 0) take(triple, sum);
    }
    for (int at = blockIdx.x; at < shared.long_count; at += gridDim.x) {
      const int triple = shared.long_triples[at];
      const Triple sum = sum_block<kThreads>(matrix.times(x, triple, threadIdx.x, kThreads));
      if (threadIdx.x == 0) take(triple, sum);
    }
  }

  const GradientGrid& grid_;
  GridTeam<kThreads> team_;
};

constexpr int kThreads = GradientGrid::kThreads;
constexpr int kCheckThreads = GradientGrid::kCheckThreads;

__global__ void __launch_bounds__(kThreads)
    begin_steps(const __grid_constant__ GradientGrid grid, Goal goal) {
  GridCrew<kThreads> crew(grid);
  math::start_gradient(crew, grid.solve, goal);
}

__global__ void __launch_bounds__(kThreads) calibrate(const __grid_constant__ GradientGrid grid) {
  GridCrew<kThreads> crew(grid);
  math::calibrate_stride(crew, grid.solve);
}

__global__ void __launch_bounds__(kThreads)
    run_steps(const __grid_constant__ GradientGrid grid, std::int64_t asked) {
  GridCrew<kThreads> crew(grid);
  math::advance_gradient(crew, grid.solve, asked);
}

__global__ void __launch_bounds__(kCheckThreads)
    certify(const __grid_constant__ GradientGrid grid, Sweeper::When when) {
  GridCrew<kCheckThreads> crew(grid);
  math::check_gradient(crew, grid.solve, when);
}

Grid together(int blocks, int threads) { return {blocks, threads, /*cooperative=*/blocks > 1}; }

}  // namespace

void GradientGrid::start(const Device& device, const Goal& goal) const {
  launch(device, together(thread_blocks, kThreads), begin_steps, *this, goal);
}

void GradientGrid::advance(const Device& device, std::int64_t steps) const {
  launch(device, together(thread_blocks, kThreads), calibrate, *this);
  launch(device, together(thread_blocks, kThreads), run_steps, *this, steps);
}

void GradientGrid::check(const Device& device, Sweeper::When when) const {
  launch(device, together(thread_blocks, kCheckThreads), certify, *this, when);
}

}  // namespace stiction::kernels::cuda
