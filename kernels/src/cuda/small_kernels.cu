#include <cub/block/block_scan.cuh>

#include "cuda/launch.cuh"
#include "cuda/small_kernels.hpp"
#include "math/bodies/faults.hpp"
#include "methods/exact/island_lists.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr int kThreads = 1024;

struct Furthest {
  __device__ int operator()(int a, int b) const { return max(a, b); }
  __device__ math::Reach operator()(const math::Reach& a, const math::Reach& b) const {
    return math::furthest(a, b);
  }
};

__device__ int reach_of(const BatchLayout& layout, int index) { return layout.reach(index); }
using math::reach_of;

template <class Worlds, class Reach>
__global__ void __launch_bounds__(kThreads) scan_batch(Worlds worlds, int count, Reach* earlier) {
  // A batch of a few thousand worlds then waits for memory only once.
  constexpr int kWorldsPerThread = 4;
  using Scan = cub::BlockScan<Reach, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  Reach so_far{};
  for (int first = 0; first < count; first += kThreads * kWorldsPerThread) {
    const int own = first + grid_thread() * kWorldsPerThread;
    Reach reaches[kWorldsPerThread];
    for (int k = 0; k < kWorldsPerThread; ++k)
      reaches[k] = own + k < count ? reach_of(worlds, own + k) : Reach{};
    Reach all{};
    Scan(storage).ExclusiveScan(reaches, reaches, so_far, Furthest{}, all);
    for (int k = 0; k < kWorldsPerThread; ++k) {
      if (own + k < count) earlier[own + k] = reaches[k];
    }
    so_far = Furthest{}(so_far, all);
    __syncthreads();
  }
}

__global__ void write_result(const SolveState* state, Result* result) {
  *result = result_of(*state, Backend::cuda);
}

__global__ void add_each_outcome(const math::WorldOutcome* outcomes, int worlds, Method asked,
                                 Result* results) {
  if (grid_thread() < worlds) outcomes[grid_thread()].add_to(results[grid_thread()], asked);
}

}  // namespace

void scan_reaches(const Device& device, const BatchLayout& layout, int* earlier) {
  launch(device, {1, kThreads}, scan_batch<BatchLayout, int>, layout, layout.count, earlier);
}

template <class T>
void scan_reaches(const Device& device, const BodyForm<T>& form, math::Reach* earlier) {
  if (form.world_count == 1) return;
  launch(device, {1, kThreads}, scan_batch<BodyForm<T>, math::Reach>, form, form.world_count,
         earlier);
}

template void scan_reaches(const Device&, const BodyForm<float>&, math::Reach*);
template void scan_reaches(const Device&, const BodyForm<double>&, math::Reach*);

void report(const Device& device, const SolveState* state, Result* result) {
  launch(device, {}, write_result, state, result);
}

void add_outcomes(const Device& device, const math::WorldOutcome* outcomes, int worlds,
                  Method asked, Result* results) {
  launch(device, {ceil_div(worlds, kThreads), kThreads}, add_each_outcome, outcomes, worlds, asked,
         results);
}

}  // namespace stiction::kernels::cuda
