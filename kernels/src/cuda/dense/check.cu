// The float64 certificate of a dense solve, and its first and last steps.

#include <cub/block/block_reduce.cuh>

#include "cuda/dense/kernels.hpp"
#include "cuda/launch.cuh"
#include "cuda/warp.cuh"
#include "math/dense_certificate.hpp"
#include "math/stopping.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr int kThreads = 512;
constexpr int kWarps = kThreads / kWarpSize;

template <class T>
__global__ void begin_solve(DenseState<T> state, const T* warm_start, Goal goal) {
  const int row = grid_thread();
  if (row < state.problem.rows) state.x[row] = warm_start[row];
  if (row == 0) {
    *state.course = Course{.goal = goal};
    *state.squared_step = 0;
  }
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

struct Merge {
  __device__ math::Certificate operator()(math::Certificate a, const math::Certificate& b) const {
    a.merge(b);
    return a;
  }
};

// O(n) work after the O(n²) product, so one block does it and needs no second pass.
template <class T>
__global__ void __launch_bounds__(kThreads) certify(DenseState<T> state, Sweeper::When when) {
  if (!math::should_check(*state.course, when)) return;
  using Reduce = cub::BlockReduce<math::Certificate, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  const DenseProblem<T>& problem = state.problem;
  const auto product = [&state](int row) { return state.products[row]; };

  math::Certificate certificate;
  const int units = problem.rows / math::rows_per_unit(problem.law);
  for (int unit = grid_thread(); unit < units; unit += kThreads) {
    math::certify_unit(certificate, problem, *state.course, state.x, product, unit);
  }
  certificate = Reduce(storage).Reduce(certificate, Merge{});
  const bool keep = threadIdx.x == 0 && math::judge(*state.course, certificate);
  if (__syncthreads_or(keep) == 0) return;
  for (int row = grid_thread(); row < problem.rows; row += kThreads) state.best[row] = state.x[row];
}

template <class T>
__global__ void end_solve(DenseState<T> state, T* impulses, Result* result) {
  const int row = grid_thread();
  const bool valid = state.course->fault.kind == Fault::Kind::none;
  if (valid && row < state.problem.rows) impulses[row] = state.best[row];
  if (row == 0 && result != nullptr) *result = result_of(*state.course, Backend::cuda);
}

}  // namespace

template <class T>
void DenseCheck<T>::start(const Device& device, const State& state, const T* warm_start,
                          const Goal& goal) {
  launch(device, {ceil_div(state.problem.rows, kThreads), kThreads}, begin_solve<T>, state,
         warm_start, goal);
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

template <class T>
void DenseCheck<T>::finish(const Device& device, const State& state, T* impulses, Result* result) {
  launch(device, {ceil_div(state.problem.rows, kThreads), kThreads}, end_solve<T>, state, impulses,
         result);
}

template struct DenseCheck<float>;
template struct DenseCheck<double>;

}  // namespace stiction::kernels::cuda
