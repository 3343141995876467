// Vectors are cut into chunks, which are dealt out in turn to a fixed number of parts. One launch
// gives each part of each reduction a block, and a second merges the parts. The blocks of one part
// are neighbours in the grid, so they run together and share their chunks through the cache.

#include <algorithm>
#include <cub/block/block_reduce.cuh>

#include "cuda/launch.cuh"
#include "reduce_backend.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr int kThreads = 256;
// Each thread has this many loads in flight, which is what keeps the memory busy.
constexpr int kItems = 8;
constexpr int kChunk = kThreads * kItems;
// Enough to fill a large card with one reduction.
constexpr int kMostParts = 1024;

struct Merge {
  __device__ math::Tally operator()(math::Tally a, const math::Tally& b) const {
    a.merge(b);
    return a;
  }
};

/// The block's tally, in thread 0.
__device__ __forceinline__ math::Tally merge_block(const math::Tally& tally) {
  using Reduce = cub::BlockReduce<math::Tally, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  return Reduce(storage).Reduce(tally, Merge{});
}

struct TallyThread {
  template <Statistic kStatistic, class T>
  STICTION_HD static math::Tally run(const math::Operands<T>& operands, std::int64_t first) {
    math::Tally tally;
    for (; first < operands.size; first += std::int64_t{kMostParts} * kChunk) {
      std::array<T, kItems> x{};
      std::array<T, kItems> y{};
      for (int item = 0; item < kItems; ++item) {
        const std::int64_t i = first + item * kThreads;
        if (i < operands.size) x[item] = operands.x[i];
        if (i < operands.size && kStatistic == Statistic::dot) y[item] = operands.y[i];
      }
      for (int item = 0; item < kItems; ++item) {
        if (first + item * kThreads < operands.size) tally.add<kStatistic>(x[item], y[item]);
      }
    }
    return tally;
  }
};

template <class T>
__global__ void __launch_bounds__(kThreads)
    tally_parts(const __grid_constant__ math::Pass<T> pass, math::Tally* tallies) {
  const int k = static_cast<int>(blockIdx.x) % pass.count;
  const int part = static_cast<int>(blockIdx.x) / pass.count;
  const math::Operands<T> operands = pass.reductions[k];
  const std::int64_t first = part * kChunk + static_cast<int>(threadIdx.x);
  const math::Tally tally =
      merge_block(math::for_statistic<TallyThread>(operands.statistic, operands, first));
  if (threadIdx.x == 0) tallies[k * kMostParts + part] = tally;
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    merge_parts(const __grid_constant__ math::Pass<T> pass, const math::Tally* tallies, int parts,
                double* results) {
  const int k = static_cast<int>(blockIdx.x);
  math::Tally tally;
  for (int part = static_cast<int>(threadIdx.x); part < parts; part += kThreads) {
    tally.merge(tallies[k * kMostParts + part]);
  }
  tally = merge_block(tally);
  if (threadIdx.x == 0) results[k] = tally.value(pass.reductions[k].statistic);
}

template <class T>
class CudaReduceBackend final : public ReduceBackend<T> {
 public:
  explicit CudaReduceBackend(const Device& device)
      : tallies_(device, std::size_t{kMostReductions} * kMostParts) {}

  void enqueue(const math::Pass<T>& pass, double* results) override {
    const Device& device = tallies_.device();
    const CurrentDevice current(device);
    const auto parts = static_cast<int>(
        std::clamp<std::int64_t>((pass.longest + kChunk - 1) / kChunk, 1, kMostParts));
    launch(device, {parts * pass.count, kThreads}, tally_parts<T>, pass, tallies_.data());
    launch(device, {pass.count, kThreads}, merge_parts<T>, pass, tallies_.data(), parts, results);
  }

 private:
  Vector<math::Tally> tallies_;
};

}  // namespace

template <class T>
std::unique_ptr<ReduceBackend<T>> make_reduce_backend(const Device& device) {
  return std::make_unique<CudaReduceBackend<T>>(device);
}

template std::unique_ptr<ReduceBackend<float>> make_reduce_backend(const Device&);
template std::unique_ptr<ReduceBackend<double>> make_reduce_backend(const Device&);

}  // namespace stiction::kernels::cuda
