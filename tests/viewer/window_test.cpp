// The real window, on an X server of the test's own, under the pointer and keys of xdotool.

#include <sys/wait.h>

#include <csignal>

#include "viewer/viewer_test.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

class ViewerWindow : public ViewerProgram {
 protected:
  struct Shot {
    viewer::Picture picture;
    std::vector<viewer::vec3> centres;
  };

  void SetUp() override {
    ViewerProgram::SetUp();
    if (shell("command -v Xvfb && command -v xdotool").status != 0) {
      GTEST_SKIP() << "this needs Xvfb and xdotool";
    }
  }

  void TearDown() override {
    for (const pid_t process : {viewer_, server_}) {
      if (process != 0 && kill(process, SIGTERM) == 0) waitpid(process, nullptr, 0);
    }
    ViewerProgram::TearDown();
  }

  void start_server(const std::string& options = "") {
    const std::string number = write("display", "");
    // A reset after each xdotool would refuse the viewer, if that came at the same moment.
    server_ = start({}, "exec Xvfb -noreset -displayfd 3 -nolisten tcp -screen 0 640x480x24 " +
                            options + " 3>display >/dev/null 2>&1");
    ASSERT_TRUE(eventually([&] { return contents_of(number).ends_with('\n'); }));
    use_display = "unset WAYLAND_DISPLAY; export DISPLAY=:" + contents_of(number);
  }

  void start_viewer(const Arguments& arguments) {
    viewer_ = start(arguments, use_display + "exec >viewer.log 2>&1");
  }

  void xdotool(const std::string& words) const {
    const Finished finished = shell(use_display + "xdotool " + words);
    EXPECT_EQ(finished.status, 0) << finished.err;
  }

  [[nodiscard]] bool title_becomes(const std::string& title) const {
    return eventually([&] {
      return shell(use_display + "xdotool search --name '^stiction-viewer: " + title + "$'")
                 .status == 0;
    });
  }

  [[nodiscard]] Shot shoot() {
    const std::string name = path("stiction-00" + std::to_string(++shots_));
    xdotool("key p");
    EXPECT_TRUE(eventually([&] { return std::filesystem::exists(name + ".png"); }));
    return {read_png(name + ".png"), centres_in(contents_of(name + ".csv"))};
  }

  [[nodiscard]] int quit() {
    xdotool("key q");
    static_cast<void>(write(".stdout", "") + write(".stderr", ""));
    return wait_for(std::exchange(viewer_, 0)).status;
  }

  std::string use_display;

 private:
  [[nodiscard]] Finished shell(const std::string& script) const {
    return run({}, script + "\nexit");
  }

  pid_t server_ = 0;
  pid_t viewer_ = 0;
  int shots_ = 0;
};

TEST_F(ViewerWindow, ADragAndAKeyMoveABodyAndChangeTheFrame) {
  ASSERT_NO_FATAL_FAILURE(start_server());
  start_viewer({"tower", "--size=1", "--solver=stiction", "--device=cpu", "--paused", "--no-panel",
                "--width=640", "--height=480"});
  ASSERT_TRUE(title_becomes("tower, paused")) << contents_of(path("viewer.log"));
  xdotool("mousemove 320 240");
  const Shot before = shoot();
  ASSERT_EQ(before.picture.width, 640);
  EXPECT_NEAR(before.centres.at(1).x, 0, 1e-3);

  xdotool("mousedown 1");
  ASSERT_TRUE(title_becomes("tower, paused, holding body 1"));
  xdotool("mousemove 520 140 key --repeat 40 --delay 2 n");
  const Shot after = shoot();
  EXPECT_GT(after.centres.at(1).x, 0.5);
  EXPECT_GT(share_changed(before.picture, after.picture), 0.05);

  xdotool("mouseup 1 key space");
  EXPECT_TRUE(title_becomes("tower"));
  EXPECT_EQ(quit(), 0) << contents_of(path("viewer.log"));
}

TEST_F(ViewerWindow, ADisplayWithoutOpenGlSaysWhatToDo) {
  ASSERT_NO_FATAL_FAILURE(start_server("-extension GLX"));
  const Finished finished = run({"tower"}, use_display);
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, HasSubstr("no OpenGL 3.3"));
  EXPECT_THAT(finished.err, HasSubstr("install"));
}

}  // namespace
}  // namespace stiction::testing
