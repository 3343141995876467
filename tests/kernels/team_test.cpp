#include "exec/thread_team.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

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

TEST(CpuTeam, SeveralLeadersShareThePool) {
  std::vector<std::jthread> leaders;
  for (const int threads : {1, 2, 3, 7}) {
    leaders.emplace_back([threads] {
      for (int solve = 0; solve < 20; ++solve) EXPECT_TRUE(shares_evenly(threads));
    });
  }
}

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

}  // namespace
}  // namespace stiction::testing
