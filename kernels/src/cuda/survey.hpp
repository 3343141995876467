#pragma once

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/internal/batch_layout.hpp"

namespace stiction::kernels::cuda {

/// Queues BatchLayout::survey for worlds in device memory.
void survey(const Device& device, const BatchLayout& layout, int* earlier);

}  // namespace stiction::kernels::cuda
