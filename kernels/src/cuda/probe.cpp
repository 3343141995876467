#include <cstddef>
#include <string>

#include "backends.hpp"
#include "cuda/context.hpp"
#include "cuda/empty_kernel.hpp"
#include "cuda/runtime.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::kernels::cuda {
namespace {

/// Turing's, as major * 10 + minor.
constexpr int kLeastCapability = 75;

/// Beside the context. Less would not hold the kernels and a problem that gains from a GPU.
constexpr std::size_t kLeastFreeMebibytes = 256;

std::string with_point(int major, int minor) {
  return std::to_string(major) + '.' + std::to_string(minor);
}

std::string obstacle_in_context(const std::string& capability) {
  std::size_t free = 0;
  std::size_t total = 0;
  require(cudaMemGetInfo(&free, &total), "measure the free memory");
  if (const std::size_t mebibytes = free >> 20U; mebibytes < kLeastFreeMebibytes) {
    return "its memory is full: " + std::to_string(mebibytes) + " MiB are free, and " +
           std::to_string(kLeastFreeMebibytes) + " MiB are needed";
  }
  const cudaError_t status = load_empty_kernel();
  if (status == cudaSuccess) return {};
  cudaGetLastError();
  const std::string advice =
      status == cudaErrorUnsupportedPtxVersion
          ? "the NVIDIA driver is too old to compile this build's kernels"
          : "this build's kernels do not load on compute capability " + capability;
  return advice + " (" + cudaGetErrorString(status) + ")";
}

std::string obstacle_of(const Device& device) {
  const int major = attribute(device, cudaDevAttrComputeCapabilityMajor);
  const int minor = attribute(device, cudaDevAttrComputeCapabilityMinor);
  const std::string capability = with_point(major, minor);
  if (10 * major + minor < kLeastCapability) {
    return "it is too old: its compute capability is " + capability + ", and " +
           with_point(kLeastCapability / 10, kLeastCapability % 10) + " is needed";
  }
  if (has_primary_context(device)) {
    const PrimaryContext context(device);
    return obstacle_in_context(capability);
  }
  // The program may work on another card, or have only small problems, so no context must stay.
  const TemporaryContext context(device);
  return obstacle_in_context(capability);
}

}  // namespace

std::string probe(const Device& device) {
  std::string obstacle;
  try {
    obstacle = obstacle_of(device);
  } catch (const DeviceError& error) {
    obstacle = error.what();
  }
  if (obstacle.empty()) return {};
  return "GPU " + std::to_string(device.index()) + " cannot be used: " + obstacle;
}

}  // namespace stiction::kernels::cuda
