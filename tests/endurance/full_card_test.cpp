// Solves on a card whose memory is full. No other test may run beside these.

#include <gmock/gmock.h>

#include "support/body_case.hpp"
#include "support/gpu.hpp"
#include "support/sparse_case.hpp"

namespace stiction::testing {
namespace {

using FullCard = GpuTest;

TEST_F(FullCard, ASolverOfMatricesWorksOnceThereIsRoom) {
  const auto problem = random_sparse<float>({.contacts = 200'000});
  std::vector<float> x(problem.q.size());
  ContactSolver<float> solver(device(), {.tolerance = 1e-4});
  {
    std::size_t available = 0;
    std::size_t total = 0;
    ASSERT_EQ(cudaMemGetInfo(&available, &total), cudaSuccess);
    // Room for W, but not for all of the workspace.
    const Vector<std::byte> ballast(device(), available - (std::size_t{56} << 20));
    EXPECT_THROW(solver.solve(problem.view(), x), DeviceError);
  }
  EXPECT_EQ(solver.solve(problem.view(), x).status, Status::solved);
}

TEST_F(FullCard, ASolverOfBodiesWorksOnceThereIsRoom) {
  BodyCase<float> large = tangle<float>({.bodies = 40'000, .pairs = 90'000});
  BodyCase<float> small = tangle<float>({});
  ContactSolver<float> solver(device(), {.tolerance = 1e-5});
  EXPECT_EQ(BodyCase<float>(small).solve(solver).status, Status::solved);
  {
    std::vector<Vector<std::byte>> hoard;
    for (std::size_t bytes = std::size_t{1} << 40; bytes >= std::size_t{1} << 22;) {
      try {
        hoard.emplace_back(device(), bytes);
      } catch (const DeviceError&) {
        bytes /= 2;
      }
    }
    EXPECT_THAT([&] { large.solve(solver); },
                ::testing::ThrowsMessage<DeviceError>(::testing::HasSubstr("memory")));
    EXPECT_EQ(large.impulses, std::vector<float>(large.impulses.size()));
  }
  EXPECT_EQ(small.solve(solver).status, Status::solved);
  EXPECT_EQ(large.solve(solver).status, Status::solved);
}

}  // namespace
}  // namespace stiction::testing
