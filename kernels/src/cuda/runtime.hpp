#pragma once

#include <cuda_runtime_api.h>

#include <exception>
#include <optional>

#include "cuda/card_limits.hpp"
#include "cuda/context.hpp"
#include "stiction/kernels/device.hpp"

namespace stiction::kernels::cuda {

/// Throws DeviceError, naming the `action` that failed, unless `status` is success.
void require(cudaError_t status, const char* action);

/// Makes a device's card the current one, and gives the caller's back at the end of the scope.
/// Every call that needs a context belongs in one, or else it may open a context on card 0.
class CurrentDevice {
 public:
  explicit CurrentDevice(const Device& device);

 private:
  std::optional<PrimaryContext> other_card_;
};

/// Runs `release` with the device current. If CUDA has failed or shut down, nothing is left to
/// free.
template <class Release>
void release_on(const Device& device, const Release& release) noexcept {
  try {
    const CurrentDevice current(device);
    release();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace stiction::kernels::cuda
