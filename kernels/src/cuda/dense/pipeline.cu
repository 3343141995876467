// full-kernel and single-block: many sweeps and their convergence test in one launch.

#include <algorithm>

#include "cuda/dense/kernels.hpp"
#include "cuda/dense/turns.cuh"

namespace stiction::kernels::cuda {
namespace {

// Keeps the tags, which are 32 bits wide, apart.
constexpr std::int64_t kMostSweeps = std::int64_t{1} << 30;

// The largest cluster that every card with clusters supports.
constexpr int kClusterBlocks = 8;

template <class L, Layout kLayout, class T = typename L::Scalar>
__global__ void __launch_bounds__(kBandThreads, 1)
    run_sweeps(const __grid_constant__ DenseState<T> state,
               const __grid_constant__ Exchange<L> exchange) {
  __shared__ Shared<L, kLayout> storage;
  Shared<L, kLayout>& shared = pinned(storage);
  const int warp = warp_index();
  shared.inbox.open();
  if (static_cast<int>(blockIdx.x) >= exchange.bands) {
    // It only fills up the last cluster.
  } else if (warp == kChainWarp) {
    lead(state, exchange, shared);
  } else {
    const unsigned long long lines = work(state.problem, exchange, shared, warp);
    if (lane_index() == 0) atomicAdd(&exchange.run->lines_read, lines);
  }
  shared.inbox.close();
}

// One warp a band: posts the iterate as sweep 0 in both mailboxes, which also clears old tags.
template <class L, class T = typename L::Scalar>
__global__ void open_run(DenseState<T> state, Exchange<L> exchange, std::int64_t sweeps) {
  const int band = static_cast<int>(blockIdx.x);
  const int lane = lane_index();
  for (const std::uint32_t parity : {0U, 1U}) {
    auto& mail = exchange.of(band, parity);
    for (int k = 0; k < Band<L>::kGroup; ++k) {
      const int row = grid_thread() * Band<L>::kGroup + k;
      mail.impulses[k][lane].post(row < state.problem.rows ? state.x[row] : T(0), 0);
    }
    if (lane == 0) mail.squared_step.post(0, 0);
  }
  if (grid_thread() != 0) return;
  *exchange.run = {static_cast<std::uint32_t>(math::sweeps_allowed(*state.course, sweeps))};
}

// One warp a band: takes the last sweep's impulses out of the mailboxes.
template <class L, class T = typename L::Scalar>
__global__ void close_run(DenseState<T> state, Exchange<L> exchange) {
  const Run run = *exchange.run;
  Course& course = *state.course;
  if (run.ended == 0) return;
  if (run.ended == Run::kExpired) {
    if (grid_thread() == 0) math::expire(course);
    return;
  }
  const auto x = exchange.peek(static_cast<int>(blockIdx.x), run.ended).value;
  for (int k = 0; k < Band<L>::kGroup; ++k) {
    const int row = grid_thread() * Band<L>::kGroup + k;
    if (row < state.problem.rows) state.x[row] = x[k];
  }
  if (grid_thread() != 0) return;
  course.sweeps += run.ended;
  course.step = run.step;
  course.columns_read += run.lines_read / exchange.bands;
}

// Clusters need a block for each band, so that a band's neighbour is always the same block.
Grid grid_for(int bands, const Residency& residency) {
  const int cluster = std::min(bands, kClusterBlocks);
  if (bands > 1 && ceil_div(bands, cluster) <= residency.clusters) {
    return {ceil_div(bands, cluster) * cluster, kBandThreads, true, 0, cluster};
  }
  const int blocks = std::min(bands, residency.blocks);
  return {blocks, kBandThreads, blocks > 1};
}

}  // namespace

template <class T>
Residency DensePipeline<T>::residency(const Device& device) {
  const CurrentDevice current(device);
  Residency residency{.blocks = attribute(device, cudaDevAttrMultiProcessorCount)};
  // Any of the kernels will do, since each takes a whole multiprocessor.
  const auto kernel = run_sweeps<math::Unilateral<T>, Layout::column_major>;
  cudaFuncAttributes compiled{};
  require(cudaFuncGetAttributes(&compiled, kernel), "load a kernel");
  if (compiled.ptxVersion >= 90) {
    const LaunchConfig config(device, {kClusterBlocks, kBandThreads, false, 0, kClusterBlocks});
    require(cudaOccupancyMaxActiveClusters(&residency.clusters, kernel, &config), "count clusters");
  }
  return residency;
}

template <class T>
void DensePipeline<T>::run(const Device& device, const State& state, Vector<std::byte>& scratch,
                           const Residency& residency, std::int64_t sweeps) {
  State swept = state;
  swept.problem = state.problem.for_sweeps();
  with_law_and_layout(swept.problem, [&](auto law, auto layout) {
    using L = decltype(law);
    const int bands = Band<L>::count(state.problem.rows);
    scratch.reset(Exchange<L>::bytes(bands));
    const Exchange<L> exchange(scratch.data(), bands);
    launch(device, {bands, kWarpSize}, open_run<L>, swept, exchange, std::min(sweeps, kMostSweeps));
    launch(device, grid_for(bands, residency), run_sweeps<L, decltype(layout)::value>, swept,
           exchange);
    launch(device, {bands, kWarpSize}, close_run<L>, swept, exchange);
  });
}

template struct DensePipeline<float>;
template struct DensePipeline<double>;

}  // namespace stiction::kernels::cuda
