#include "kernels/allocation_count.hpp"
#include "kernels/instruction_sets.hpp"
#include "support/body_case.hpp"

namespace stiction::testing {
namespace {

constexpr Tangle kThreaded{.bodies = 2000, .pairs = 3000, .rows = true};

TEST(BodySimd, EveryInstructionSetFindsTheReferenceAnswer) {
  constexpr Tangle kShape{.bodies = 90, .pairs = 150, .rows = true};
  const auto expected = reference_velocities(tangle<double>(kShape));
  on_every_instruction_set([&] {
    in_both_precisions([&]<class T>(T) {
      BodyCase<T> problem = tangle<T>(kShape);
      const Settings settings{.tolerance = kReachable<T>, .variant = Variant::simd};
      EXPECT_EQ(problem.solve(ContactSolver<T>(Device::cpu(1), settings)).status, Status::solved);
      EXPECT_LT(distance(expected, problem.velocities), 50 * kReachable<T>);
    });
  });
}

TEST(BodySimd, TheNumberOfThreadsChangesNoBit) {
  const Settings settings{.tolerance = 1e-5, .variant = Variant::simd};
  BodyCase<float> alone = tangle<float>(kThreaded);
  const Result expected = alone.solve(ContactSolver<float>(Device::cpu(1), settings));
  for (const int threads : {2, 3, 7}) {
    BodyCase<float> shared = tangle<float>(kThreaded);
    const Result result = shared.solve(ContactSolver<float>(Device::cpu(threads), settings));
    EXPECT_EQ(result.error, expected.error);
    EXPECT_EQ(shared.impulses, alone.impulses);
    EXPECT_EQ(shared.velocities, alone.velocities);
  }
}

TEST(BodySimd, ARepeatSolveAllocatesNothing) {
  BodyCase<float> problem = tangle<float>(kThreaded);
  ContactSolver<float> solver(Device::cpu(2), {.tolerance = 0, .max_iterations = 2});
  problem.solve(solver);
  const auto before = allocation_count();
  problem.solve(solver);
  EXPECT_EQ(allocation_count(), before);
}

}  // namespace
}  // namespace stiction::testing
