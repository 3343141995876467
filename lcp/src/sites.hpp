#pragma once

#include <optional>

#include "messages.hpp"
#include "stiction/kernels/device.hpp"

namespace stiction {

/// A workspace for each back end that a device allows, made when it is first needed.
template <class Site>
class Sites {
 public:
  explicit Sites(const Device& device) : device_(device) {}

  void require_reach(bool touches_device) const {
    require_that(!touches_device || device_.backend() == Backend::cuda,
                 "an array is in device memory, but the device is the CPU");
  }

  /// With Device::best(), work in host memory stays on the CPU unless it is `large`.
  /// A new site is made of its device and of the `rest`.
  Site& choose(bool touches_device, bool large, const auto&... rest) {
    require_reach(touches_device);
    if (device_.backend() == Backend::cuda && (touches_device || large || !device_.automatic())) {
      return gpu_ ? *gpu_ : gpu_.emplace(device_, rest...);
    }
    return cpu_ ? *cpu_ : cpu_.emplace(Device::cpu(device_.threads()), rest...);
  }

 private:
  Device device_;
  std::optional<Site> cpu_;
  std::optional<Site> gpu_;
};

}  // namespace stiction
