#include <sys/stat.h>

#include <csignal>
#include <fstream>

#include "many/many_test.hpp"

namespace stiction::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class Ranks : public ManyTest {
 protected:
  void SetUp() override {
    ManyTest::SetUp();
    if (!std::filesystem::exists(STICTION_MPIRUN)) GTEST_SKIP() << "no MPI";
  }

  // Ranks outlive an mpirun that had to be killed, and some of their solves have no end.
  void TearDown() override {
    for (int rank = 0; HasFailure() && rank < 2; ++rank) {
      const bool started = std::filesystem::exists(path("pid" + std::to_string(rank)));
      if (started && !has_ended(rank)) kill(process_of(rank), SIGKILL);
    }
    ManyTest::TearDown();
  }

  /// A prelude that starts ranks on loopback. Each writes its process id, and then runs `script`.
  static std::string mpirun(int ranks = 2, const std::string& script = R"(exec "$@")") {
    return "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1\n"
           "export ASAN_OPTIONS=detect_leaks=0\n"
           "set -- " STICTION_MPIRUN
           " --quiet --oversubscribe --bind-to none --mca pml ob1 --mca btl self,tcp"
           " --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo"
           " --mca odls_base_sigkill_timeout 0 -n " +
           std::to_string(ranks) + " sh -c 'rank=$OMPI_COMM_WORLD_RANK; echo $$ >pid$rank; " +
           script + R"(' sh "$@")";
  }

  pid_t process_of(int rank) { return std::stoi(contents_of(path("pid" + std::to_string(rank)))); }

  /// One that nobody has waited for yet has no program any more.
  bool has_ended(int rank) {
    return !std::filesystem::exists("/proc/" + std::to_string(process_of(rank)) + "/exe");
  }
};

TEST_F(Ranks, GiveTheOutputOrderAndStatusOfOneProcess) {
  Arguments files{put("bad.dat", "2 0"), "absent", put("a\xFF.mps", kSmallProgram),
                  put("odd.dat", std::string(kSmallLcp) + "17"),
                  put("none.dat", "1 0 1 1 1 1  0  -1")};
  for (int i = 1; i <= 60; ++i) {
    const std::string q = std::to_string(-i * i);
    files.push_back(put(std::to_string(i), "2 0 2 2 2 2  1 -0.9 -0.9 1  -1 " + q));
  }
  const Finished alone = solve(files);
  const Finished shared = solve(files, mpirun(3));
  EXPECT_EQ(without(shared.records(), "seconds"), without(alone.records(), "seconds"));
  EXPECT_EQ(shared.err, alone.err);
  EXPECT_EQ(shared.status, 2);
}

TEST_F(Ranks, PassFilesByARankThatIsBusy) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), S_IRWXU), 0);
  put("a.dat", kSmallLcp);
  const pid_t process = start({"solve", "--json", "a.dat", "a.dat", "a.dat", "pipe"}, mpirun());
  await_reports(3);
  std::ofstream(path("pipe")) << kSmallLcp;
  const Finished finished = wait_for(process);
  EXPECT_THAT(column(finished, "status"), ElementsAre("solved", "solved", "solved", "solved"));
  EXPECT_EQ(finished.status, 0);
}

TEST_F(Ranks, MayOutnumberTheFiles) {
  const Finished finished = run({"solve", put("a.dat", kSmallLcp), "--out=-"}, mpirun());
  EXPECT_EQ(finished.out, "2\n1\n");
  EXPECT_EQ(finished.status, 0);
}

TEST_F(Ranks, ReportBadUsageOnce) {
  const Arguments arguments{"a.dat", "b.dat", "--device=cpu", "--variant=full-kernel"};
  const Finished finished = solve(arguments, mpirun());
  EXPECT_EQ(finished.err, solve(arguments).err);
  EXPECT_EQ(finished.status, 2);
}

TEST_F(Ranks, AllStopWhenOneIsInterrupted) {
  const pid_t process = start(quick_then_endless(), mpirun());
  await_reports(1);
  kill(process_of(1), SIGINT);
  const Finished finished = wait_for(process);
  EXPECT_THAT(column(finished, "status"),
              ElementsAre("solved", "interrupted", "interrupted", "interrupted"));
  EXPECT_EQ(finished.status, 1);
}

TEST_F(Ranks, EndOnCtrlCOrAKillAndResume) {
  for (const bool ctrl_c : {true, false}) {
    Arguments arguments = quick_then_endless();
    arguments.emplace_back(ctrl_c ? "--out-dir=1" : "--out-dir=2");
    const pid_t process = start(arguments, mpirun());
    await_reports(1);
    kill(ctrl_c ? process : process_of(1), ctrl_c ? SIGINT : SIGKILL);
    EXPECT_NE(wait_for(process).status, 0);
    EXPECT_TRUE(eventually([&] { return has_ended(0) && has_ended(1); }));

    const Finished next = run(crawl({"quick.dat", arguments.back()}));
    EXPECT_EQ(next.field("resumed"), "true");
  }
}

TEST_F(Ranks, ShareAFolderWithLaterRuns) {
  const Arguments arguments{put("a.dat", kSmallLcp), put("b.mps", kSmallProgram), "--out-dir=kept"};
  const Finished shared = solve(arguments, mpirun());
  const Finished again = solve(arguments, mpirun());
  EXPECT_THAT(column(again, "resumed"), ElementsAre("true", "true"));
  EXPECT_EQ(without(again.records(), "resumed"), shared.records());
  EXPECT_EQ(solve(arguments).out, again.out);
}

TEST_F(Ranks, WorkAloneOnArgumentsOfTheirOwn) {
  put("0.dat", kSmallLcp);
  put("1.dat", kSmallLcp);
  const Finished finished = solve({}, mpirun(2, R"(exec "$@" $rank.dat)"));
  EXPECT_THAT(column(finished, "file"), ::testing::UnorderedElementsAre("0.dat", "1.dat"));
  EXPECT_THAT(finished.err, HasSubstr("arguments differ"));
}

/// With the variables that mpirun sets, but no launcher.
class Unshared : public ManyTest {
 protected:
  static std::string as_rank(int rank) {
    return "export OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=" + std::to_string(rank);
  }
};

TEST_F(Unshared, WithoutMpiOnlyTheFirstRankWorksAndSaysSo) {
  const std::string without_module = "mkdir -p bin; cp \"$1\" bin/; shift; set -- bin/* \"$@\"\n";
  const Finished first = solve({put("a.dat", kSmallLcp)}, without_module + as_rank(0));
  EXPECT_EQ(first.field("status"), "solved");
  EXPECT_THAT(first.err, HasSubstr("of 2 ranks only the first works"));

  const Finished second = solve({"a.dat"}, without_module + as_rank(1));
  EXPECT_THAT(second.out + second.err, IsEmpty());
  EXPECT_EQ(second.status, 0);
}

TEST_F(Unshared, APlainRunLoadsNothingOfMpi) {
  put("a.dat", kSmallLcp);
  const std::string trace = "export LD_DEBUG=files\n";
  for (const Finished& finished :
       {solve({"a.dat"}, trace), solve({"a.dat", "--no-mpi"}, trace + as_rank(1))}) {
    EXPECT_EQ(finished.field("status"), "solved");
    EXPECT_THAT(finished.err, HasSubstr("libc.so"));
    EXPECT_THAT(finished.err, Not(HasSubstr("libmpi")));
  }
}

}  // namespace
}  // namespace stiction::testing
