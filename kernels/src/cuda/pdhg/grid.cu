// PDHG as one persistent kernel. Every block keeps its own copy of the state, and moves it on by
// the same sums, so all agree on each restart without a word between them.

#include "cuda/pdhg/sweep.cuh"
#include "methods/pdhg/rules.hpp"

namespace stiction::kernels::cuda {
namespace {

using math::PdhgSums;
static_assert(PdhgGrid<float>::kLanes == kWarpSize);

struct BlockState {
  PdhgState state;
  math::PdhgVerdict verdict;
};

/// Half an iteration. It `records` T(z) and T(z) − z for a check.
template <class Exchange, class T, class Step, class Receive>
__device__ __forceinline__ void update(const PdhgSide<T>& side, const PdhgSide<T>& other,
                                       const Step& step, bool records, std::uint32_t turn,
                                       int& expired, Receive receive) {
  const math::PdhgVectors<T>& vectors = side.vectors;
  const auto load = [&](int k) {
    return math::PdhgLine<T>{
        vectors.current[k],
        vectors.anchor[k],
        side.nonnegative ? 0 : __ldg(vectors.lower + k),
        side.nonnegative ? std::numeric_limits<T>::infinity() : __ldg(vectors.upper + k),
        Step::kHasCost ? __ldg(vectors.cost + k) : 0,
        vectors.pace[k]};
  };
  const auto finish = [&](int k, const math::PdhgLine<T>& line, T product) {
    const math::PdhgUpdate<T> next = step(line, product);
    Exchange::publish(side, other, k, next.current, turn);
    vectors.current[k] = next.current;
    if (!records) return;
    vectors.image[k] = next.image;
    vectors.move[k] = next.move;
  };
  sweep<Exchange>(side, false, turn, expired, receive, load, finish);
}

/// Runs `count` iterations, in the turns after `turn`.
template <class Exchange, class T>
__device__ __forceinline__ void iterate(const PdhgSolve<T>& solve, const PdhgState& state,
                                        int count, std::uint32_t turn) {
  int& expired = solve.report->expired;
  auto primal = math::PrimalStep<T>::after(state, state.iterations);
  auto dual = math::DualStep<T>::after(state, state.iterations);
  const auto recorded = static_cast<int>(state.next_check - state.iterations) - 1;
  for (int k = 0; k < count; ++k, turn += 2) {
    update<Exchange>(solve.x, solve.y, primal, k == recorded, turn + 1, expired, [&] {
      return k == 0 ? Exchange::fetch(solve.x, solve.y.vectors.current)
                    : Exchange::await(solve.x, solve.y, turn, expired);
    });
    update<Exchange>(solve.y, solve.x, dual, k == recorded, turn + 2, expired,
                     [&] { return Exchange::await(solve.y, solve.x, turn + 1, expired); });
    primal.w = dual.w;
    dual.w = math::halpern_weight<T>(state, state.iterations + k + 2);
  }
}

/// What a check's product leaves in each line's `product`.
enum class Product : std::uint8_t {
  plain,
  magnitudes,
  /// Nothing. The residual that is there is judged against the magnitudes.
  relative_error,
};

/// Leaves the products of both sides with one of the other side's vectors, in the turn after
/// `turn`, and ends with a sync. Checks are rare, so they all share this one copy of the sweep.
/// Returns this thread's error_powers of the columns and of the rows, if it has any.
template <class Exchange, class T>
__device__ __noinline__ double2 multiply(const PdhgSolve<T>& solve,
                                         T* math::PdhgVectors<T>::*vector, Product kind,
                                         const PdhgUnits& units, std::uint32_t turn) {
  double2 errors{0, 0};
#pragma unroll 1
  for (int rows = 0; rows < 2; ++rows) {
    const PdhgSide<T>& side = rows == 0 ? solve.x : solve.y;
    const T* source = (rows == 0 ? solve.y : solve.x).vectors.*vector;
    errors = {errors.y, 0};
    sweep<Exchange>(
        side, kind != Product::plain, turn + 1, solve.report->expired,
        [&] { return Exchange::fetch(side, source); }, [](int) { return 0; },
        [&](int k, int, T product) {
          if (kind == Product::relative_error) {
            errors.y += math::error_power(units, side.vectors, k, product);
          } else {
            side.vectors.product[k] = product;
          }
        });
  }
  sync_grid();
  return errors;
}

template <class T, class Work>
__device__ __forceinline__ void for_each_line(const PdhgSide<T>& side, Work work) {
  const int threads = static_cast<int>(gridDim.x) * kPdhgThreads;
#pragma unroll 1
  for (int k = grid_thread(); k < side.lines; k += threads) work(side.vectors, k);
}

constexpr int kTurnsPerCheck = 4;

// Not inlined, so that its many sums take no registers from the iteration.
template <class Exchange, class T>
__device__ __noinline__ void check(const PdhgSolve<T>& solve, BlockState& shared, int iterations,
                                   std::uint32_t turn) {
  using Vectors = math::PdhgVectors<T>;
  PdhgSums sums;
  const PdhgUnits& units = shared.state.units;
  sync_grid();
  multiply<Exchange>(solve, &Vectors::image, Product::plain, units, turn);
  for_each_line(solve.x,
                [&](const Vectors& x, int j) { math::measure_column_image(sums, units, x, j); });
  for_each_line(solve.y,
                [&](const Vectors& y, int i) { math::measure_row_image(sums, units, y, i); });
  sync_grid();
  const double2 errors =
      multiply<Exchange>(solve, &Vectors::image, Product::relative_error, units, turn + 1);
  sums[PdhgSums::column_errors] = errors.x;
  sums[PdhgSums::row_errors] = errors.y;
  multiply<Exchange>(solve, &Vectors::move, Product::plain, units, turn + 2);
  for_each_line(solve.x,
                [&](const Vectors& x, int j) { math::measure_column_move(sums, units, x, j); });
  for_each_line(solve.y,
                [&](const Vectors& y, int i) { math::measure_row_move(sums, units, y, i); });
  const auto& totals = PdhgTeam(solve.partials).combine_sums(sums.terms);

  if (threadIdx.x == 0) {
    shared.state.iterations += iterations;
    shared.verdict = math::update_status(shared.state, PdhgSums{totals});
  }
  __syncthreads();
  const math::PdhgVerdict& verdict = shared.verdict;
  if (!verdict.keep && !verdict.retreat && !verdict.restart) return;
  for_each_line(solve.x,
                [&](const Vectors& x, int j) { carry_out(verdict, verdict.x_travel, x, j); });
  for_each_line(solve.y,
                [&](const Vectors& y, int i) { carry_out(verdict, verdict.y_travel, y, i); });
  if (verdict.restart) {
    sync_grid();
    multiply<Exchange>(solve, &Vectors::reach, Product::magnitudes, units, turn + 3);
    for_each_line(solve.x, [](const Vectors& x, int j) { math::set_pace(x, j); });
    for_each_line(solve.y, [](const Vectors& y, int i) { math::set_pace(y, i); });
  }
  sync_grid();
}

template <class Exchange, class T>
__global__ void __launch_bounds__(kPdhgThreads, Exchange::kBlocksPerMultiprocessor)
    run_pdhg(const __grid_constant__ PdhgSolve<T> solve, const __grid_constant__ PdhgReport last,
             std::int64_t iterations) {
  alignas(BlockState) __shared__ std::byte storage[sizeof(BlockState)];
  auto& shared = reinterpret_cast<BlockState&>(storage);
  PdhgState& state = shared.state;
  if (threadIdx.x == 0) state = last.state;
  if (!last.begun) {
    for_each_line(solve.x, [](const auto& x, int j) { x.begin(j); });
    for_each_line(solve.y, [](const auto& y, int i) { y.begin(i); });
  }
  sync_grid();

  std::uint32_t turn = last.turn;
  while (iterations > 0 && state.running) {
    const std::int64_t until_check = state.next_check - state.iterations;
    const auto count = static_cast<int>(std::min(iterations, until_check));
    iterate<Exchange>(solve, state, count, turn);
    turn += 2 * count;
    iterations -= count;
    if (count < until_check) {
      __syncthreads();
      if (threadIdx.x == 0) state.iterations += count;
      break;
    }
    check<Exchange>(solve, shared, count, turn);
    turn += kTurnsPerCheck;
  }
  if (grid_thread() != 0) return;
  solve.report->state = state;
  solve.report->turn = turn;
  solve.report->begun = true;
}

}  // namespace

template <class T>
PdhgResidency PdhgGrid<T>::residency(const Device& device) {
  const CurrentDevice current(device);
  const int multiprocessors = attribute(device, cudaDevAttrMultiProcessorCount);
  return {multiprocessors, resident_blocks(device, run_pdhg<Streaming<T>, T>, kPdhgThreads),
          grant_shared_memory(device, run_pdhg<HaloExchange<T>, T>)};
}

template <class T>
void PdhgGrid<T>::run(const Device& device, const PdhgSolve<T>& solve, const PdhgReport& last,
                      std::int64_t iterations) {
  const CurrentDevice current(device);
  launch(device, {solve.blocks, kPdhgThreads, solve.blocks > 1, solve.shared_bytes},
         solve.by_halos ? run_pdhg<HaloExchange<T>, T> : run_pdhg<Streaming<T>, T>, solve, last,
         iterations);
}

template struct PdhgGrid<float>;
template struct PdhgGrid<double>;

}  // namespace stiction::kernels::cuda
