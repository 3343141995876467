// full-kernel and single-block: many sweeps and their convergence test in one launch.

#include <algorithm>

#include "cuda/dense/kernels.hpp"
#include "cuda/dense/turns.cuh"

namespace stiction::kernels::cuda {
namespace {

// Keeps the versions, which are 32 bits wide, apart.
constexpr std::int64_t kMostSweeps = std::int64_t{1} << 30;

// The largest cluster that every card with clusters supports.
constexpr int kClusterBlocks = 8;

template <class L, Layout kLayout, class T = typename L::Scalar>
__global__ void __launch_bounds__(kBandThreads, 1)
    run_sweeps(const __grid_constant__ DenseData<T> data,
               const __grid_constant__ Exchange<L> exchange) {
  __shared__ Shared<L, kLayout> storage;
  Shared<L, kLayout>& shared = pinned(storage);
  const int warp = warp_index();
  shared.inbox.open();
  if (static_cast<int>(blockIdx.x) >= exchange.bands) {
    // It only fills up the last cluster.
  } else if (warp == kChainWarp) {
    lead(data, exchange, shared);
  } else {
    const unsigned long long lines = work(data.problem, exchange, shared, warp);
    if (lane_index() == 0) atomicAdd(&exchange.run->lines_read, lines);
  }
  shared.inbox.close();
}

// One warp a band: posts the iterate as sweep 0 in both slots, which also clears old versions.
template <class L, class T = typename L::Scalar>
__global__ void open_run(DenseData<T> data, Exchange<L> exchange, std::int64_t sweeps) {
  const int band = static_cast<int>(blockIdx.x);
  const int lane = lane_index();
  for (const std::uint32_t parity : {0U, 1U}) {
    auto& slots = exchange.of(band, parity);
    for (int k = 0; k < Band<L>::kGroup; ++k) {
      const int row = grid_thread() * Band<L>::kGroup + k;
      slots.impulses[k][lane].post(row < data.problem.rows ? data.x[row] : T(0), 0);
    }
    if (lane == 0) slots.squared_step.post(0, 0);
  }
  if (grid_thread() != 0) return;
  *exchange.run = {static_cast<std::uint32_t>(math::sweeps_allowed(*data.state, sweeps))};
}

// One warp a band: takes the last sweep's impulses out of the slots.
template <class L, class T = typename L::Scalar>
__global__ void close_run(DenseData<T> data, Exchange<L> exchange) {
  const LaunchState run = *exchange.run;
  SolveState& state = *data.state;
  if (run.ended == 0) return;
  if (run.ended == LaunchState::kExpired) {
    if (grid_thread() == 0) math::expire(state);
    return;
  }
  const auto x = exchange.peek(static_cast<int>(blockIdx.x), run.ended).value;
  for (int k = 0; k < Band<L>::kGroup; ++k) {
    const int row = grid_thread() * Band<L>::kGroup + k;
    if (row < data.problem.rows) data.x[row] = x[k];
  }
  if (grid_thread() != 0) return;
  state.sweeps += run.ended;
  state.step = run.step;
  state.columns_read += run.lines_read / exchange.bands;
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
  if (compiled.ptxVersion >= 90 && attribute(device, cudaDevAttrClusterLaunch) != 0) {
    const LaunchConfig config(device, {kClusterBlocks, kBandThreads, false, 0, kClusterBlocks});
    require(cudaOccupancyMaxActiveClusters(&residency.clusters, kernel, &config), "count clusters");
  }
  return residency;
}

template <class T>
void DensePipeline<T>::run(const Device& device, const Data& data, Vector<std::byte>& scratch,
                           const Residency& residency, std::int64_t sweeps) {
  Data swept = data;
  swept.problem = data.problem.for_sweeps();
  with_law_and_layout(swept.problem, [&](auto law, auto layout) {
    using L = decltype(law);
    const int bands = Band<L>::count(data.problem.rows);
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
