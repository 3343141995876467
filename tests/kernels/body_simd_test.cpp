#include "kernels/allocation_count.hpp"
#include "kernels/instruction_sets.hpp"
#include "support/body_case.hpp"

namespace stiction::testing {
namespace {

// One large island, a hub, and enough small islands for several shards.
template <class T>
BodyCase<T> archipelago(bool as_worlds = false) {
  BodyCase<T> all;
  const auto add = [&](const Tangle& shape) {
    as_worlds ? all.add_world(tangle<T>(shape)) : all.add_beside(tangle<T>(shape));
  };
  add({.bodies = 1200, .pairs = 1800, .rows = true});
  add({.bodies = 200, .pairs = 150, .rows = true, .hub = true});
  for (unsigned seed = 0; seed < 60; ++seed) {
    add({.pairs = 1 + static_cast<int>(seed % 40), .rows = true, .seed = seed});
  }
  return all;
}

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
  BodyCase<float> alone = archipelago<float>();
  const Result expected = alone.solve(ContactSolver<float>(Device::cpu(1), settings));
  for (const int threads : {2, 3, 7}) {
    BodyCase<float> shared = archipelago<float>();
    const Result result = shared.solve(ContactSolver<float>(Device::cpu(threads), settings));
    EXPECT_EQ(result.error, expected.error);
    EXPECT_EQ(shared.impulses, alone.impulses);
    EXPECT_EQ(shared.velocities, alone.velocities);
  }
}

TEST(BodySimd, IslandsFindTheReferenceAnswer) {
  BodyCase<double> problem = archipelago<double>();
  EXPECT_EQ(problem.solve(ContactSolver<double>(Device::cpu(2), {.tolerance = 1e-12})).status,
            Status::solved);
  EXPECT_LT(distance(reference_velocities(archipelago<double>()), problem.velocities), 1e-9);
}

TEST(BodySimd, ABatchHasTheSameBitsOnAnyThreadsAndAllocatesOnce) {
  const Settings settings{.tolerance = 0, .max_iterations = 3};
  BodyCase<float> alone = archipelago<float>(true);
  BodyCase<float> shared = alone;
  std::vector<Result> results =
      alone.enqueue(ContactSolver<float>(Device::cpu(1), settings), Device::cpu());
  ContactSolver<float> solver(Device::cpu(3), settings);
  shared.make_room();
  solver.enqueue(shared.problem(), shared.impulses, shared.velocities, results);
  EXPECT_EQ(shared.impulses, alone.impulses);
  const auto before = allocation_count();
  solver.enqueue(shared.problem(), shared.impulses, shared.velocities, results);
  EXPECT_EQ(allocation_count(), before);
}

TEST(BodySimd, ARepeatSolveAllocatesNothing) {
  BodyCase<float> problem = archipelago<float>();
  ContactSolver<float> solver(Device::cpu(2), {.tolerance = 0, .max_iterations = 2});
  problem.solve(solver);
  const auto before = allocation_count();
  problem.solve(solver);
  EXPECT_EQ(allocation_count(), before);
}

}  // namespace
}  // namespace stiction::testing
