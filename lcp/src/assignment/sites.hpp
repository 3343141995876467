#pragma once

#include <optional>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction {

/// A workspace for each back end that a device allows, made when it is first needed.
template <class Site>
class Sites {
 public:
  explicit Sites(const Device& device) : device_(device) {}

  /// With Device::best(), work in host memory stays on the CPU unless it is `large`.
  Site& choose(bool touches_device, bool large) {
    const bool has_gpu = device_.backend() == Backend::cuda;
    if (touches_device && !has_gpu) {
      throw InputError("an array is in device memory, but the device is the CPU");
    }
    if (has_gpu && (touches_device || large || !device_.automatic())) {
      return gpu_ ? *gpu_ : gpu_.emplace(device_);
    }
    return cpu_ ? *cpu_ : cpu_.emplace(Device::cpu(device_.threads()));
  }

 private:
  Device device_;
  std::optional<Site> cpu_;
  std::optional<Site> gpu_;
};

}  // namespace stiction
