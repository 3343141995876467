#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "support/program.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

/// Runs the program with its standard error on a pseudo-terminal, whose progress line also tells
/// when a signal will find the program at work.
class Terminal : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    terminal_ = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (terminal_ < 0 || unlockpt(terminal_) != 0) GTEST_SKIP() << "no pseudo-terminal";
  }

  void TearDown() override {
    close(terminal_);
    ProgramTest::TearDown();
  }

  const std::string& screen() {
    std::array<char, 256> bytes{};
    for (ssize_t count = 0; (count = read(terminal_, bytes.data(), bytes.size())) > 0;) {
      screen_.append(bytes.data(), count);
    }
    return screen_;
  }

  pid_t start_until_shown(const Arguments& arguments, std::string_view activity) {
    screen_.clear();
    const pid_t process = start(arguments, std::string("exec 2>") + ptsname(terminal_));
    EXPECT_TRUE(eventually([&] { return screen().find(activity) != std::string::npos; }));
    return process;
  }

 private:
  int terminal_ = -1;
  std::string screen_;
};

TEST_F(Terminal, ASignalReturnsTheBestIterateAndErasesTheProgressLine) {
  for (const int number : {SIGINT, SIGTERM}) {
    Arguments arguments = endless_solve();
    arguments.emplace_back("--out=z");
    const pid_t process = start_until_shown(arguments, "sweep");
    kill(process, number);
    const Finished finished = wait_for(process);
    EXPECT_EQ(finished.status, 1);
    EXPECT_EQ(finished.field("status"), "interrupted");
    EXPECT_EQ(contents_of(path("z")), "2\n1\n");
    EXPECT_TRUE(eventually([&] { return screen().ends_with("\r\033[K"); }));
    std::filesystem::remove(path("z"));
  }
}

TEST_F(Terminal, CtrlCSkipsTheRemainingFiles) {
  Arguments arguments = endless_solve();
  arguments.emplace_back("absent");
  const pid_t process = start_until_shown(arguments, "sweep");
  kill(process, SIGINT);
  const Finished finished = wait_for(process);
  EXPECT_EQ(finished.status, 1);
  EXPECT_EQ(finished.records().at(1).at("status"), "interrupted");
}

TEST_F(Terminal, CtrlCEndsASimulationAndKeepsItsSteps) {
  const pid_t process = start_until_shown(
      {"simulate", "incline", "--device=cpu", "--steps=2e9", "--every=2e9", "--out=a", "--json"},
      "of 2000000000");
  kill(process, SIGINT);
  const Finished finished = wait_for(process);
  EXPECT_EQ(finished.status, 1);
  EXPECT_EQ(finished.field("status"), "interrupted");
  EXPECT_THAT(contents_of(path("a")), HasSubstr("\n" + finished.field("steps") + ","));
}

TEST_F(Terminal, AnotherCtrlCEndsABlockedProgram) {
  ASSERT_EQ(mkfifo(path("silent").c_str(), S_IRWXU), 0);
  const pid_t process = start_until_shown({"solve", "silent"}, "reading");
  EXPECT_TRUE(eventually([&] {
    kill(process, SIGINT);
    siginfo_t ended{};
    waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT);
    return ended.si_pid == process;
  }));
  EXPECT_EQ(wait_for(process).status, 128 + SIGINT);
}

TEST_F(Terminal, AFileGetsNoProgressLine) {
  Arguments arguments = endless_solve();
  arguments.emplace_back("--time-limit=0.4");
  const Finished finished = run(arguments);
  EXPECT_THAT(finished.out, HasSubstr("time_limit"));
  EXPECT_EQ(finished.err, "");
}

}  // namespace
}  // namespace stiction::testing
