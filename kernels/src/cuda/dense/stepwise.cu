// The rungs in which the order of launches keeps the order of the sweep: per-row, block-dependent
// and independent. Once a check is due, the launches that are still queued do nothing.

#include "cuda/dense/chain.cuh"
#include "cuda/dense/kernels.hpp"
#include "cuda/dense/tile.cuh"
#include "exec/gpu_teams.cuh"
#include "methods/stopping.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr int kRowThreads = 288;
constexpr int kNone = -1;

template <class T>
__device__ bool paused(const DenseData<T>& data) {
  return math::sweeps_allowed(*data.state, 1) == 0;
}

template <class T>
__global__ void end_sweep(DenseData<T> data) {
  if (paused(data)) return;
  data.state->step = sqrt(*data.squared_step);
  data.state->columns_read += data.problem.rows;
  ++data.state->sweeps;
  *data.squared_step = 0;
}

template <class L, class T = typename L::Scalar>
__global__ void __launch_bounds__(kRowThreads) update_row(DenseData<T> data, int row) {
  if (paused(data)) return;
  // The first warp readies the law, while the others sum the row.
  const int rank = grid_thread() - kWarpSize;
  const L law = rank < 0 ? L::load(data.problem, row, math::zero_diagonal<T>(*data.state)) : L{};
  typename L::Rows product{};
  for (int k = 0; k < L::kRows && rank >= 0; ++k) {
    for (int column = rank; column < data.problem.rows; column += kRowThreads - kWarpSize) {
      product[k] += data.problem.at(row + k, column) * data.x[column];
    }
  }
  product = BlockTeam<kRowThreads>::combine_for_leader(product, AddArrays{});
  if (threadIdx.x != 0) return;
  *data.squared_step += math::update_unit(law, product, data.x, row, data.state->scale);
}

/// One launch of a banded sweep. Block b adds the tile (b, spread) times that band's impulses to
/// its rows' sums, and then the block of band `solve` runs its chain.
struct BandStep {
  int spread = kNone;
  int solve = kNone;
  bool priming = false;
};

// A band's sums restart with its own columns, so by its next turn they are W x, summed afresh.
template <class L, Layout kLayout, class T = typename L::Scalar>
__global__ void __launch_bounds__(kBandThreads) step_bands(DenseData<T> data, BandStep step) {
  if (!step.priming && paused(data)) return;
  using B = Band<L>;
  using BandTile = Tile<L, kLayout>;
  __shared__ Couplings<L> couplings;
  __shared__ typename B::Values x;
  __shared__ typename BandTile::Totals totals;
  const DenseProblem<T>& problem = data.problem;
  const bool spreads = step.spread != kNone;
  const int band = spreads ? static_cast<int>(blockIdx.x) : step.solve;
  const bool solves = band == step.solve;
  const int warp = warp_index();
  const int lane = lane_index();

  if (warp != kChainWarp) {
    const bool spreader = warp < kWorkers;
    BandTile tile(problem, warp % kWorkers);
    if (spreader ? spreads : solves) {
      tile.load(band, spreader ? step.spread : band, BandTile::kAllLines);
    }
    block_barrier();
    if (spreader) {
      typename BandTile::Sums sums{};
      tile.multiply(x, sums);
      totals.store(0, warp, sums);
    } else if (solves) {
      couplings.stage(tile);
    }
    block_barrier();
    return;
  }

  const auto read = [&](const T* values, int of_band) {
    typename B::Group group{};
    for (int k = 0; k < B::kGroup; ++k) {
      const int row = of_band * B::kRows + lane * B::kGroup + k;
      if (of_band != kNone && row < problem.rows) group[k] = values[row];
    }
    return group;
  };
  const auto write = [&](T* values, const typename B::Group& group) {
    for (int k = 0; k < B::kGroup; ++k) {
      const int row = band * B::kRows + lane * B::kGroup + k;
      if (row < problem.rows) values[row] = group[k];
    }
  };
  const bool restarts = band == step.spread || (step.priming && band > step.spread);
  typename B::Group product = read(data.sums, restarts ? kNone : band);
  const typename B::Group before = read(data.x, solves ? band : kNone);
  x.group(lane) = read(data.x, step.spread);
  x.clear_padding(lane);
  Chain<L> chain;
  if (solves) {
    chain.load(problem, band, math::zero_diagonal<T>(*data.state), couplings);
    chain.note_anchors(data.x, 0, problem.rows);
  }
  block_barrier();
  block_barrier();
  const typename B::Group added = totals.template group<1>(lane);
  for (int k = 0; k < B::kGroup; ++k) product[k] += added[k];
  if (!solves) return write(data.sums, product);

  const typename B::Group after = chain.solve(before, product, couplings);
  write(data.x, after);
  const double squared_step = chain.squared_step(before, after, data.state->scale);
  if (lane == 0) *data.squared_step += squared_step;
}

/// Calls schedule(bands, step), where step(BandStep) queues one launch.
template <class T, class Schedule>
void schedule_bands(const Device& device, DenseData<T> data, Schedule schedule) {
  data.problem = data.problem.for_sweeps();
  with_law_and_layout(data.problem, [&](auto law, auto layout) {
    using L = decltype(law);
    const int bands = Band<L>::count(data.problem.rows);
    const auto kernel = step_bands<L, decltype(layout)::value>;
    schedule(bands, [&](const BandStep& step) {
      launch(device, {step.spread == kNone ? 1 : bands, kBandThreads}, kernel, data, step);
    });
  });
}

// Between sweeps, the sums lack only the last band's columns.
int before(int band, int bands) { return (band + bands - 1) % bands; }

}  // namespace

template <class T>
void DenseStepwise<T>::sweep_per_row(const Device& device, const Data& data) {
  math::with_law(data.problem, [&](auto law) {
    using L = decltype(law);
    for (int row = 0; row < data.problem.rows; row += L::kRows) {
      launch(device, {1, kRowThreads}, update_row<L>, data, row);
    }
  });
  launch(device, {}, end_sweep<T>, data);
}

template <class T>
void DenseStepwise<T>::prime_bands(const Device& device, const Data& data) {
  schedule_bands(device, data, [](int bands, auto step) {
    for (int band = 0; band + 1 < bands; ++band) step({.spread = band, .priming = true});
  });
}

template <class T>
void DenseStepwise<T>::sweep_block_dependent(const Device& device, const Data& data) {
  schedule_bands(device, data, [](int bands, auto step) {
    for (int band = 0; band < bands; ++band) {
      step({.spread = before(band, bands)});
      step({.solve = band});
    }
  });
  launch(device, {}, end_sweep<T>, data);
}

template <class T>
void DenseStepwise<T>::sweep_independent(const Device& device, const Data& data) {
  schedule_bands(device, data, [](int bands, auto step) {
    for (int band = 0; band < bands; ++band) step({.spread = before(band, bands), .solve = band});
  });
  launch(device, {}, end_sweep<T>, data);
}

template struct DenseStepwise<float>;
template struct DenseStepwise<double>;

}  // namespace stiction::kernels::cuda
