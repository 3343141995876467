// The rungs in which the order of launches keeps the order of the sweep: per-row, block-dependent
// and independent. Once a check is due, the launches that are still queued do nothing.

#include "cuda/dense/chain.cuh"
#include "cuda/dense/kernels.hpp"
#include "cuda/dense/tile.cuh"
#include "exec/gpu_teams.cuh"
#include "methods/stopping.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr int kRowThreads = 256;
constexpr int kNone = -1;

template <class T>
__device__ bool paused(const DenseState<T>& state) {
  return math::sweeps_allowed(*state.course, 1) == 0;
}

template <class T>
__global__ void end_sweep(DenseState<T> state) {
  if (paused(state)) return;
  state.course->step = sqrt(*state.squared_step);
  state.course->columns_read += state.problem.rows;
  ++state.course->sweeps;
  *state.squared_step = 0;
}

template <class L, class T = typename L::Scalar>
__global__ void __launch_bounds__(kRowThreads) update_row(DenseState<T> state, int row) {
  if (paused(state)) return;
  typename L::Rows product{};
  for (int k = 0; k < L::kRows; ++k) {
    for (int column = grid_thread(); column < state.problem.rows; column += kRowThreads) {
      product[k] += state.problem.at(row + k, column) * state.x[column];
    }
  }
  product = BlockTeam<kRowThreads>::combine_for_leader(product, AddArrays{});
  if (threadIdx.x != 0) return;
  const L law = L::load(state.problem, row, math::zero_diagonal<T>(*state.course));
  *state.squared_step += math::update_unit(law, product, state.x, row, state.course->scale);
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
__global__ void __launch_bounds__(kBandThreads) step_bands(DenseState<T> state, BandStep step) {
  if (!step.priming && paused(state)) return;
  using B = Band<L>;
  using BandTile = Tile<L, kLayout>;
  __shared__ Couplings<L> couplings;
  __shared__ typename B::Values x;
  __shared__ typename BandTile::Totals totals;
  const DenseProblem<T>& problem = state.problem;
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
    meet();
    if (spreader) {
      typename BandTile::Sums sums{};
      tile.multiply(x, sums);
      totals.store(0, warp, sums);
    } else if (solves) {
      couplings.stage(tile);
    }
    meet();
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
  typename B::Group product = read(state.sums, restarts ? kNone : band);
  const typename B::Group before = read(state.x, solves ? band : kNone);
  x.group(lane) = read(state.x, step.spread);
  x.clear_padding(lane);
  Chain<L> chain;
  if (solves) {
    chain.load(problem, band, math::zero_diagonal<T>(*state.course), couplings);
    chain.note_anchors(state.x, 0, problem.rows);
  }
  meet();
  meet();
  const typename B::Group added = totals.template group<1>(lane);
  for (int k = 0; k < B::kGroup; ++k) product[k] += added[k];
  if (!solves) return write(state.sums, product);

  const typename B::Group after = chain.solve(before, product, couplings);
  write(state.x, after);
  const double squared_step = chain.squared_step(before, after, state.course->scale);
  if (lane == 0) *state.squared_step += squared_step;
}

/// Calls schedule(bands, step), where step(BandStep) queues one launch.
template <class T, class Schedule>
void schedule_bands(const Device& device, DenseState<T> state, Schedule schedule) {
  state.problem = state.problem.for_sweeps();
  with_law_and_layout(state.problem, [&](auto law, auto layout) {
    using L = decltype(law);
    const int bands = Band<L>::count(state.problem.rows);
    const auto kernel = step_bands<L, decltype(layout)::value>;
    schedule(bands, [&](const BandStep& step) {
      launch(device, {step.spread == kNone ? 1 : bands, kBandThreads}, kernel, state, step);
    });
  });
}

// Between sweeps, the sums lack only the last band's columns.
int before(int band, int bands) { return (band + bands - 1) % bands; }

}  // namespace

template <class T>
void DenseStepwise<T>::sweep_per_row(const Device& device, const State& state) {
  math::with_law(state.problem, [&](auto law) {
    using L = decltype(law);
    for (int row = 0; row < state.problem.rows; row += L::kRows) {
      launch(device, {1, kRowThreads}, update_row<L>, state, row);
    }
  });
  launch(device, {}, end_sweep<T>, state);
}

template <class T>
void DenseStepwise<T>::prime_bands(const Device& device, const State& state) {
  schedule_bands(device, state, [](int bands, auto step) {
    for (int band = 0; band + 1 < bands; ++band) step({.spread = band, .priming = true});
  });
}

template <class T>
void DenseStepwise<T>::sweep_block_dependent(const Device& device, const State& state) {
  schedule_bands(device, state, [](int bands, auto step) {
    for (int band = 0; band < bands; ++band) {
      step({.spread = before(band, bands)});
      step({.solve = band});
    }
  });
  launch(device, {}, end_sweep<T>, state);
}

template <class T>
void DenseStepwise<T>::sweep_independent(const Device& device, const State& state) {
  schedule_bands(device, state, [](int bands, auto step) {
    for (int band = 0; band < bands; ++band) step({.spread = before(band, bands), .solve = band});
  });
  launch(device, {}, end_sweep<T>, state);
}

template struct DenseStepwise<float>;
template struct DenseStepwise<double>;

}  // namespace stiction::kernels::cuda
