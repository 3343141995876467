// A module of its own, so that a driver which must compile it first has next to nothing to do.

#include "cuda/empty_kernel.hpp"

namespace stiction::kernels::cuda {
namespace {

__global__ void do_nothing() {}

}  // namespace

cudaError_t load_empty_kernel() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, do_nothing);
}

}  // namespace stiction::kernels::cuda
