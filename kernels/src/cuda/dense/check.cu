// The start of a dense solve, and its float64 checks.

#include "cuda/dense/kernels.hpp"
#include "cuda/launch.cuh"
#include "exec/gpu_teams.cuh"
#include "methods/check.hpp"
#include "operators/dense.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr int kThreads = 512;
constexpr int kWarps = kThreads / kWarpSize;

template <class T>
__global__ void __launch_bounds__(kThreads)
    begin_solve(const __grid_constant__ DenseState<T> state, Goal goal, GridPartials* partials) {
  const GridTeam<kThreads> team(partials);
  team.distribute(state.problem.rows, [&](int row) { state.x[row] = state.problem.impulses[row]; });
  if (team.leads()) *state.squared_step = 0;
  math::begin_solve(team, math::WorldOf<math::DenseOperator<T>>{{state.problem}}, state.islands,
                    *state.course, goal);
}

// A warp takes a row.
template <class T>
__global__ void __launch_bounds__(kThreads) multiply_rows(DenseState<T> state, Sweeper::When when) {
  const DenseProblem<T>& problem = state.problem;
  const int row = grid_thread() / kWarpSize;
  if (!math::should_check(*state.course, when) || row >= problem.rows) return;
  const T* entries = problem.matrix + row * problem.stride;
  double sum = 0;
#pragma unroll 8
  for (int column = lane_index(); column < problem.rows; column += kWarpSize) {
    sum += static_cast<double>(entries[column]) * state.x[column];
  }
  sum = warp_sum(sum);
  if (lane_index() == 0) state.products[row] = sum;
}

// A block takes 32 rows, and its warps deal out the columns.
template <class T>
__global__ void __launch_bounds__(kThreads)
    multiply_columns(DenseState<T> state, Sweeper::When when) {
  if (!math::should_check(*state.course, when)) return;
  __shared__ double parts[kWarps][kWarpSize];
  const DenseProblem<T>& problem = state.problem;
  const int row = static_cast<int>(blockIdx.x) * kWarpSize + lane_index();
  const int warp = warp_index();
  double sum = 0;
  if (row < problem.rows) {
#pragma unroll 16
    for (int column = warp; column < problem.rows; column += kWarps) {
      sum += static_cast<double>(problem.matrix[column * problem.stride + row]) * state.x[column];
    }
  }
  parts[warp][lane_index()] = sum;
  __syncthreads();
  if (warp != 0 || row >= problem.rows) return;
  for (int part = 1; part < kWarps; ++part) sum += parts[part][lane_index()];
  state.products[row] = sum;
}

// O(n) work after the O(n²) product, so one block does it and needs no second pass.
template <class T>
__global__ void __launch_bounds__(kThreads) certify(DenseState<T> state, Sweeper::When when) {
  if (!math::should_check(*state.course, when)) return;
  math::check(BlockTeam<kThreads>{}, math::DenseOperator<T>{state.problem}, state.islands,
              *state.course, state.x, state.products);
}

}  // namespace

template <class T>
void DenseCheck<T>::start(const Device& device, const State& state, const Goal& goal,
                          GridPartials* partials, int blocks) {
  launch(device, together(blocks, kThreads), begin_solve<T>, state, goal, partials);
}

template <class T>
void DenseCheck<T>::check(const Device& device, const State& state, Sweeper::When when) {
  const int rows = state.problem.rows;
  if (state.problem.layout == Layout::row_major) {
    launch(device, {ceil_div(rows, kWarps), kThreads}, multiply_rows<T>, state, when);
  } else {
    launch(device, {ceil_div(rows, kWarpSize), kThreads}, multiply_columns<T>, state, when);
  }
  launch(device, {1, kThreads}, certify<T>, state, when);
}

template struct DenseCheck<float>;
template struct DenseCheck<double>;

}  // namespace stiction::kernels::cuda
