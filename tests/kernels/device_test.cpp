#include "stiction/kernels/device.hpp"

#include <gmock/gmock.h>

#include "stiction/kernels/errors.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Device, CpuKeepsItsThreadLimit) {
  const Device device = Device::cpu(3);
  EXPECT_EQ(device.backend(), Backend::cpu);
  EXPECT_EQ(device.threads(), 3);
  EXPECT_FALSE(device.automatic());
  EXPECT_NE(device.name(), "");
  EXPECT_GE(Device::cpu().threads(), 1);
}

TEST(Device, RefusesAnAbsurdThreadCount) {
  EXPECT_THAT([] { Device::cpu(-1); }, ThrowsMessage<InputError>(HasSubstr("threads is -1")));
  EXPECT_THROW(Device::best(1'000'000), InputError);
}

TEST(Device, BestIsAGpuUnlessItSaysWhyNot) {
  const Device device = Device::best(2);
  EXPECT_EQ(device.backend(), Device::why_no_gpu().empty() ? Backend::cuda : Backend::cpu);
  EXPECT_TRUE(Device::cuda_count() > 0 || device.backend() == Backend::cpu);
  EXPECT_TRUE(device.automatic());
  EXPECT_EQ(device.threads(), 2);
  EXPECT_NE(device.name(), "");
}

TEST(Device, RefusesACardThatIsNotThere) {
  for (const int index : {-1, Device::cuda_count()}) {
    EXPECT_THAT([index] { Device::cuda(index); },
                ThrowsMessage<DeviceError>(HasSubstr("no CUDA device")));
  }
}

}  // namespace
}  // namespace stiction::testing
