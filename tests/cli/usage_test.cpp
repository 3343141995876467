#include "stiction/kernels/device.hpp"
#include "support/fclib_fixture.hpp"
#include "support/program.hpp"

namespace stiction::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Usage : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    static_cast<void>(write("a.dat", kSmallLcp));
  }

  static void expect_refused(const Finished& finished, const std::string& cause) {
    EXPECT_EQ(finished.status, 2) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
    EXPECT_EQ(finished.out, "");
  }

  /// An LCP of this size with M = 0 and q = 0, as arguments.
  Arguments empty_lcp(const std::string& size) {
    const std::string banner = "%%MatrixMarket matrix coordinate real general\n" + size;
    return {write("m", banner + " " + size + " 0"), "--rhs", write("q", banner + " 1 0"),
            "--device=cpu", "--out=z"};
  }
};

TEST_F(Usage, DescribesItself) {
  EXPECT_EQ(run({"--version"}).out, "stiction " + std::string(version()) + "\n");
  const Finished help = run({"solve", "--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, AllOf(HasSubstr("--tol"), HasSubstr("full-kernel")));
  EXPECT_THAT(run({"info"}).out, AllOf(HasSubstr(version()), HasSubstr(vector_instruction_set())));
  EXPECT_EQ(run({"info", "--json"}).field("version"), version());
}

TEST_F(Usage, InfoSaysWhyNoGpuIsUsed) {
  const std::string hidden = "export CUDA_VISIBLE_DEVICES=-1";
  const Finished json = run({"info", "--json"}, hidden);
  EXPECT_EQ(json.field("device"), "cpu");
  EXPECT_NE(json.field("why_no_gpu"), "");
  EXPECT_THAT(run({"info"}, hidden).out, HasSubstr("cpu: " + json.field("why_no_gpu")));
}

TEST_F(Usage, NamesAMissingOrUnknownWord) {
  expect_refused(run({}), "command is required");
  expect_refused(run({"slove", "a.dat"}), "slove");
  expect_refused(run({"solve"}), "files is required");
  expect_refused(solve({"a.dat", "--tolerance=1"}), "--tolerance");
}

TEST_F(Usage, NamesAnOptionWithABadValue) {
  const std::map<std::string, Arguments> bad_values{
      {"--tol", {"-1", "nan", "inf", "", "1,5"}},
      {"--max-iterations", {"-1", "1.5", "1e30"}},
      {"--time-limit", {"-1", "nan"}},
      {"--relaxation", {"0", "2"}},
      {"--threads", {"-1", "two", "99999999999"}},
      {"--device", {"gpu"}},
      {"--precision", {"f16"}},
      {"--solver", {"simplex"}},
      {"--variant", {"fast"}},
      {"--error", {"relative"}},
      {"--out", {""}},
  };
  for (const auto& [option, values] : bad_values) {
    for (const std::string& value : values) expect_refused(solve({"a.dat", option, value}), option);
  }
}

TEST_F(Usage, EveryCommandReadsItsThreadsAlike) {
  EXPECT_EQ(solve({"a.dat", "--threads=1e1"}).status, 0);
  expect_refused(run({"simulate", "tower", "--threads=-1"}), "--threads");
  expect_refused(run({"bench", "dense", "--threads=-1"}), "--threads");
}

TEST_F(Usage, RefusesOptionsThatDoNotFitTogether) {
  expect_refused(solve({"a.dat", "a.dat", "--out=z"}), "--out serves one problem");
  expect_refused(solve({"a.dat", "a.dat", "--start=z"}), "--start serves one problem");
  expect_refused(solve({"a.dat", "--device=cpu", "--variant=full-kernel"}), "runs on cuda");
  expect_refused(solve({"a.dat", "--out=-"}), "only JSON");
  if (Device::cuda_count() > 0) {
    expect_refused(solve({"a.dat", "--device=cuda", "--variant=simd"}), "runs on cpu");
  }
}

TEST_F(Usage, WritesNothingForBadInput) {
  expect_refused(run({"solve", write("bad.dat", "2 0 2"), "--out=z"}), "bad.dat:1: the file ends");
  expect_refused(run({"solve", "a.dat", "--start=bad.dat", "--out=z"}), "bad.dat: has length 3");
  expect_refused(run({"solve", "a.mps", "--out=z"}), "a.mps: cannot be opened");
  EXPECT_THAT(listing(), ElementsAre("a.dat", "bad.dat"));
}

TEST_F(Usage, PrintsOnlyItsOwnLineForDamagedHdf5) {
  // In a file of HDF5's default layout, this byte is part of the length of the root group's header.
  constexpr std::size_t kRootHeaderLength = 106;
  std::string bytes = contents_of(save(path("a.hdf5"), local_fclib({})));
  ++bytes[kRootHeaderLength];
  const Finished finished =
      solve({write("a.hdf5", bytes)}, "export ASAN_OPTIONS=detect_leaks=0  # HDF5's own leaks");
  EXPECT_EQ(finished.status, 2);
  EXPECT_EQ(finished.err, "stiction: " + finished.field("message") + "\n");
}

TEST_F(Usage, FindsAMissingDirectoryBeforeSolving) {
  Arguments arguments = endless_solve();
  arguments.emplace_back("--out=absent/z");
  expect_refused(run(arguments), "absent/z: cannot be written: its directory does not exist");
}

TEST_F(Usage, NeverOverwritesItsInput) {
  std::filesystem::create_symlink("a.dat", path("link"));
  expect_refused(solve({"a.dat", "--out=./a.dat"}), "would overwrite the input");
  expect_refused(solve({"a.dat", "--out=link"}), "would overwrite the input");
  expect_refused(solve({"m.mtx", "--rhs=a.dat", "--out=a.dat"}), "would overwrite the input");
  EXPECT_EQ(contents_of(path("a.dat")), kSmallLcp);
}

TEST_F(Usage, GivesStandardOutputToTheSolutionAlone) {
  for (const char* out : {"--out=-", "--out=/dev/stdout"}) {
    const Finished finished = run({"solve", "a.dat", out}, "echo before");
    EXPECT_EQ(finished.out, "before\n2\n1\n");
    EXPECT_THAT(finished.err, HasSubstr("solved"));
  }
}

TEST_F(Usage, KeepsTheOldOutputWhenAWriteFails) {
  const std::string old = write("z", "old");
  const Finished finished = solve(empty_lcp("1000"), "ulimit -f 1");
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, HasSubstr("z: cannot be written: File too large"));
  EXPECT_EQ(contents_of(old), "old");
  EXPECT_THAT(listing(), ElementsAre("a.dat", "m", "q", "z"));
}

TEST_F(Usage, FailsWhenItsReportIsLost) {
  expect_refused(solve({"a.dat"}, "exec >/dev/full"), "standard output cannot be written");
  expect_refused(run({"info"}, "exec >/dev/full"), "standard output cannot be written");
}

TEST_F(Usage, RefusesAMatrixBeyondItsAddressSpace) {
#ifdef STICTION_SANITIZED
  GTEST_SKIP() << "AddressSanitizer cannot start under an address space limit";
#endif
  const Finished finished = solve(empty_lcp("20000"), "ulimit -v 2000000");
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.field("message"), HasSubstr("needs 2.98 GiB of memory"));
}

}  // namespace
}  // namespace stiction::testing
