// Many dense problems in one launch. A thread block takes a world through every stage, so worlds
// share no barrier, and each stops when it is done.

#include <algorithm>

#include "cuda/dense/kernels.hpp"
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

template <class T>
struct BatchSolve {
  math::DenseOperator<T> op{};
  math::Islands islands{};
  T* x = nullptr;
  T* sums = nullptr;
  math::Bounded<T>* laws = nullptr;  // room for any law, since this one is the largest for its rows
  Result* results = nullptr;
  int shared_rows = 0;  // a world with no more keeps x and its sums in shared memory
};

using Team = BlockTeam<kMostThreads, /*kFull=*/false>;

/// One world in the hands of a thread block.
template <class T>
struct WorldSolve {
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

template <class T>
__global__ void __launch_bounds__(kMostThreads, kBlocksPerMultiprocessor<T>)
    solve_each_dense_world(const __grid_constant__ BatchSolve<T> solve,
                           const __grid_constant__ StopCriteria criteria) {
  extern __shared__ double shared_vectors[];
  __shared__ alignas(SolveState) std::byte storage[sizeof(SolveState)];
  auto& state = reinterpret_cast<SolveState&>(storage);
  const Team team;
  math::WorldOf world = solve.op.world(static_cast<int>(blockIdx.x));
  const math::DenseOperator<T>& op = world.op;
  const math::Islands islands = solve.islands.within(op.nodes(), op.constraints(), world.first);
  world.op.form.islands = islands.labels;
  const DenseProblem<T>& problem = op.form;

  T* shared = reinterpret_cast<T*>(shared_vectors);
  const bool small = problem.rows <= solve.shared_rows;
  const int first = world.first.row;
  const WorldSolve<T> sweeps{problem, small ? shared : solve.x + first,
                             small ? shared + problem.rows : solve.sums + first, solve.laws + first,
                             state};
  team.distribute(problem.rows, [&](int row) {
    sweeps.x[row] = problem.impulses[row];
    sweeps.sums[row] = 0;
  });
  for (math::begin_solve(team, world, islands, state, criteria); state.running;) {
    team.for_each(problem.rows, [&](int row) {
      double sum = 0;
      for (int column = 0; column < problem.rows; ++column)
        sum += static_cast<double>(problem.at(row, column)) * sweeps.x[column];
      op.products[row] = sum;
    });
    math::check(team, op, islands, state, sweeps.x, op.products);
    team.sync();
    if (!state.running) break;
    if (problem.law == Law::unilateral) sweeps.template sweep_to_next_check<math::Unilateral<T>>();
    if (problem.law == Law::bounded) sweeps.template sweep_to_next_check<math::Bounded<T>>();
    if (problem.law == Law::coulomb) sweeps.template sweep_to_next_check<math::Coulomb<T>>();
  }
  if (team.leads()) solve.results[blockIdx.x] = result_of(state, Backend::cuda);
}

}  // namespace

// The sizes may lie on the device, so the launch is shaped by their mean.
template <class T>
void solve_dense_worlds(Arena& arena, const DenseData<T>& data, const StopCriteria& criteria,
                        Result* results) {
  static_assert(sizeof(math::Coulomb<T>) <= 3 * sizeof(math::Bounded<T>));
  const BatchLayout& batch = data.problem.batch;
  const int warps = ceil_div(batch.rows / batch.count, kRowsPerThread * kWarpSize);
  const int threads = std::clamp(warps, 1, kMostThreads / kWarpSize) * kWarpSize;
  const int shared_rows = std::min(2 * kRowsPerThread * threads, kMostSharedRows);
  const BatchSolve<T> solve{{data.problem, arena.take<int>(batch.count), data.products},
                            data.islands,
                            data.x,
                            data.sums,
                            arena.take<math::Bounded<T>>(batch.rows),
                            results,
                            shared_rows};
  scan_reaches(arena.device(), batch, solve.op.earlier);
  launch(arena.device(),
         {.blocks = batch.count, .threads = threads, .shared_bytes = 2 * shared_rows * sizeof(T)},
         solve_each_dense_world<T>, solve, criteria);
}

template void solve_dense_worlds(Arena&, const DenseData<float>&, const StopCriteria&, Result*);
template void solve_dense_worlds(Arena&, const DenseData<double>&, const StopCriteria&, Result*);

}  // namespace stiction::kernels::cuda
