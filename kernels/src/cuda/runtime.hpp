#pragma once

#include <cuda_runtime_api.h>

#include "stiction/kernels/device.hpp"

namespace stiction::kernels::cuda {

/// Throws DeviceError, naming the `action` that failed, unless `status` is success.
void require(cudaError_t status, const char* action);

/// Makes a device's card the current one, and gives the caller's back at the end of the scope.
class CurrentDevice {
 public:
  explicit CurrentDevice(const Device& device);
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice();

 private:
  int previous_ = 0;
  int index_;
};

int attribute(const Device& device, cudaDeviceAttr which);

}  // namespace stiction::kernels::cuda
