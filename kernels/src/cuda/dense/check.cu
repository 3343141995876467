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
    begin_solve(const __grid_constant__ DenseData<T> data, StopCriteria criteria,
                GridPartials* partials) {
  const GridTeam<kThreads> team(partials);
  team.distribute(data.problem.rows, [&](int row) { data.x[row] = data.problem.impulses[row]; });
  if (team.leads()) *data.squared_step = 0;
  math::begin_solve(team, math::WorldOf<math::DenseOperator<T>>{{data.problem}}, data.islands,
                    *data.state, criteria);
}

// A warp takes a row.
template <class T>
__global__ void __launch_bounds__(kThreads) multiply_rows(DenseData<T> data, Sweeper::When when) {
  const DenseProblem<T>& problem = data.problem;
  const int row = grid_thread() / kWarpSize;
  if (!math::should_check(*data.state, when) || row >= problem.rows) return;
  const T* entries = problem.matrix + row * problem.stride;
  double sum = 0;
#pragma unroll 8
  for (int column = lane_index(); column < problem.rows; column += kWarpSize) {
    sum += static_cast<double>(entries[column]) * data.x[column];
  }
  sum = warp_sum(sum);
  if (lane_index() == 0) data.products[row] = sum;
}

// A block takes 32 rows, and its warps deal out the columns.
template <class T>
__global__ void __launch_bounds__(kThreads)
    multiply_columns(DenseData<T> data, Sweeper::When when) {
  if (!math::should_check(*data.state, when)) return;
  __shared__ double parts[kWarps][kWarpSize];
  const DenseProblem<T>& problem = data.problem;
  const int row = static_cast<int>(blockIdx.x) * kWarpSize + lane_index();
  const int warp = warp_index();
  double sum = 0;
  if (row < problem.rows) {
#pragma unroll 16
    for (int column = warp; column < problem.rows; column += kWarps) {
      sum += static_cast<double>(problem.matrix[column * problem.stride + row]) * data.x[column];
    }
  }
  parts[warp][lane_index()] = sum;
  __syncthreads();
  if (warp != 0 || row >= problem.rows) return;
  for (int part = 1; part < kWarps; ++part) sum += parts[part][lane_index()];
  data.products[row] = sum;
}

// O(n) work after the O(n²) product, so one block does it and needs no second pass.
template <class T>
__global__ void __launch_bounds__(kThreads) certify(DenseData<T> data, Sweeper::When when) {
  if (!math::should_check(*data.state, when)) return;
  math::check(BlockTeam<kThreads>{}, math::DenseOperator<T>{data.problem}, data.islands,
              *data.state, data.x, data.products);
}

}  // namespace

template <class T>
void DenseCheck<T>::start(const Device& device, const Data& data, const StopCriteria& criteria,
                          GridPartials* partials, int blocks) {
  launch(device, together(blocks, kThreads), begin_solve<T>, data, criteria, partials);
}

template <class T>
void DenseCheck<T>::check(const Device& device, const Data& data, Sweeper::When when) {
  const int rows = data.problem.rows;
  if (data.problem.layout == Layout::row_major) {
    launch(device, {ceil_div(rows, kWarps), kThreads}, multiply_rows<T>, data, when);
  } else {
    launch(device, {ceil_div(rows, kWarpSize), kThreads}, multiply_columns<T>, data, when);
  }
  launch(device, {1, kThreads}, certify<T>, data, when);
}

template struct DenseCheck<float>;
template struct DenseCheck<double>;

}  // namespace stiction::kernels::cuda
