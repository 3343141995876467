// Dense problems that live on the GPU.

#include "support/gpu.hpp"
#include "support/random_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

class DenseOnGpu : public GpuTest {};

struct ResidentDense {
  ResidentDense(const Device& device, const DenseCase<float>& source)
      : matrix(device, source.matrix),
        q(device, source.q),
        mu(device, source.mu),
        x(device, std::vector<float>(source.q.size())),
        problem{{matrix.data(), q.size(), q.size(), source.layout, source.stride, Memory::device},
                q,
                mu} {}

  Vector<float> matrix;
  Vector<float> q;
  Vector<float> mu;
  Vector<float> x;
  FrictionProblem<float> problem;
};

TEST_F(DenseOnGpu, GivesTheSameBitsAsHostMemory) {
  for (const Layout layout : {Layout::column_major, Layout::row_major}) {
    const DenseCase<float> source = random_case({Kind::friction, 211, layout, 2}).as<float>();
    for (const Method method : {Method::automatic, Method::newton}) {
      ResidentDense resident(device(), source);
      ContactSolver<float> solver(device(), {.tolerance = 1e-5, .method = method});
      std::vector<float> expected;
      source.solve(solver, expected);
      EXPECT_EQ(solver.solve(resident.problem, resident.x).status, Status::solved);
      EXPECT_EQ(resident.x.to_host(), expected);
    }
  }
}

TEST_F(DenseOnGpu, WorksAfterRunningOutOfMemory) {
  ContactSolver<float> solver(device(), {.tolerance = 1e-5});
  // The matrix is never read, since there is no room to copy it to.
  const std::vector<float> q(kMaxDenseRows);
  std::vector<float> x(kMaxDenseRows);
  const Lcp<float> huge{{q.data(), q.size(), q.size(), Layout::column_major}, q};
  EXPECT_THROW(solver.solve(huge, x), DeviceError);
  x.clear();
  EXPECT_EQ(random_case({Kind::lcp, 9}).as<float>().solve(solver, x).status, Status::solved);
}

TEST_F(DenseOnGpu, BadValuesAreAStatus) {
  DenseCase<float> source = random_case({Kind::friction, 50}).as<float>();
  source.mu[49] = -1;
  ResidentDense resident(device(), source);
  ContactSolver<float> solver(device());
  EXPECT_EQ(solver.solve(resident.problem, resident.x).status, Status::invalid_input);
  EXPECT_EQ(resident.x.to_host(), std::vector<float>(150));
}

TEST_F(DenseOnGpu, ACapturedSolveReplaysWithNewData) {
  DenseCase<float> source = random_case({Kind::friction, 150}).as<float>();
  ResidentDense resident(device(), source);
  Vector<Result> results(device(), 1);
  ContactSolver<float> solver(device(), {.tolerance = 1e-5});
  solver.enqueue(resident.problem, resident.x, results);
  capture([&] { solver.enqueue(resident.problem, resident.x, results); });
  for (const unsigned seed : {2U, 3U}) {
    source.q = Noise(seed).vector<float>(source.q.size());
    resident.q.assign(source.q);
    replay();
    const Result result = results.to_host()[0];
    EXPECT_EQ(result.status, Status::solved);
    EXPECT_GT(result.iterations, 0);
    EXPECT_LE(source.error(resident.x.to_host()), 1e-5);
  }
}

TEST_F(DenseOnGpu, SkipsTheColumnsOfZeroImpulses) {
  DenseCase<float> source = random_case({Kind::lcp, 2560}).as<float>();
  for (std::size_t i = 0; i < source.q.size(); ++i) source.q[i] = i % 4 == 0 ? -1 : 9;
  ContactSolver<float> solver(device(), {.tolerance = 0, .max_iterations = 4});
  std::vector<float> x;
  source.solve(solver, x);
  // A quarter of the columns in 16 of a band's 20 tiles, and all of the other four.
  EXPECT_EQ(source.solve(solver, x).columns_read, 2560 * (16 / 4 + 4) / 20);
}

TEST_F(DenseOnGpu, TheBestDeviceKeepsSmallProblemsOnTheCpu) {
  ContactSolver<double> solver;
  std::vector<double> x;
  EXPECT_EQ(random_case({Kind::friction, 50}).solve(solver, x).backend, Backend::cpu);
  x.clear();
  EXPECT_EQ(random_case({Kind::friction, 700}).solve(solver, x).backend, Backend::cuda);
}

// More entries than 32 bits can count, and more bands than the card has multiprocessors.
TEST_F(DenseOnGpu, FiftyThousandRows) {
  constexpr std::size_t kRows = 50'000;
  Vector<float> matrix(device());
  try {
    matrix.reset(kRows * kRows);
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  // 8 on the diagonal, and 1 at these distances from it on both sides.
  constexpr std::array<std::size_t, 3> kDistances{1, 131, 30'011};
  ASSERT_EQ(cudaMemset(matrix.data(), 0, matrix.size() * sizeof(float)), cudaSuccess);
  const auto set_diagonal = [&](std::size_t first, std::size_t count, float value) {
    const std::vector<float> values(count, value);
    ASSERT_EQ(cudaMemcpy2D(matrix.data() + first, (kRows + 1) * sizeof(float), values.data(),
                           sizeof(float), sizeof(float), count, cudaMemcpyDefault),
              cudaSuccess);
  };
  set_diagonal(0, kRows, 8);
  for (const std::size_t gap : kDistances) {
    set_diagonal(gap, kRows - gap, 1);
    set_diagonal(gap * kRows, kRows - gap, 1);
  }
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);

  const std::vector<float> q = Noise(1).vector<float>(kRows);
  std::vector<double> expected(kRows);
  for (std::size_t visit = 0; visit < 3 * kRows; ++visit) {
    const std::size_t i = visit % kRows;
    double others = q[i];
    for (const std::size_t gap : kDistances) {
      others += (i >= gap ? expected[i - gap] : 0) + (i + gap < kRows ? expected[i + gap] : 0);
    }
    expected[i] = std::max(0.0, -others / 8);
  }
  for (const Layout layout : {Layout::column_major, Layout::row_major}) {
    for (const Variant variant : {Variant::independent, Variant::full_kernel}) {
      ContactSolver<float> solver(device(),
                                  {.tolerance = 0, .max_iterations = 3, .variant = variant});
      std::vector<float> x(kRows);
      solver.solve(Lcp<float>{{matrix.data(), kRows, kRows, layout, 0, Memory::device}, q}, x);
      EXPECT_LE(distance(x, expected), 1e-7);
    }
  }
}

}  // namespace
}  // namespace stiction::testing
