#include "cuda/runtime.hpp"

#include <string>

#include "backends.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::kernels::cuda {

void require(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // The exception reports it; the caller's next CUDA call should not.
  throw DeviceError(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status));
}

CurrentDevice::CurrentDevice(const Device& device) : index_(device.index()) {
  require(cudaGetDevice(&previous_), "read the current device");
  if (previous_ != index_) require(cudaSetDevice(index_), "select the device");
}

CurrentDevice::~CurrentDevice() {
  if (previous_ != index_) cudaSetDevice(previous_);
}

int attribute(const Device& device, cudaDeviceAttr which) {
  int value = 0;
  require(cudaDeviceGetAttribute(&value, which, device.index()), "read a device attribute");
  return value;
}

int device_count(const char*& why_none) noexcept {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  cudaGetLastError();
  why_none = status == cudaErrorInsufficientDriver ? "the NVIDIA driver is missing or too old"
                                                   : cudaGetErrorString(status);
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

// cudaFree finds the card from the pointer.
void release(const Device& /*device*/, void* data) noexcept { cudaFree(data); }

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
