#pragma once

// What a card allows a launch. With STICTION_SMALL_CARD set in the environment, these answer as a
// small Turing would, so that tests on any card take the paths that such a one needs.

#include <cuda_runtime_api.h>

#include "stiction/kernels/device.hpp"

namespace stiction::kernels::cuda {

int attribute(const Device& device, cudaDeviceAttr which);

/// How many blocks of a kernel without dynamic shared memory fit on one multiprocessor.
int blocks_per_multiprocessor(const void* kernel, int threads);

/// Under STICTION_SMALL_CARD, throws DeviceError for a launch that such a card would refuse.
void hold_to_small_card(const void* kernel, const cudaLaunchConfig_t& launch);

}  // namespace stiction::kernels::cuda
