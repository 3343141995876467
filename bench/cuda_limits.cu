#include <cublas_v2.h>

#include <algorithm>
#include <limits>
#include <string>

#include "bench/limits.hpp"
#include "bench/timing.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/vendor.hpp"

namespace stiction::bench {
namespace {

template <class Status>
void require(Status status, const char* call) {
  if (status != Status{}) throw DeviceError(call + (" failed with code " + std::to_string(status)));
}

/// The time of one more repeat of `work`, which leaves out the launch and the wait.
template <class Work>
double seconds_per_repeat(int repeats, Work work) {
  const auto time = [&](int count) {
    return seconds_of([&] {
      work(count);
      require(cudaDeviceSynchronize(), "a baseline kernel");
    });
  };
  time(1);
  return median_of([&] { return (time(1 + repeats) - time(1)) / repeats; });
}

__global__ void read_all(const float4* data, std::size_t count, int passes, float* sink) {
  float sum = 0;
  for (int pass = 0; pass < passes; ++pass) {
#pragma unroll 4
    for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
         i += gridDim.x * blockDim.x) {
      const float4 four = __ldcg(data + i);
      sum += four.x + four.y + four.z + four.w;
    }
  }
  if (isnan(sum)) *sink = sum;
}

}  // namespace

double cuda_read_seconds(VectorView<const float> data) {
  int multiprocessors = 0;
  require(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0),
          "cudaDeviceGetAttribute");
  Vector<float> sink(Device::cuda(), 1);
  const auto repeats = std::clamp<std::size_t>((std::size_t{1} << 30) / data.size(), 4, 2000);
  return seconds_per_repeat(static_cast<int>(repeats), [&](int passes) {
    read_all<<<8 * multiprocessors, 256>>>(reinterpret_cast<const float4*>(data.data()),
                                           data.size() / 4, passes, sink.data());
  });
}

double cuda_free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  require(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return static_cast<double>(free);
}

std::optional<double> cublas_sweep_seconds(const MatrixView<float>& matrix) {
  static const kernels::VendorLibrary library("cublas", CUBLAS_VER_MAJOR);
  if (!library.installed()) return std::nullopt;
  const auto create = STICTION_VENDOR_FUNCTION(library, cublasCreate_v2);
  const auto trmv = STICTION_VENDOR_FUNCTION(library, cublasStrmv_v2);
  const auto trsv = STICTION_VENDOR_FUNCTION(library, cublasStrsv_v2);
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) require(create(&handle), "cublasCreate");

  const auto n = static_cast<int>(matrix.rows());
  const auto stride = static_cast<int>(matrix.stride());
  Vector<float> x(Device::cuda(), {matrix.data(), matrix.rows(), Memory::device});
  double best = std::numeric_limits<double>::infinity();
  for (const bool transposed : {false, true}) {
    const auto operation = transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    const auto upper = transposed ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
    const auto lower = transposed ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
    best = std::min(best, seconds_per_repeat(8, [&](int sweeps) {
                      for (int sweep = 0; sweep < sweeps; ++sweep) {
                        require(trmv(handle, upper, operation, CUBLAS_DIAG_UNIT, n, matrix.data(),
                                     stride, x.data(), 1),
                                "cublasStrmv");
                        require(trsv(handle, lower, operation, CUBLAS_DIAG_NON_UNIT, n,
                                     matrix.data(), stride, x.data(), 1),
                                "cublasStrsv");
                      }
                    }));
  }
  return best;
}

}  // namespace stiction::bench
