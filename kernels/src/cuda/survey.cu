#include <cub/block/block_scan.cuh>

#include "cuda/launch.cuh"
#include "cuda/survey.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr int kThreads = 1024;
// A batch of a few thousand worlds then waits for memory only once.
constexpr int kWorldsPerThread = 4;

__global__ void __launch_bounds__(kThreads) survey_batch(BatchLayout layout, int* earlier) {
  using Scan = cub::BlockScan<int, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  const auto further = [](int a, int b) { return max(a, b); };
  for (int first = 0, so_far = 0; first < layout.count; first += kThreads * kWorldsPerThread) {
    const int own = first + grid_thread() * kWorldsPerThread;
    int reaches[kWorldsPerThread];
    for (int k = 0; k < kWorldsPerThread; ++k) {
      reaches[k] = own + k < layout.count ? layout.reach(own + k) : 0;
    }
    int all = 0;
    Scan(storage).ExclusiveScan(reaches, reaches, so_far, further, all);
    for (int k = 0; k < kWorldsPerThread; ++k) {
      if (own + k < layout.count) earlier[own + k] = reaches[k];
    }
    so_far = max(so_far, all);
    __syncthreads();
  }
}

}  // namespace

void survey(const Device& device, const BatchLayout& layout, int* earlier) {
  launch(device, {1, kThreads}, survey_batch, layout, earlier);
}

}  // namespace stiction::kernels::cuda
