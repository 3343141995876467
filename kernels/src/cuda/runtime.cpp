#include "cuda/runtime.hpp"

#include <atomic>
#include <string>

#include "backends.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/current_device.hpp"
#include "stiction/kernels/internal/platform.hpp"

namespace stiction::kernels::cuda {
namespace {

// CUDA does not survive a fork: a child's calls fail, or wait for a lock that nobody holds.
// NOLINTBEGIN(*-non-const-global-variables): a handler of forks takes no context.
constinit std::atomic<bool> started = false;
constinit std::atomic<bool> started_by_parent = false;
// NOLINTEND(*-non-const-global-variables)

constexpr const char* kForked = "this process was forked after CUDA had started";

[[gnu::constructor]] void watch_forks() {
  platform::on_fork({.in_child = [] { started_by_parent = started.load(); }});
}

const char* cause_of_failed_start(cudaError_t status) {
  if (status == cudaSuccess) status = cudaErrorNoDevice;
  if (status != cudaErrorInsufficientDriver) return cudaGetErrorString(status);
  int version = 0;
  cudaDriverGetVersion(&version);
  return version == 0 ? "no NVIDIA driver is installed"
                      : "the NVIDIA driver is too old for the CUDA of this build";
}

}  // namespace

void require(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // The exception reports it; the caller's next CUDA call should not.
  throw DeviceError(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status));
}

CurrentDevice::CurrentDevice(const Device& device) {
  if (started_by_parent) throw DeviceError(kForked);
  int current = 0;
  require(cudaGetDevice(&current), "read the current device");
  if (current != device.index()) other_card_.emplace(device);
}

std::shared_ptr<void> make_current(const Device& device) {
  return std::make_shared<CurrentDevice>(device);
}

int device_count(const char*& why_none) noexcept {
  if (started_by_parent) {
    why_none = kForked;
    return 0;
  }
  started = true;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  cudaGetLastError();
  started = false;
  why_none = cause_of_failed_start(status);
  return 0;
}

std::string name(const Device& device) {
  cudaDeviceProp properties{};
  require(cudaGetDeviceProperties(&properties, device.index()), "read the device's name");
  return properties.name;
}

void synchronize(const Device& device) {
  const CurrentDevice current(device);
  require(cudaStreamSynchronize(device.stream()), "finish the queued work");
}

void* allocate(const Device& device, std::size_t bytes) {
  const CurrentDevice current(device);
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, bytes);
  if (status != cudaSuccess) {
    require(status, ("allocate " + std::to_string(bytes) + " bytes").c_str());
  }
  return data;
}

void release(const Device& device, void* data) noexcept {
  release_on(device, [data] { cudaFree(data); });
}

void enqueue_copy(const Device& device, const void* from, void* to, const Lines& shape) {
  const CurrentDevice current(device);
  const bool gapless = shape.from_pitch == shape.line_bytes && shape.to_pitch == shape.line_bytes;
  require(gapless ? cudaMemcpyAsync(to, from, shape.lines * shape.line_bytes, cudaMemcpyDefault,
                                    device.stream())
                  : cudaMemcpy2DAsync(to, shape.to_pitch, from, shape.from_pitch, shape.line_bytes,
                                      shape.lines, cudaMemcpyDefault, device.stream()),
          "copy memory");
}

void enqueue_fill(const Device& device, void* data, int byte, std::size_t bytes) {
  const CurrentDevice current(device);
  require(cudaMemsetAsync(data, byte, bytes, device.stream()), "clear memory");
}

}  // namespace stiction::kernels::cuda
