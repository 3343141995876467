#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

#include "cuda/runtime.hpp"

namespace stiction::kernels::cuda {

__host__ __device__ constexpr int ceil_div(int count, int size) {
  return (count + size - 1) / size;
}

__device__ __forceinline__ int grid_thread() {
  return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

struct Grid {
  int blocks = 1;
  int threads = 1;
  /// All blocks run at once or the launch fails, so that they may wait for each other.
  bool cooperative = false;
  std::size_t shared_bytes = 0;
  /// Blocks in a cluster, on cards that have them. It must divide `blocks`.
  int cluster = 1;
};

/// The grid of a GridTeam.
inline Grid together(int blocks, int threads) {
  return {blocks, threads, /*cooperative=*/blocks > 1};
}

/// A Grid as the CUDA runtime takes it. An empty grid still has one block.
class LaunchConfig : public cudaLaunchConfig_t {
 public:
  LaunchConfig(const Device& device, const Grid& grid) : cudaLaunchConfig_t{} {
    gridDim = dim3(grid.blocks > 0 ? grid.blocks : 1);
    blockDim = dim3(grid.threads);
    dynamicSmemBytes = grid.shared_bytes;
    stream = device.stream();
    attrs = attributes_.data();
    if (grid.cooperative) {
      attrs[numAttrs].id = cudaLaunchAttributeCooperative;
      attrs[numAttrs++].val.cooperative = 1;
    }
    if (grid.cluster > 1) {
      attrs[numAttrs].id = cudaLaunchAttributeClusterDimension;
      attrs[numAttrs++].val.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
    }
  }
  LaunchConfig(const LaunchConfig&) = delete;
  LaunchConfig& operator=(const LaunchConfig&) = delete;

 private:
  std::array<cudaLaunchAttribute, 2> attributes_{};
};

/// Queues a kernel on the device's stream.
template <class... Parameters>
void launch(const Device& device, const Grid& grid, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  const LaunchConfig config(device, grid);
  hold_to_small_card(reinterpret_cast<const void*>(kernel), config);
  require(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

/// How many blocks of a kernel the card runs at once, with up to `most` on each multiprocessor.
template <class... Parameters>
int resident_blocks(const Device& device, void (*kernel)(Parameters...), int threads,
                    int most = std::numeric_limits<int>::max()) {
  return std::min(blocks_per_multiprocessor(reinterpret_cast<const void*>(kernel), threads), most) *
         attribute(device, cudaDevAttrMultiProcessorCount);
}

/// Lets a kernel have all the dynamic shared memory that the card offers, and returns those bytes.
/// Solvers on other threads set the same limit, so it must not depend on the launch.
template <class Kernel>
std::size_t grant_shared_memory(const Device& device, Kernel kernel) {
  cudaFuncAttributes compiled{};
  require(cudaFuncGetAttributes(&compiled, kernel), "load a kernel");
  const int bytes = attribute(device, cudaDevAttrMaxSharedMemoryPerBlockOptin) -
                    static_cast<int>(compiled.sharedSizeBytes);
  require(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
          "reserve shared memory");
  return bytes;
}

}  // namespace stiction::kernels::cuda
