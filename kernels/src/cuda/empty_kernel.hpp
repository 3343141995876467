#pragma once

#include <cuda_runtime_api.h>

namespace stiction::kernels::cuda {

/// Loads a kernel into the current context. It is compiled for the same cards as all the others.
cudaError_t load_empty_kernel();

}  // namespace stiction::kernels::cuda
