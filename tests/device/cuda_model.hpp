#pragma once

// What NVIDIA's documentation says of contexts since CUDA 12, for one thread:
// - The runtime works on the context at the top of the driver's stack, and cudaGetDevice names its
//   card. With an empty stack, it names card 0.
// - A call that needs a context, and finds none, opens the primary one of card 0.
// - cudaSetDevice and cudaInitDevice open a primary context at once.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <vector>

namespace stiction::testing {

struct ModelCard {
  int major = 9;
  int minor = 0;
  std::size_t free_mebibytes = 80'000;
  cudaError_t loading = cudaSuccess;
  bool opens = true;

  int primary_holders = 0;
  bool runtime_holds_primary = false;
  int other_contexts = 0;
  int contexts_ever = 0;
  int allocations = 0;
};

struct CudaModel {
  cudaError_t start = cudaSuccess;
  int driver_version = CUDART_VERSION;
  std::vector<ModelCard> cards{{}, {}};
  std::vector<int> stack{};  ///< The card of each context.
};

CudaModel& cuda_model();

}  // namespace stiction::testing
