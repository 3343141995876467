#pragma once

#include <array>
#include <cstdint>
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
};

/// Queues a kernel on the device's stream. An empty grid still runs one block.
template <class... Parameters>
void launch(const Device& device, const Grid& grid, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  cudaLaunchAttribute together{};
  together.id = cudaLaunchAttributeCooperative;
  together.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(grid.blocks > 0 ? grid.blocks : 1);
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = device.stream();
  config.attrs = &together;
  config.numAttrs = grid.cooperative ? 1 : 0;
  require(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

}  // namespace stiction::kernels::cuda
