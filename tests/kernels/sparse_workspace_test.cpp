#include <gtest/gtest.h>

#include "kernels/allocation_count.hpp"
#include "support/batch_case.hpp"
#include "support/sparse_case.hpp"

namespace stiction::testing {
namespace {

TEST(SparseWorkspace, ASmallerProblemAllocatesNothing) {
  ContactSolver<float> solver(Device::cpu(2), {.tolerance = 0, .max_iterations = 2});
  const auto solve_counting = [&](const Pattern& pattern) {
    const auto problem = random_sparse<float>(pattern);
    std::vector<float> x(problem.q.size());
    const auto before = allocation_count();
    solver.solve(problem.view(), x);
    return allocation_count() - before;
  };
  EXPECT_GT(solve_counting({.contacts = 12'000}), 0);
  EXPECT_EQ(solve_counting({.contacts = 200, .clique = 200}), 0);
}

TEST(DenseBatchWorkspace, ThreadsChangeNoBitAndARepeatAllocatesNothing) {
  BatchCase<float> alone = random_batch<float>({.kind = Kind::boxed}, {90, 3, 70, 20, 55, 1, 40});
  BatchCase<float> shared = alone;
  std::vector<Result> results(alone.worlds.size());
  ContactSolver<float>(Device::cpu(1)).enqueue(alone.view(), alone.impulses, results);
  ContactSolver<float> solver(Device::cpu(3));
  solver.enqueue(shared.view(), shared.impulses, results);
  EXPECT_EQ(shared.impulses, alone.impulses);
  std::fill(shared.impulses.begin(), shared.impulses.end(), 0.0F);
  const auto before = allocation_count();
  solver.enqueue(shared.view(), shared.impulses, results);
  EXPECT_EQ(allocation_count(), before);
}

}  // namespace
}  // namespace stiction::testing
