// Many dense problems at once. A thread block takes a world through every stage, so worlds
// share no barrier, and each stops when it is done. A small world's matrix stays in shared memory,
// and every sweep streams a larger one's.

#include <algorithm>

#include "cuda/dense/kernels.hpp"
#include "cuda/dense/warp_sweep.cuh"
#include "cuda/launch.cuh"
#include "cuda/small_kernels.hpp"
#include "exec/gpu_teams.cuh"
#include "math/dense_laws.hpp"
#include "methods/check.hpp"
#include "methods/loop.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr int kMostThreads = 256;
// Caps the registers at what the sweeps need. The checks spill, but are rare.
template <class T>
constexpr int kBlocksPerMultiprocessor = 16 / sizeof(T);
// A thread loads its entries for this many rows while an update is being worked out.
constexpr int kRowsPerThread = 4;
// Two vectors of this many doubles fit in the shared memory that every card grants.
constexpr int kMostSharedRows = 2048;

/// Worlds whose matrices take up to so many bytes of shared memory, and the threads for each.
struct SizeClass {
  int bytes;
  int threads;
};

// A launch gives all its blocks the same shared memory, so each class has its own. Hopper holds 11,
// 5 and 3 of these on a multiprocessor. With fewer, their chains would leave it mostly idle.
constexpr std::array kSizeClasses{SizeClass{16 << 10, 32}, SizeClass{36 << 10, 64},
                                  SizeClass{73 << 10, 128}};
constexpr SizeClass kLargestClass = kSizeClasses.back();
constexpr int kLargestClassBlocks = 3;

template <class T>
constexpr int rows_within(int bytes) {
  int rows = 0;
  while ((rows + 1) * (rows + 1) * static_cast<int>(sizeof(T)) <= bytes) ++rows;
  return rows;
}

template <class T>
constexpr int kMostResidentRows = rows_within<T>(kLargestClass.bytes);

template <class T>
struct BatchSolve {
  math::DenseOperator<T> op{};
  math::Islands islands{};
  T* x = nullptr;
  T* sums = nullptr;
  math::Bounded<T>* laws = nullptr;  // room for any law, since this one is the largest for its rows
  Result* results = nullptr;
  int fewest_rows = 0;  // a smaller world has had an earlier launch, unless it is empty
  int shared_rows = 0;  // a world with no more fits in this launch's shared memory
};

using Team = BlockTeam<kMostThreads, /*kFull=*/false>;

/// The sweeps of a thread block over a matrix in global memory.
template <class T>
struct StreamedSweeps {
  DenseProblem<T> problem;
  T* x;
  T* sums;
  void* laws;
  SolveState& state;

  template <class L>
  __device__ void sweep_to_next_check() const {
    auto* own_laws = static_cast<L*>(laws);
    Team{}.for_each(problem.rows / L::kRows, [&](int unit) {
      own_laws[unit] = L::load(problem, unit * L::kRows, math::zero_diagonal<T>(state));
    });
    const std::int64_t sweeps = math::advance(
        Team{}, state, state.criteria.max_sweeps, [&](const math::Iteration& iteration) {
          double squared_step = 0;
          // A pass before the first only gathers the sums.
          for (int pass = iteration.index == 0 ? 0 : 1; pass < 2; ++pass)
            squared_step = sweep(own_laws, pass == 0);
          return Team::broadcast(squared_step);
        });
    if (threadIdx.x == 0) state.columns_read += sweeps * problem.rows;
    __syncthreads();
  }

  // A row's sum starts again at its own update, and then takes each column as its impulse is set:
  //
  //   sum_i = Σ_{j ≥ i} W_ij x_j(last sweep) + Σ_{j < i} W_ij x_j(this sweep)
  //
  // So no sum is split between threads, and rounding errors do not pile up over sweeps.
  template <class L>
  __device__ double sweep(const L* own_laws, bool priming) const {
    using Rows = typename L::Rows;
    __builtin_assume(__isGlobal(problem.matrix));  // Its loads may then pass the stores of sums.
    const int own_row = static_cast<int>(threadIdx.x);
    const int threads = static_cast<int>(blockDim.x);
    double squared_step = 0;
    for (int column = 0; column < problem.rows; column += L::kRows) {
      const auto entries_of = [&](int row) {
        Rows entries{};
        for (int k = 0; k < L::kRows && row < problem.rows; ++k) {
          entries[k] = problem.at(row, column + k);
        }
        return entries;
      };
      std::array<Rows, kRowsPerThread> ahead;
#pragma unroll
      for (int k = 0; k < kRowsPerThread; ++k) ahead[k] = entries_of(own_row + k * threads);

      if (own_row == 0) {
        const Rows product = unit_at<L>(sums + column);
        for (int k = 0; k < L::kRows; ++k) sums[column + k] = 0;
        if (!priming) {
          squared_step +=
              math::update_unit(own_laws[column / L::kRows], product, x, column, state.scale);
        }
      }
      __syncthreads();

      const Rows impulse = unit_at<L>(x + column);
      const auto add = [&](int row, const Rows& entries) {
        if (row >= problem.rows) return;
        T sum = sums[row];
        for (int k = 0; k < L::kRows; ++k) sum += entries[k] * impulse[k];
        sums[row] = sum;
      };
#pragma unroll
      for (int k = 0; k < kRowsPerThread; ++k) add(own_row + k * threads, ahead[k]);
      for (int row = own_row + kRowsPerThread * threads; row < problem.rows; row += threads) {
        add(row, entries_of(row));
      }
      __syncthreads();
    }
    return squared_step;
  }

  template <class L>
  __device__ static typename L::Rows unit_at(const T* first) {
    typename L::Rows rows;
    for (int k = 0; k < L::kRows; ++k) rows[k] = first[k];
    return rows;
  }
};

/// Checks a world, and calls `sweep_to_next_check(law)` with a value of its law's type, until it
/// stops. `x` is room for its impulses.
template <class T, class Sweep>
__device__ void solve_world(const BatchSolve<T>& solve, const StopCriteria& criteria,
                            math::WorldOf<math::DenseOperator<T>>& world, T* x,
                            Sweep sweep_to_next_check) {
  __shared__ alignas(SolveState) std::byte storage[sizeof(SolveState)];
  auto& state = reinterpret_cast<SolveState&>(storage);
  const Team team;
  const math::DenseOperator<T>& op = world.op;
  const math::Islands islands = solve.islands.within(op.nodes(), op.constraints(), world.first);
  world.op.form.islands = islands.labels;
  const DenseProblem<T>& problem = op.form;

  team.for_each(problem.rows, [&](int row) { x[row] = problem.impulses[row]; });
  for (math::begin_solve(team, world, islands, state, criteria); state.running;) {
    team.for_each(problem.rows, [&](int row) {
      double sum = 0;
      for (int column = 0; column < problem.rows; ++column)
        sum += static_cast<double>(problem.at(row, column)) * x[column];
      op.products[row] = sum;
    });
    math::check(team, op, islands, state, x, op.products);
    team.sync();
    if (!state.running) break;
    if (problem.law == Law::unilateral) sweep_to_next_check(math::Unilateral<T>{}, state);
    if (problem.law == Law::bounded) sweep_to_next_check(math::Bounded<T>{}, state);
    if (problem.law == Law::coulomb) sweep_to_next_check(math::Coulomb<T>{}, state);
  }
  if (team.leads()) solve.results[blockIdx.x] = result_of(state, Backend::cuda);
}

template <class T>
__global__ void __launch_bounds__(kMostThreads, kBlocksPerMultiprocessor<T>)
    solve_streamed_worlds(const __grid_constant__ BatchSolve<T> solve,
                          const __grid_constant__ StopCriteria criteria) {
  extern __shared__ double shared_numbers[];
  math::WorldOf world = solve.op.world(static_cast<int>(blockIdx.x));
  const DenseProblem<T>& problem = world.op.form;
  if (problem.rows > 0 && problem.rows < solve.fewest_rows) return;

  T* shared = reinterpret_cast<T*>(shared_numbers);
  const bool small = problem.rows <= solve.shared_rows;
  const int first = world.first.row;
  T* x = small ? shared : solve.x + first;
  T* sums = small ? shared + problem.rows : solve.sums + first;
  Team{}.distribute(problem.rows, [&](int row) { sums[row] = 0; });
  solve_world(solve, criteria, world, x, [&](auto law, SolveState& state) {
    StreamedSweeps<T>{problem, x, sums, solve.laws + first, state}
        .template sweep_to_next_check<decltype(law)>();
  });
}

/// Copies a matrix by columns, and makes the problem read the copy. A barrier must follow.
template <class T>
__device__ void move_matrix(DenseProblem<T>& problem, T* to) {
  __builtin_assume(__isGlobal(problem.matrix));  // Its loads may then pass the stores.
  const int rows = problem.rows;
  const bool by_rows = problem.layout == Layout::row_major;
#pragma unroll 16
  for (int entry = Team::rank(); entry < rows * rows; entry += Team::size()) {
    const int line = entry / rows;
    const int along = entry - line * rows;
    to[by_rows ? along * rows + line : entry] = problem.matrix[line * problem.stride + along];
  }
  problem.matrix = to;
  problem.layout = Layout::column_major;
  problem.stride = rows;
}

template <class T>
__global__ void __launch_bounds__(kLargestClass.threads, kLargestClassBlocks)
    solve_resident_worlds(const __grid_constant__ BatchSolve<T> solve,
                          const __grid_constant__ StopCriteria criteria) {
  extern __shared__ double shared_numbers[];
  math::WorldOf world = solve.op.world(static_cast<int>(blockIdx.x));
  DenseProblem<T>& problem = world.op.form;
  if (problem.rows < max(solve.fewest_rows, 1) || problem.rows > solve.shared_rows) return;

  T* x = reinterpret_cast<T*>(shared_numbers);
  move_matrix(problem, x + problem.rows);
  solve_world(solve, criteria, world, x, [&](auto law, SolveState& state) {
    if (warp_index() == 0) sweep_in_warp<decltype(law), kMostResidentRows<T>>(problem, x, state);
    __syncthreads();
  });
}

}  // namespace

template <class T>
void solve_dense_worlds(Arena& arena, const DenseData<T>& data, const StopCriteria& criteria,
                        Result* results) {
  static_assert(sizeof(math::Coulomb<T>) <= 3 * sizeof(math::Bounded<T>));
  const Device& device = arena.device();
  const BatchLayout& batch = data.problem.batch;
  BatchSolve<T> solve{{data.problem, arena.take<int>(batch.count), data.products},
                      data.islands,
                      data.x,
                      data.sums,
                      arena.take<math::Bounded<T>>(batch.rows),
                      results};
  scan_reaches(device, batch, solve.op.earlier);

  const std::size_t granted = grant_shared_memory(device, solve_resident_worlds<T>);
  for (const SizeClass& size : kSizeClasses) {
    const int rows = solve.shared_rows = rows_within<T>(size.bytes);
    const std::size_t bytes = sizeof(T) * rows * (rows + 1);
    if (bytes > granted) break;
    launch(device, {.blocks = batch.count, .threads = size.threads, .shared_bytes = bytes},
           solve_resident_worlds<T>, solve, criteria);
    solve.fewest_rows = rows + 1;
  }

  // The sizes may lie on the device, so this launch is shaped by their mean.
  const int mean = std::max(batch.rows / batch.count, solve.fewest_rows);
  const int warps = ceil_div(mean, kRowsPerThread * kWarpSize);
  const int threads = std::clamp(warps, 1, kMostThreads / kWarpSize) * kWarpSize;
  solve.shared_rows = std::min(2 * kRowsPerThread * threads, kMostSharedRows);
  launch(device,
         {.blocks = batch.count,
          .threads = threads,
          .shared_bytes = 2 * solve.shared_rows * sizeof(T)},
         solve_streamed_worlds<T>, solve, criteria);
}

template void solve_dense_worlds(Arena&, const DenseData<float>&, const StopCriteria&, Result*);
template void solve_dense_worlds(Arena&, const DenseData<double>&, const StopCriteria&, Result*);

}  // namespace stiction::kernels::cuda
