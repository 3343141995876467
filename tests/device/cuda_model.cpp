#include "device/cuda_model.hpp"

#include <cuda.h>

#include <map>
#include <string>
#include <utility>

#include "backends.hpp"
#include "cuda/empty_kernel.hpp"
#include "stiction/kernels/internal/vendor.hpp"

namespace stiction::testing {

CudaModel& cuda_model() {
  static CudaModel model;
  return model;
}

namespace {

ModelCard& card_at(int index) { return cuda_model().cards.at(index); }

CUcontext handle_of(int index) { return reinterpret_cast<CUcontext>(&card_at(index)); }

int index_of(CUcontext context) {
  return static_cast<int>(reinterpret_cast<ModelCard*>(context) - cuda_model().cards.data());
}

void hold_primary(int index) {
  if (card_at(index).primary_holders++ == 0) ++card_at(index).contexts_ever;
}

ModelCard& needed_context() {
  if (cuda_model().stack.empty()) cudaSetDevice(0);
  return card_at(cuda_model().stack.back());
}

template <class Lambda>
void* address(Lambda function) {
  return reinterpret_cast<void*>(+function);
}

std::map<std::string, void*> driver_functions() {
  return {
      {"cuGetErrorString", address([](CUresult /*status*/, const char** text) {
         *text = "out of memory";
         return CUDA_SUCCESS;
       })},
      {"cuDeviceGet", address([](CUdevice* card, int index) {
         *card = index;
         return CUDA_SUCCESS;
       })},
      {"cuDevicePrimaryCtxGetState", address([](CUdevice card, unsigned* /*flags*/, int* active) {
         *active = card_at(card).primary_holders > 0 ? 1 : 0;
         return CUDA_SUCCESS;
       })},
      {"cuDevicePrimaryCtxRetain", address([](CUcontext* context, CUdevice card) {
         hold_primary(card);
         *context = handle_of(card);
         return CUDA_SUCCESS;
       })},
      {"cuDevicePrimaryCtxRelease_v2", address([](CUdevice card) {
         --card_at(card).primary_holders;
         return CUDA_SUCCESS;
       })},
      {"cuCtxPushCurrent_v2", address([](CUcontext context) {
         cuda_model().stack.push_back(index_of(context));
         return CUDA_SUCCESS;
       })},
      {"cuCtxPopCurrent_v2", address([](CUcontext* /*context*/) {
         cuda_model().stack.pop_back();
         return CUDA_SUCCESS;
       })},
      {"cuCtxCreate_v2", address([](CUcontext* context, unsigned /*flags*/, CUdevice card) {
         if (!card_at(card).opens) return CUDA_ERROR_OUT_OF_MEMORY;
         ++card_at(card).other_contexts;
         ++card_at(card).contexts_ever;
         cuda_model().stack.push_back(card);
         *context = handle_of(card);
         return CUDA_SUCCESS;
       })},
      {"cuCtxDestroy_v2", address([](CUcontext context) {
         --card_at(index_of(context)).other_contexts;
         cuda_model().stack.pop_back();
         return CUDA_SUCCESS;
       })}};
}

cudaError_t succeed_in_context() {
  needed_context();
  return cudaSuccess;
}

}  // namespace
}  // namespace stiction::testing

namespace stiction::kernels {

VendorLibrary::VendorLibrary(std::string_view name, int /*major_version*/) : file_(name) {}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the header declares it.
void* VendorLibrary::address_of(const char* symbol) const {
  return testing::driver_functions().at(symbol);
}

cudaError_t cuda::load_empty_kernel() { return testing::needed_context().loading; }
int cpu::core_count() { return 1; }
std::string cpu::name() { return "CPU"; }

}  // namespace stiction::kernels

using stiction::testing::card_at;
using stiction::testing::cuda_model;
using stiction::testing::needed_context;
using stiction::testing::succeed_in_context;

// NOLINTBEGIN(readability-*): the names are NVIDIA's.
cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t /*status*/) { return "an error"; }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp*, int) { return cudaSuccess; }
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, const void*) { return succeed_in_context(); }
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int*, const void*, int, size_t) {
  return succeed_in_context();
}
cudaError_t cudaStreamSynchronize(cudaStream_t) { return succeed_in_context(); }
cudaError_t cudaMemsetAsync(void*, int, size_t, cudaStream_t) { return succeed_in_context(); }

cudaError_t cudaMemcpyAsync(void*, const void*, size_t, cudaMemcpyKind, cudaStream_t) {
  return succeed_in_context();
}

cudaError_t cudaMemcpy2DAsync(void*, size_t, const void*, size_t, size_t, size_t, cudaMemcpyKind,
                              cudaStream_t) {
  return succeed_in_context();
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = cuda_model().driver_version;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(cuda_model().cards.size());
  return cuda_model().start;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int index) {
  *value = which == cudaDevAttrComputeCapabilityMajor ? card_at(index).major : card_at(index).minor;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* index) {
  *index = cuda_model().stack.empty() ? 0 : cuda_model().stack.back();
  return cudaSuccess;
}

cudaError_t cudaInitDevice(int index, unsigned, unsigned) {
  if (!std::exchange(card_at(index).runtime_holds_primary, true)) {
    stiction::testing::hold_primary(index);
  }
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int index) {
  std::vector<int>& stack = cuda_model().stack;
  (stack.empty() ? stack.emplace_back() : stack.back()) = index;
  return cudaInitDevice(index, 0, 0);
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = *total = needed_context().free_mebibytes << 20U;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** data, size_t) {
  *data = &++needed_context().allocations;
  return cudaSuccess;
}

cudaError_t cudaFree(void* data) {
  --*static_cast<int*>(data);
  return succeed_in_context();
}
// NOLINTEND(readability-*)
