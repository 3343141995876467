#pragma once

#include <memory>

#include "stiction/kernels/device.hpp"

namespace stiction::kernels::cuda {

/// Makes a GPU the thread's current one, for other libraries too, while the result lives.
std::shared_ptr<void> make_current(const Device& device);

}  // namespace stiction::kernels::cuda
