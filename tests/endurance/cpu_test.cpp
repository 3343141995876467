#include <gtest/gtest.h>

#include <array>

#include "endurance/trials.hpp"

namespace stiction::testing {
namespace {

// The sanitizers slow each solve severalfold, but then notice a single stray byte.
#if defined(STICTION_SANITIZED) || defined(__SANITIZE_THREAD__)
constexpr int kShrink = 16;
constexpr int kHostSolves = 1000;
#else
constexpr int kShrink = 2;
constexpr int kHostSolves = 100'000;
#endif

TEST(Concurrency, SolversOnSeveralThreadsGetTheBitsOfOneAlone) {
  expect_same_bits_together(std::array{Device::cpu(1), Device::cpu(2), Device::cpu(1)}, kShrink);
}

TEST(Leaks, NoneOnTheHost) { expect_no_leaks(Device::cpu(), kHostSolves, std::array{host_heap()}); }

}  // namespace
}  // namespace stiction::testing
