#include "cli/solve/ranks/share.hpp"

#include <gtest/gtest.h>

namespace stiction::cli {
namespace {

TEST(Share, GivesEachRankAGpuOfItsOwnWhileTheyLast) {
  EXPECT_EQ(gpu_for(0, 4, ""), "0");
  EXPECT_EQ(gpu_for(3, 4, ""), "3");
  EXPECT_EQ(gpu_for(5, 4, ""), "1");
}

TEST(Share, KeepsToTheGpusThatWereVisible) {
  EXPECT_EQ(gpu_for(0, 3, "7,GPU-8f6e,2"), "7");
  EXPECT_EQ(gpu_for(1, 3, "7,GPU-8f6e,2"), "GPU-8f6e");
  EXPECT_EQ(gpu_for(2, 3, "7,GPU-8f6e,2"), "2");
  EXPECT_EQ(gpu_for(3, 1, "5"), "5");
  EXPECT_EQ(gpu_for(1, 1, "5,-1,6"), "5");
}

TEST(Share, DividesCoresAmongThoseThatMayUseThem) {
  const CpuAffinity low{"a", 0x00FF};
  const CpuAffinity high{"a", 0xFF00};
  const CpuAffinity elsewhere{"b", 0x00FF};
  const std::vector<CpuAffinity> all{low, low, low, high, elsewhere};
  EXPECT_EQ(threads_for(low, all), 2);
  EXPECT_EQ(threads_for(high, all), 8);
  EXPECT_EQ(threads_for(elsewhere, all), 8);
  EXPECT_EQ(threads_for(low, std::vector<CpuAffinity>(9, low)), 1);
}

TEST(Share, SendsAnAffinityAsText) {
  const CpuAffinity own = CpuAffinity::own();
  const CpuAffinity received = CpuAffinity::from_text(own.text());
  EXPECT_TRUE(own.cores.any());
  EXPECT_EQ(received.cores, own.cores);
  EXPECT_EQ(received.node, own.node);
}

}  // namespace
}  // namespace stiction::cli
