#include "support/fclib_fixture.hpp"
#include "support/program.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class OutOfMemory : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
#ifdef STICTION_SANITIZED
    GTEST_SKIP() << "AddressSanitizer cannot start under a limit on memory";
#endif
  }

  [[nodiscard]] Finished run_within(int mebibytes, Arguments arguments) const {
    arguments.insert(arguments.end(), {"--json", "--device=cpu"});
    return run(arguments, "ulimit -d " + std::to_string(1024 * mebibytes));
  }

  /// Raises the limit until the command gets through, so that it fails at many places on the way.
  void expect_clean_ends(const Arguments& arguments, int step) const {
    int mebibytes = kLeastMebibytes;
    for (Finished finished; (finished = run_within(mebibytes, arguments)).status != 0;
         mebibytes += step) {
      ASSERT_EQ(finished.status, 2) << mebibytes << " MiB: " << finished.err;
      ASSERT_THAT(finished.err, HasSubstr("memory")) << mebibytes << " MiB";
      ASSERT_THAT(listing(), IsEmpty()) << mebibytes << " MiB";
      ASSERT_LT(mebibytes, 1000);
    }
    EXPECT_GT(mebibytes, kLeastMebibytes);
  }

  /// Enough for the loader, and too little for any command.
  static constexpr int kLeastMebibytes = 8;
};

TEST_F(OutOfMemory, IsReportedOfASceneThatDoesNotFit) {
  for (const char* command : {"simulate", "stability"}) {
    const Finished finished = run_within(100, {command, "ragdolls", "--size=20000", "--steps=2"});
    EXPECT_EQ(finished.status, 2);
    EXPECT_EQ(finished.field("status"), "invalid_input");
    EXPECT_EQ(finished.field("message"), "ragdolls: needs more memory than is available");
  }
}

TEST_F(OutOfMemory, EndsASimulationWhereverItStrikesAndLeavesNoFile) {
  for (const char* solver : {"--solver=stiction", "--solver=bullet"}) {
    expect_clean_ends({"simulate", "wall", "--size=60", "--steps=2", "--iterations=2",
                       "--threads=3", "--out=poses.csv", solver},
                      3);
    std::filesystem::remove(path("poses.csv"));
  }
}

TEST_F(OutOfMemory, NeverStrikesWithinHdf5) {
  const std::string file = save(path("a.hdf5"), global_fclib(one_freedom_on(3)));
  for (int kibibytes = 8000; kibibytes < 16000; kibibytes += 200) {
    const Finished finished =
        solve({file, "--device=cpu", "--threads=1"}, "ulimit -d " + std::to_string(kibibytes));
    ASSERT_THAT(finished.status, ::testing::AnyOf(0, 2)) << kibibytes << " KiB: " << finished.err;
  }
}

TEST_F(OutOfMemory, EndsACommandWhoseThreadsGetNoStacks) {
  expect_clean_ends({"stability", "arch", "--no-margin", "--threads=4"}, 4);
  expect_clean_ends({"bench", "dense", "--quick", "--sizes=600", "--threads=4"}, 8);
}

}  // namespace
}  // namespace stiction::testing
