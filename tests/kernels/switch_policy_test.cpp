#include "policy/switch_policy.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "policy/strategy.hpp"

namespace stiction::testing {
namespace {

/// A million contacts on a GPU, with no island to factorise. It counts what is asked of it.
class WatchedTask : public Task {
 public:
  static constexpr int kConstraints = 1'000'000;

  WatchedTask() : Task({}, on_gpu(), 1) {}

  bool accelerate() override { return ++accelerations > 0; }
  void read_islands(std::span<int> labels) const override {
    ++listings;
    std::ranges::fill(labels, kernels::IslandLabel::kSolved);
  }
  kernels::SolveState iterate(Method /*method*/, const Settings& /*limits*/,
                              Watcher* /*watcher*/) override {
    return {};
  }
  HostProblem& on_host() override { throw std::logic_error("no island is open"); }
  void fetch_impulses() override {}
  kernels::SolveState store_impulses(const Settings& /*limits*/) override { return {}; }

  int accelerations = 0;
  mutable int listings = 0;

 private:
  static policy::Placement on_gpu() {
    return {Backend::cuda, Variant::full_kernel, 6e-4, 1.2e-4, 4e-4, 0};
  }
};

class WatchedSweeps : public ::testing::Test {
 protected:
  void SetUp() override {
    islands.begin(task, settings, deadline);
    policy.watch(Method::pgs, 0);
  }

  bool calls_off(std::int64_t sweeps, double error) {
    return policy.calls_off(
        {.constraints = WatchedTask::kConstraints, .sweeps = sweeps, .best_error = error});
  }

  Settings settings{.tolerance = 1e-3};
  Stopwatch stopwatch;
  Deadline deadline{settings, stopwatch};
  WatchedTask task;
  policy::HardIslands islands;
  policy::SwitchPolicy policy{task, islands, settings};
};

TEST_F(WatchedSweeps, GetMomentumOnceTheyAreSlow) {
  EXPECT_FALSE(calls_off(16, 0.1));
  EXPECT_EQ(task.accelerations, 0);
  EXPECT_FALSE(policy.called_off_sweeps());
  EXPECT_FALSE(calls_off(32, 0.05));
  EXPECT_FALSE(calls_off(48, 0.04));
  EXPECT_EQ(task.accelerations, 1);
  EXPECT_TRUE(policy.called_off_sweeps());
}

/// Its sweeps crawl, diverge once they have momentum, and succeed when they start again without.
class SquealingTask final : public WatchedTask {
 public:
  kernels::SolveState iterate(Method method, const Settings& /*limits*/,
                              Watcher* watcher) override {
    methods.push_back(method);
    kernels::SolveState state{.constraints = kConstraints, .best_error = 0.5};
    state.sweeps = 32;
    if (accelerations == 0) watcher->calls_off(state);
    state.status = methods.size() == 1          ? Status::diverged
                   : method == Method::gradient ? Status::stalled
                                                : Status::solved;
    if (state.status == Status::solved) state.best_error = 0;
    return state;
  }

  std::vector<Method> methods;
};

TEST(Momentum, ThatDivergesIsFollowedByPlainSweeps) {
  SquealingTask task;
  policy::HardIslands islands;
  EXPECT_EQ(policy::solve(task, islands, {.tolerance = 1e-3}, Stopwatch()).status, Status::solved);
  EXPECT_EQ(task.accelerations, 1);
  EXPECT_EQ(task.methods, (std::vector{Method::pgs, Method::gradient, Method::pgs}));
}

TEST_F(WatchedSweeps, HaveTheirIslandsListedOnlyOnceThatIsCheapBesideThem) {
  for (const int sweeps : {16, 32, 48, 72, 108}) EXPECT_FALSE(calls_off(sweeps, 0.5));
  EXPECT_EQ(task.listings, 0);
  EXPECT_TRUE(calls_off(243, 0.5));
  EXPECT_EQ(task.listings, 1);
}

TEST_F(WatchedSweeps, KeepAProblemForLongerNearItsTolerance) {
  EXPECT_FALSE(calls_off(16, 0.5));
  for (const int sweeps : {300, 1000, 6000}) EXPECT_FALSE(calls_off(sweeps, 0.002));
  EXPECT_TRUE(calls_off(12'000, 0.002));
}

}  // namespace
}  // namespace stiction::testing
