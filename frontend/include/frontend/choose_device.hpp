#pragma once

#include <string>

#include "stiction/kernels/device.hpp"

namespace stiction::frontend {

/// `name` is auto, cpu or cuda.
inline Device choose_device(const std::string& name, int threads) {
  if (name == "cpu") return Device::cpu(threads);
  if (name == "cuda") return Device::cuda();
  return Device::best(threads);
}

}  // namespace stiction::frontend
