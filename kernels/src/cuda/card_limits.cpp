#include "cuda/card_limits.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "cuda/runtime.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr int kSmallMultiprocessors = 14;  // A GTX 1650's.
/// These two are for each multiprocessor.
constexpr int kSmallThreads = 1024;
constexpr int kSmallSharedBytes = 64 << 10;

bool acts_small() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): it is read once, and the library sets no variable.
  static const bool is_set = std::getenv("STICTION_SMALL_CARD") != nullptr;
  return is_set;
}

int blocks_on_small_multiprocessor(const void* kernel, int threads, std::size_t dynamic_bytes) {
  cudaFuncAttributes compiled{};
  require(cudaFuncGetAttributes(&compiled, kernel), "load a kernel");
  const auto bytes = static_cast<int>(compiled.sharedSizeBytes + dynamic_bytes);
  return std::min(kSmallThreads / threads, kSmallSharedBytes / std::max(bytes, 1));
}

}  // namespace

int attribute(const Device& device, cudaDeviceAttr which) {
  int value = 0;
  require(cudaDeviceGetAttribute(&value, which, device.index()), "read a device attribute");
  if (!acts_small()) return value;
  switch (which) {
    case cudaDevAttrMultiProcessorCount:
      return std::min(value, kSmallMultiprocessors);
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return std::min(value, kSmallSharedBytes);
    case cudaDevAttrClusterLaunch:
      return 0;
    default:
      return value;
  }
}

int blocks_per_multiprocessor(const void* kernel, int threads) {
  int blocks = 0;
  require(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, 0),
          "count the resident blocks");
  return acts_small() ? std::min(blocks, blocks_on_small_multiprocessor(kernel, threads, 0))
                      : blocks;
}

void hold_to_small_card(const void* kernel, const cudaLaunchConfig_t& launch) {
  if (!acts_small()) return;
  const auto has = [&](cudaLaunchAttributeID id) {
    return std::ranges::count(std::span(launch.attrs, launch.numAttrs), id,
                              &cudaLaunchAttribute::id) > 0;
  };
  const int resident = kSmallMultiprocessors *
                       blocks_on_small_multiprocessor(kernel, static_cast<int>(launch.blockDim.x),
                                                      launch.dynamicSmemBytes);
  const int at_once = has(cudaLaunchAttributeCooperative) ? static_cast<int>(launch.gridDim.x) : 1;
  if (at_once > resident || has(cudaLaunchAttributeClusterDimension)) {
    throw DeviceError("a launch is beyond the limits that STICTION_SMALL_CARD sets");
  }
}

}  // namespace stiction::kernels::cuda
