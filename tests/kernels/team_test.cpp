#include "exec/thread_team.hpp"

#include <gtest/gtest.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <cfenv>
#include <thread>
#include <vector>

namespace stiction::testing {
namespace {

/// Whether each member of a team works exactly once in each of many rounds.
bool shares_evenly(int threads) {
  constexpr int kRounds = 500;
  kernels::cpu::ThreadTeam team;
  std::vector<int> counts(threads);
  std::vector<int> expected(threads);
  team.assemble(threads, [&] {
    std::fill_n(expected.begin(), team.size(), kRounds);
    for (int round = 0; round < kRounds; ++round) team.share([&](int member) { ++counts[member]; });
  });
  return counts == expected;
}

TEST(CpuTeam, BreaksOffLongLoopsButNeverADelivery) {
  struct Passed final : kernels::cpu::Interruption {
    [[nodiscard]] bool has_passed() const override { return true; }
  } passed;
  constexpr int kCount = 100'000;
  kernels::cpu::ThreadTeam team;
  team.heed(&passed);
  for (const int threads : {1, 3}) {
    std::vector<int> done(kCount);
    const auto mark = [&](int index) { done[index] = 1; };
    const auto mark_some = [&] { team.for_each(kCount, mark); };
    const auto add_some = [&] { done[0] = team.reduce<int>(kCount, [](int& sum, int) { ++sum; }); };
    EXPECT_THROW(team.assemble(threads, mark_some), kernels::cpu::BrokenOff);
    EXPECT_THROW(team.assemble(threads, add_some), kernels::cpu::BrokenOff);
    EXPECT_EQ(team.size(), 1);
    EXPECT_LT(std::ranges::count(done, 1), kCount);
    team.assemble(threads, [&] { team.distribute(kCount, mark); });
    EXPECT_EQ(std::ranges::count(done, 1), kCount);
  }
}

TEST(CpuTeam, SeveralLeadersShareThePool) {
  std::vector<std::jthread> leaders;
  for (const int threads : {1, 2, 3, 7}) {
    leaders.emplace_back([threads] {
      for (int solve = 0; solve < 20; ++solve) EXPECT_TRUE(shares_evenly(threads));
    });
  }
}

TEST(CpuTeam, AnotherThreadRoundsAsItsLeaderDoes) {
  std::fesetround(FE_UPWARD);
  const auto mode = platform::FloatMode::of_this_thread();
  std::fesetround(FE_TONEAREST);
  std::thread([&mode] {
    mode.apply();
    const volatile float tiny = 1e-20F;
    EXPECT_GT(1 + tiny, 1);
  }).join();
}

#ifndef _WIN32
TEST(CpuTeam, TheChildOfAForkHasWorkersOfItsOwn) {
  ASSERT_TRUE(shares_evenly(3));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    kernels::cpu::ThreadTeam team;
    int size = 0;
    team.assemble(3, [&] { size = team.size(); });
    _exit(size == 3 && shares_evenly(3) ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}
#endif

}  // namespace
}  // namespace stiction::testing
