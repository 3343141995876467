#include <gmock/gmock.h>

#include "backends.hpp"
#include "device/cuda_model.hpp"
#include "device/in_child.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/current_device.hpp"

namespace stiction::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

void expect_cpu(const CudaModel& machine, const char* reason) {
  in_child([&] {
    cuda_model() = machine;
    EXPECT_EQ(Device::best().backend(), Backend::cpu);
    EXPECT_TRUE(Device::best().automatic());
    EXPECT_THAT(Device::why_no_gpu(), HasSubstr(reason));
    EXPECT_THAT(cuda_model().stack, IsEmpty());
  });
}

void work_on(const Device& device) {
  void* const data = kernels::cuda::allocate(device, 8);
  EXPECT_EQ(cuda_model().cards.at(device.index()).allocations, 1);
  kernels::cuda::enqueue_fill(device, data, 0, 8);
  kernels::cuda::enqueue_copy(device, data, data, {1, 8, 8, 8});
  device.synchronize();
  kernels::cuda::release(device, data);
  EXPECT_EQ(cuda_model().cards.at(device.index()).allocations, 0);
}

TEST(Probe, LeavesTheCpuAndAReasonForEachKindOfBadGpu) {
  expect_cpu({.start = cudaErrorInsufficientDriver, .driver_version = 0}, "no NVIDIA driver");
  expect_cpu({.start = cudaErrorInsufficientDriver, .driver_version = 11040}, "driver is too old");
  expect_cpu({.cards = {{.loading = cudaErrorUnsupportedPtxVersion}}}, "driver is too old");
  expect_cpu({.cards = {{.major = 7}}}, "too old: its compute capability is 7.0, and 7.5 is");
  expect_cpu({.cards = {{.major = 8, .minor = 6, .loading = cudaErrorNoKernelImageForDevice}}},
             "do not load on compute capability 8.6");
  expect_cpu({.cards = {{.free_mebibytes = 40}}}, "full: 40 MiB are free");
  expect_cpu({.cards = {{.opens = false}}}, "could not open a context: out of memory");
}

TEST(Probe, RunsOnceAndLeavesNoContext) {
  in_child([] {
    ModelCard& card = cuda_model().cards[0] = {.major = 7, .minor = 5};
    EXPECT_EQ(Device::best().backend(), Backend::cuda);
    card.free_mebibytes = 0;
    EXPECT_EQ(Device::best().backend(), Backend::cuda);
    EXPECT_EQ(Device::why_no_gpu(), "");
    EXPECT_EQ(card.contexts_ever, 1);
    EXPECT_EQ(card.primary_holders + card.other_contexts, 0);
    EXPECT_THAT(cuda_model().stack, IsEmpty());
  });
}

TEST(Probe, UsesAContextThatTheProgramHasOpened) {
  in_child([] {
    cudaSetDevice(0);
    cudaSetDevice(1);
    cuda_model().cards[0].opens = false;
    EXPECT_EQ(Device::best().backend(), Backend::cuda);
    EXPECT_EQ(cuda_model().cards[0].primary_holders, 1);
    EXPECT_THAT(cuda_model().stack, ElementsAre(1));
  });
}

TEST(Probe, DoesNotHoldInAForkedChild) {
  in_child([] {
    ASSERT_EQ(Device::best().backend(), Backend::cuda);
    expect_cpu({}, "forked");
    in_child([device = Device::cuda()] { EXPECT_THROW(device.synchronize(), DeviceError); });
    in_child([] {
      EXPECT_THAT([] { Device::cuda(); }, ThrowsMessage<DeviceError>(HasSubstr("forked")));
    });
    EXPECT_EQ(Device::best().backend(), Backend::cuda);
  });
}

TEST(SecondGpu, OpensNoContextOnTheFirst) {
  in_child([] {
    work_on(Device::cuda(1));
    {
      const auto scope = kernels::cuda::make_current(Device::cuda(1));
      work_on(Device::cuda(1));
      EXPECT_THAT(cuda_model().stack, ElementsAre(1));
    }
    EXPECT_EQ(cuda_model().cards[0].contexts_ever, 0);
    EXPECT_EQ(cuda_model().cards[1].contexts_ever, 1);
    EXPECT_THAT(cuda_model().stack, IsEmpty());
  });
}

TEST(SecondGpu, GivesTheCallersCardBack) {
  for (const int own : {0, 1}) {
    in_child([own] {
      cudaSetDevice(own);
      work_on(Device::cuda(1 - own));
      EXPECT_THAT(cuda_model().stack, ElementsAre(own));
    });
  }
}

}  // namespace
}  // namespace stiction::testing
