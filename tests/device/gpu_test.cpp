// This process never starts CUDA itself, so that each child begins as a new program does.

#include <gmock/gmock.h>

#include <array>
#include <csignal>
#include <vector>

#include "cuda/runtime.hpp"
#include "device/in_child.hpp"
#include "stiction/lcp/cholesky.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::testing {
namespace {

using kernels::cuda::has_primary_context;
using ::testing::HasSubstr;

int count_gpus_in_child() {
  const pid_t child = fork();
  if (child == 0) std::_Exit(Device::cuda_count());
  int status = 0;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

/// Large enough for Device::best() to take it to a GPU.
void expect_solved_on(const Device& device, Backend backend) {
  constexpr std::size_t kSize = 3000;
  std::vector<double> matrix(kSize * kSize);
  for (std::size_t i = 0; i < kSize; ++i) matrix[i * kSize + i] = 2;
  const std::vector<double> q(kSize, -1);
  std::vector<double> z(kSize);
  const Lcp<double> problem{{matrix.data(), kSize, kSize, Layout::column_major}, q};
  const Result result = ContactSolver<double>(device).solve(problem, z);
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_EQ(result.backend, backend);
  EXPECT_THAT(z, ::testing::Each(0.5));
}

void fill_memory() {
  void* data = nullptr;
  for (std::size_t bytes = std::size_t{1} << 36U; bytes >= std::size_t{1} << 24U;) {
    if (cudaMalloc(&data, bytes) != cudaSuccess) bytes /= 2;
  }
  cudaGetLastError();
}

void expect_cpu_because(const char* reason) {
  EXPECT_THAT(Device::why_no_gpu(), HasSubstr(reason));
  expect_solved_on(Device::best(1), Backend::cpu);
}

class RealGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (count_gpus_in_child() == 0) GTEST_SKIP() << "no CUDA device";
  }
};

TEST_F(RealGpu, PassesTheProbeWhichLeavesNoContext) {
  in_child([] {
    EXPECT_EQ(Device::why_no_gpu(), "");
    EXPECT_FALSE(has_primary_context(Device::cuda()));
    expect_solved_on(Device::best(), Backend::cuda);
  });
}

TEST_F(RealGpu, WorksInAndAfterAScopeOnItsPrimaryContext) {
  in_child([] {
    const Device device = Device::cuda();
    Vector<double> kept(device);
    {
      const kernels::cuda::PrimaryContext context(device);
      kept.assign(std::vector{1.0, 2.0});
      expect_solved_on(device, Backend::cuda);
    }
    EXPECT_TRUE(has_primary_context(device));
    EXPECT_EQ(Device::why_no_gpu(), "");
    EXPECT_THAT(kept.to_host(), ::testing::ElementsAre(1, 2));
  });
}

TEST_F(RealGpu, IsLeftAloneIfThisProcessHasFilledIt) {
  in_child([] {
    fill_memory();
    expect_cpu_because("its memory is full");
  });
}

TEST_F(RealGpu, IsLeftAloneIfAnotherProcessHasFilledIt) {
  in_child([] {
    // Each byte in the pipe says that the card is full.
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    char byte = 0;
    const pid_t hog = fork();
    if (hog == 0) {
      alarm(120);
      fill_memory();
      if (write(ends[1], &byte, 1) == 1) pause();
      std::_Exit(1);
    }
    close(ends[1]);
    EXPECT_EQ(read(ends[0], &byte, 1), 1);
    expect_cpu_because("memory");
    kill(hog, SIGKILL);
    waitpid(hog, nullptr, 0);
  });
}

TEST_F(RealGpu, IsLeftAloneIfNoKernelLoads) {
  in_child([] {
    // The first makes the driver ignore machine code, and the second forbids it to compile any.
    setenv("CUDA_FORCE_PTX_JIT", "1", 1);
    setenv("CUDA_DISABLE_PTX_JIT", "1", 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    expect_cpu_because("GPU 0 cannot be used");
  });
}

TEST_F(RealGpu, IsLeftAloneByAForkedChild) {
  in_child([] {
    ASSERT_EQ(Device::best().backend(), Backend::cuda);
    in_child([] { expect_cpu_because("forked"); });
    expect_solved_on(Device::best(), Backend::cuda);
  });
}

TEST_F(RealGpu, TheSecondOpensNoContextOnTheFirst) {
  if (count_gpus_in_child() < 2) GTEST_SKIP() << "only one CUDA device";
  in_child([] {
    expect_solved_on(Device::cuda(1), Backend::cuda);
    const double four = 4;
    (void)Cholesky<double>(Device::cuda(1)).factor({&four, 1, 1, Layout::column_major});
    EXPECT_FALSE(has_primary_context(Device::cuda(0)));
  });
}

}  // namespace
}  // namespace stiction::testing
