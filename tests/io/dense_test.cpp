#include "available_memory.hpp"
#include "support/files.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

class DenseForm : public FileTest {
 protected:
  std::string f32_refusal(const std::string& matrix_and_q) {
    const auto file = io::read_contact_problem(write("a.dat", "2 0 2 2 2 2 " + matrix_and_q));
    return refusal_of([&] { return file.dense<float>(); });
  }

  io::ContactFile empty_lcp(const std::string& size) {
    const std::string banner = "%%MatrixMarket matrix coordinate real general\n" + size;
    return io::read_contact_problem(write("m", banner + " " + size + " 0"),
                                    {.rhs = write("q", banner + " 1 0")});
  }
};

TEST_F(DenseForm, RoundsToF32AndOutlivesItsFile) {
  const auto dense = io::read_contact_problem(write("a", "1 0 1 1 1 1 0.1 -0.3")).dense<float>();
  const auto& lcp = std::get<Lcp<float>>(dense.view());
  EXPECT_EQ(*lcp.matrix.data(), 0.1F);
  EXPECT_EQ(*lcp.q.data(), -0.3F);
}

TEST_F(DenseForm, RefusesWhatF32CannotHold) {
  EXPECT_THAT(f32_refusal("1 0 0 1e39  1 1"), HasSubstr("the matrix holds 1e+39, which overflows"));
  EXPECT_THAT(f32_refusal("1 0 0 1  -1e39 1"), HasSubstr("q holds -1e+39, which overflows"));
  EXPECT_THAT(f32_refusal("1e-50 0 0 1e-40  1 1"), HasSubstr("the matrix holds nothing above"));
  EXPECT_THAT(f32_refusal("1 0 0 1  0 -1e-50"), HasSubstr("q holds nothing above 1e-50"));
  EXPECT_EQ(f32_refusal("1 1e-50 0 1  1e-50 1"), "accepted");
  EXPECT_EQ(f32_refusal("0 0 0 0  0 0"), "accepted");
}

TEST_F(DenseForm, ReadsSparseWhatIsTooLargeToBeDense) {
  const io::ContactFile large = empty_lcp("1000000");
  EXPECT_EQ(large.rows(), 1'000'000);
  EXPECT_THAT(refusal_of([&] { return large.dense<double>(); }),
              HasSubstr("a dense 1000000 x 1000000 matrix needs 7.276 TiB of memory"));
}

class AvailableMemory : public FileTest {
 protected:
  /// After one more file of a made-up /proc or /sys has been written.
  double with(std::string_view name, std::string_view contents) {
    static_cast<void>(write(name, contents));
    return available_memory(path(""));
  }
};

TEST_F(AvailableMemory, IsTheLeastOfTheMachineAndEveryEnclosingGroup) {
  EXPECT_EQ(with("proc/meminfo", "MemFree: 1 kB\nMemAvailable:   1000 kB\n"), 1'024'000);
  EXPECT_EQ(with("proc/self/cgroup", "0::/jobs/one\n"), 1'024'000);
  EXPECT_EQ(with("sys/fs/cgroup/jobs/one/memory.max", "max\n"), 1'024'000);
  EXPECT_EQ(with("sys/fs/cgroup/jobs/memory.max", "9000\n"), 9000);
  EXPECT_EQ(with("sys/fs/cgroup/jobs/memory.current", "5000\n"), 4000);
  EXPECT_EQ(with("sys/fs/cgroup/jobs/memory.stat", "anon 7\ninactive_file 2000\n"), 6000);
}

TEST_F(AvailableMemory, KnowsVersionOneGroupsInAContainer) {
  EXPECT_GT(with("proc/self/cgroup", "5:cpu:/\n4:memory:/seen/from/the/host\n"), 7000);
  EXPECT_EQ(with("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n"), 7000);
  EXPECT_EQ(with("sys/fs/cgroup/memory/memory.usage_in_bytes", "8000\n"), 0);
}

}  // namespace
}  // namespace stiction::testing
