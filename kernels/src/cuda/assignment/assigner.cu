#include "backends.hpp"
#include "cuda/assignment/forests.cuh"
#include "cuda/launch.cuh"
#include "math/assignment/batch.hpp"
#include "math/assignment/row_minima.hpp"
#include "math/assignment/update.hpp"
#include "stiction/kernels/internal/assignment.hpp"

namespace stiction::kernels::cuda {
namespace {

using hungarian::RowMinima;
using hungarian::State;

// What takes a few steps for each row or column is done by one block.
constexpr int kSetupThreads = 512;
using SetupTeam = BlockTeam<kSetupThreads>;

constexpr int kRowThreads = 256;
constexpr int kBatchThreads = 128;

__global__ void __launch_bounds__(kSetupThreads) clear_kernel(int columns, State state) {
  clear(SetupTeam{}, columns, state);
}

template <class T>
__global__ void __launch_bounds__(kSetupThreads)
    adopt_kernel(Costs<T> costs, State state, MatchingForm earlier) {
  adopt(SetupTeam{}, costs, state, earlier);
}

template <class T>
__global__ void __launch_bounds__(kSetupThreads)
    release_kernel(Costs<T> costs, State state, RowMinima minima) {
  minima.record(SetupTeam{}, costs, state);
  release_loose_rows(SetupTeam{}, costs, state);
}

template <class T>
__global__ void __launch_bounds__(kSetupThreads)
    forget_kernel(Costs<T> costs, State state, RowMinima minima) {
  minima.forget_if_a_price_rose(SetupTeam{}, costs, state);
}

/// A block for each row.
template <class T>
__global__ void __launch_bounds__(kRowThreads)
    least_kernel(Costs<T> costs, State state, RowMinima minima) {
  const auto row = static_cast<int>(blockIdx.x);
  const double least =
      minima.holds(costs, state, row)
          ? minima.least[row]
          : hungarian::least_in_row(BlockTeam<kRowThreads>{}, costs, state.price.high, row);
  if (threadIdx.x == 0) state.least[row] = least;
}

template <class T>
__global__ void __launch_bounds__(kSetupThreads)
    judge_kernel(Costs<T> costs, State state, AssignmentVerdict* verdict) {
  const AssignmentVerdict found = check_optimality(SetupTeam{}, costs, state);
  if (threadIdx.x == 0) *verdict = found;
}

template <class T>
__global__ void __launch_bounds__(kSetupThreads)
    deliver_kernel(Costs<T> costs, State state, Status status, MatchingForm matching) {
  deliver(SetupTeam{}, costs, state, status, matching);
}

/// Where each problem begins. A thread sums a run of shapes, and then follows the runs before it.
__global__ void __launch_bounds__(kSetupThreads)
    starts_kernel(const AssignmentShape* shapes, int count, BatchExtent* starts) {
  using hungarian::extent_of;
  using hungarian::joined;
  __shared__ alignas(BatchExtent) unsigned char storage[kSetupThreads * sizeof(BatchExtent)];
  auto* const ends = reinterpret_cast<BatchExtent*>(storage);
  const int rank = SetupTeam::rank();
  const int first = min(rank * ceil_div(count, kSetupThreads), count);
  const int last = min(first + ceil_div(count, kSetupThreads), count);
  BatchExtent extent;
  for (int index = first; index < last; ++index) extent = joined(extent, extent_of(shapes[index]));
  for (int offset = 1; offset < kSetupThreads; offset *= 2) {
    ends[rank] = extent;
    SetupTeam::sync();
    if (rank >= offset) extent = joined(ends[rank - offset], extent);
    SetupTeam::sync();
  }
  ends[rank] = extent;
  SetupTeam::sync();
  extent = rank > 0 ? ends[rank - 1] : BatchExtent{};
  for (int index = first; index < last; ++index) {
    starts[index] = extent;
    extent = joined(extent, extent_of(shapes[index]));
  }
}

struct WarpSearches {
  static constexpr Backend kBackend = Backend::cuda;

  template <class T>
  static __device__ int assign(const Costs<T>& costs, const State& state) {
    return hungarian::assign_all<double>(LaneTeam(), costs, state);
  }

  template <class T>
  static __device__ AssignmentVerdict check(const Costs<T>& costs, const State& state) {
    for (int row = 0; row < costs.rows; ++row) {
      const double least = hungarian::least_in_row(LaneTeam(), costs, state.price.high, row);
      if (lane_index() == 0) state.least[row] = least;
    }
    LaneTeam().sync();
    return hungarian::check_optimality(LaneTeam(), costs, state);
  }
};

/// A warp for each problem.
template <class T>
__global__ void __launch_bounds__(kBatchThreads, 6)
    batch_kernel(AssignmentBatchForm<T> batch, const BatchExtent* starts, State states,
                 Result* results) {
  const int index = static_cast<int>(blockIdx.x) * (kBatchThreads / kWarpSize) + warp_index();
  if (index >= batch.count) return;
  const Result result = hungarian::solve_in_batch(LaneTeam(), WarpSearches{}, batch,
                                                  batch.shapes[index], starts[index], states);
  if (lane_index() == 0) results[index] = result;
}

template <class T>
class CudaAssigner final : public Assigner<T> {
 public:
  explicit CudaAssigner(const Device& device) : device_(device) {}

  void start(const Costs<T>& costs, Digits digits) override {
    const CurrentDevice current(device_);
    costs_ = costs;
    forests_.start(costs, digits);
    minima_ = {};
    state_ = storage_.reserve(costs.columns);
    launch(device_, {1, kSetupThreads}, clear_kernel, costs.columns, state_);
  }

  void resume(const MatchingForm& earlier) override {
    const CurrentDevice current(device_);
    launch(device_, {1, kSetupThreads}, adopt_kernel<T>, costs_, state_, earlier);
    find_least();
    minima_ = RowMinima::in(minima_storage_, costs_.columns);
    launch(device_, {1, kSetupThreads}, release_kernel<T>, costs_, state_, minima_);
  }

  AssignmentStanding advance(int most_searches) override {
    const CurrentDevice current(device_);
    return forests_.advance(costs_, state_, most_searches);
  }

  AssignmentVerdict check() override {
    const CurrentDevice current(device_);
    if (minima_.least != nullptr) {
      launch(device_, {1, kSetupThreads}, forget_kernel<T>, costs_, state_, minima_);
    }
    find_least();
    launch(device_, {1, kSetupThreads}, judge_kernel<T>, costs_, state_, verdict_.data());
    AssignmentVerdict verdict;
    verdict_.copy_to({&verdict, 1});
    return verdict;
  }

  void finish(Status status, const MatchingForm& matching) override {
    const CurrentDevice current(device_);
    launch(device_, {1, kSetupThreads}, deliver_kernel<T>, costs_, state_, status, matching);
  }

  void solve(const AssignmentBatchForm<T>& batch, Result* results) override {
    const CurrentDevice current(device_);
    const State states = batch_storage_.reserve(batch.capacity.rows + batch.capacity.columns);
    starts_.reset(batch.count);
    launch(device_, {1, kSetupThreads}, starts_kernel, batch.shapes, batch.count, starts_.data());
    launch(device_, {ceil_div(batch.count, kBatchThreads / kWarpSize), kBatchThreads},
           batch_kernel<T>, batch, starts_.data(), states, results);
  }

 private:
  void find_least() {
    if (costs_.rows == 0) return;
    launch(device_, {costs_.rows, kRowThreads}, least_kernel<T>, costs_, state_, minima_);
  }

  Device device_;
  Costs<T> costs_{};
  State state_{};
  hungarian::StateStorage storage_{device_};
  RowMinima minima_{};
  Vector<double> minima_storage_{device_};
  Forests<T> forests_{device_};
  Vector<AssignmentVerdict> verdict_{device_, 1};
  // Apart from the other, so that a large solve does not move what a captured graph uses.
  hungarian::StateStorage batch_storage_{device_};
  Vector<BatchExtent> starts_{device_};
};

}  // namespace

STICTION_PROVIDE(Assigner, automatic, CudaAssigner)

}  // namespace stiction::kernels::cuda
