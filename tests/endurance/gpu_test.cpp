#include <array>
#include <atomic>
#include <memory>

#include "endurance/trials.hpp"
#include "stiction/kernels/errors.hpp"
#include "support/gpu.hpp"

namespace {

std::atomic<std::int64_t> live_blocks = 0;

/// The allocation that counts this down to 0 fails.
std::atomic<int> allocations_to_failure = -1;

template <class Allocate>
cudaError_t counted_allocation(const Allocate& allocate) {
  if (allocations_to_failure > 0) {
    if (--allocations_to_failure == 0) return cudaErrorMemoryAllocation;
  }
  const cudaError_t status = allocate();
  if (status == cudaSuccess) ++live_blocks;
  return status;
}

cudaError_t counted_release(void* data, cudaError_t (*release)(void*)) {
  const cudaError_t status = release(data);
  if (status == cudaSuccess && data != nullptr) --live_blocks;
  return status;
}

}  // namespace

// The linker sends the libraries' calls here, since cudaMemGetInfo only sees steps of 2 MiB.
// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming,misc-use-internal-linkage)
extern "C" {
decltype(cudaMalloc) __real_cudaMalloc;
decltype(cudaHostAlloc) __real_cudaHostAlloc;
decltype(cudaFree) __real_cudaFree;
decltype(cudaFreeHost) __real_cudaFreeHost;

cudaError_t __wrap_cudaMalloc(void** data, std::size_t bytes) {
  return counted_allocation([&] { return __real_cudaMalloc(data, bytes); });
}
cudaError_t __wrap_cudaHostAlloc(void** data, std::size_t bytes, unsigned flags) {
  return counted_allocation([&] { return __real_cudaHostAlloc(data, bytes, flags); });
}
cudaError_t __wrap_cudaFree(void* data) { return counted_release(data, __real_cudaFree); }
cudaError_t __wrap_cudaFreeHost(void* data) { return counted_release(data, __real_cudaFreeHost); }
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming,misc-use-internal-linkage)

namespace stiction::testing {
namespace {

using GpuEndurance = GpuTest;

std::int64_t bytes_on_card() {
  std::size_t free = 0;
  std::size_t total = 0;
  EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  return static_cast<std::int64_t>(total - free);
}

TEST_F(GpuEndurance, SolversOnSeveralStreamsGetTheBitsOfOneAlone) {
  std::vector<std::shared_ptr<CUstream_st>> streams;
  std::vector<Device> devices;
  while (devices.size() < 4) {
    cudaStream_t stream = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    streams.emplace_back(stream, cudaStreamDestroy);
    devices.push_back(Device::cuda(0, stream));
  }
  expect_same_bits_together(devices, /*shrink=*/1);
}

TEST_F(GpuEndurance, LeaksNothing) {
  Resource heap = host_heap();
  heap.noise = 256 << 10;  // The driver has caches there too.
  const std::array<Resource, 3> resources{{heap,
                                           {"CUDA allocations", [] { return live_blocks.load(); }},
                                           {"bytes on the card", bytes_on_card}}};
  expect_no_leaks(device(), 100'000, resources);
}

TEST_F(GpuEndurance, SurvivesTheFailureOfEachAllocation) {
  const Order order{.size = 5, .settings = {.tolerance = 1e-3}};
  const std::int64_t before = live_blocks;
  int failures = 0;
  for (const Job& job : every_job()) {
    SCOPED_TRACE(job.name);
    const Outcome expected = job.hire(device())(order);
    for (int failing = 1, left = 0; left == 0; ++failing) {
      Worker worker;
      allocations_to_failure = failing;
      try {
        worker = job.hire(device());
        worker(order);
      } catch (const DeviceError&) {
        ++failures;
        // The same solver must work once there is memory again.
        EXPECT_TRUE(!worker || worker(order) == expected) << "after allocation " << failing;
      }
      left = allocations_to_failure.exchange(-1);
    }
    EXPECT_EQ(live_blocks, before);
  }
  EXPECT_GT(failures, 0);
}

}  // namespace
}  // namespace stiction::testing
