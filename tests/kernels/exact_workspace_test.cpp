#include <gtest/gtest.h>

#include "kernels/allocation_count.hpp"
#include "support/hard_case.hpp"
#include "support/sparse_case.hpp"

namespace stiction::testing {
namespace {

TEST(ExactWorkspace, ARepeatSolveAllocatesNothing) {
  BodyCase<double> world = ball_heap(4, 100, 1);
  world.add_beside(tower<double>({.boxes = 150}));
  const SparseFrictionArrays<double> sparse = assemble(world.problem());
  world.add_beside(zigzag_chain(20, 1e4, 1));
  for (const Method method : {Method::automatic, Method::newton, Method::interior_point}) {
    ContactSolver<double> solver(Device::cpu(2), {.tolerance = 1e-4, .method = method});
    std::vector<double> x(sparse.q.size());
    const auto solve_counting = [&] {
      std::ranges::fill(world.impulses, 0);
      std::ranges::fill(x, 0);
      const auto before = allocation_count();
      const bool solved = world.solve(solver).status == Status::solved &&
                          solver.solve(sparse.view(), x).status == Status::solved;
      return solved ? allocation_count() - before : -1;
    };
    EXPECT_GT(solve_counting(), 0);
    EXPECT_EQ(solve_counting(), 0) << to_string(method);
  }
}

/// Solves from zero, and returns the number of allocations.
std::int64_t solve_cold(BodyCase<double>& world, ContactSolver<double>& solver) {
  world.make_room();
  std::ranges::fill(world.impulses, 0);
  const auto before = allocation_count();
  EXPECT_EQ(world.solve(solver).status, Status::solved);
  return allocation_count() - before;
}

// An analysis allocates. The lost contacts include the first, by which the bodies were first met.
TEST(ExactWorkspace, KeepsItsAnalysisForFewerContactsOnlyOnRequest) {
  BodyCase<double> whole = ball_heap(5, 100, 1);
  BodyCase<double> part = whole;
  for (const int lost : {80, 61, 40, 0}) part.contacts.erase(part.contacts.begin() + lost);
  const Settings settings{.tolerance = 1e-8, .method = Method::interior_point};
  ContactSolver<double> fresh(Device::cpu(1), settings);
  solve_cold(part, fresh);
  const std::vector<double> without_history = part.impulses;

  ContactSolver<double> solver(Device::cpu(1), settings);
  solve_cold(whole, solver);
  EXPECT_GT(solve_cold(part, solver), 0);
  EXPECT_EQ(part.impulses, without_history);

  solver.settings().keep_analysis = true;
  EXPECT_GT(solve_cold(whole, solver), 0);
  EXPECT_EQ(solve_cold(part, solver), 0);
  EXPECT_EQ(solve_cold(whole, solver), 0);
}

// The second has no solution, which takes the search of the cones to prove.
TEST(ExactWorkspace, RepeatPivotsAllocateNothing) {
  const std::vector<double> q{-1, -1, -1};
  for (const auto& [matrix, status] :
       {std::pair(std::vector<double>{1, 2, 0, 0, 1, 2, 2, 0, 1}, Status::solved),
        std::pair(std::vector<double>{1, -2, 0, -2, 1, 0, 1, 1, 1}, Status::infeasible)}) {
    ContactSolver<double> solver(Device::cpu(1), {.method = Method::lemke});
    std::vector<double> z(q.size());
    const Lcp<double> lcp{{matrix.data(), 3, 3, Layout::row_major}, q};
    ASSERT_EQ(solver.solve(lcp, z).status, status);
    std::ranges::fill(z, 0);
    const auto before = allocation_count();
    const Result result = solver.solve(lcp, z);
    EXPECT_EQ(allocation_count(), before);
    EXPECT_EQ(result.status, status);
  }
}

TEST(ExactWorkspace, ARepeatBatchOfUnequalWorldsAllocatesNothing) {
  BodyCase<double> batch;
  for (int boxes = 5; boxes < 25; ++boxes) batch.add_world(askew_stack(boxes, 1e3, boxes));
  batch.make_room();
  std::vector<Result> results(batch.worlds.size());
  ContactSolver<double> solver(Device::cpu(1));
  solver.enqueue(batch.problem(), batch.impulses, batch.velocities, results);
  std::ranges::fill(batch.impulses, 0);
  const auto before = allocation_count();
  solver.enqueue(batch.problem(), batch.impulses, batch.velocities, results);
  EXPECT_EQ(allocation_count(), before);
  EXPECT_EQ(results.back().status, Status::solved);
}

TEST(ExactWorkspace, MemoryIsInProportionToATowersHeight) {
  const auto bytes_for = [](int boxes) {
    BodyCase<double> stack = tower<double>({.boxes = boxes, .top_mass = 1});
    stack.make_room();
    const PeakBytes peak;
    EXPECT_EQ(stack.solve(ContactSolver<double>(Device::cpu(1))).status, Status::solved);
    return peak.bytes();
  };
  const std::int64_t low = bytes_for(200);
  EXPECT_LE(bytes_for(2000), 12 * low);
}

}  // namespace
}  // namespace stiction::testing
