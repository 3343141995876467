// The viewer's command line, without a display.

#include "viewer/viewer_test.hpp"

namespace stiction::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kNoDisplay = "unset DISPLAY WAYLAND_DISPLAY";

TEST_F(ViewerProgram, RecordsTheSameFramesEachTime) {
  for (const char* folder : {".", "again"}) {
    const Finished finished = run({"dominoes", "--size=8", "--frames=2", "--every=30",
                                   "--width=320", "--height=200", "--out", folder},
                                  kNoDisplay);
    if (finished.err.find("no driver offers it") != std::string::npos) GTEST_SKIP() << finished.err;
    ASSERT_EQ(finished.status, 0) << finished.err;
  }
  EXPECT_THAT(listing(), ElementsAre("again", "frame-00000.png", "frame-00001.png"));
  const viewer::Picture last = read_png(path("frame-00001.png"));
  ASSERT_EQ(last.width, 320);
  ASSERT_EQ(last.height, 200);
  EXPECT_GT(share_changed(read_png(path("frame-00000.png")), last), 0.005);
  EXPECT_EQ(share_changed(read_png(path("again/frame-00001.png")), last), 0);
}

TEST_F(ViewerProgram, WithoutADisplaySaysHowToRecord) {
  const Finished finished = run({"tower"}, kNoDisplay);
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, HasSubstr("no display"));
  EXPECT_THAT(finished.err, HasSubstr("--frames"));
}

TEST_F(ViewerProgram, WithoutADriverSaysWhatToInstall) {
  const Finished finished = run({"tower", "--frames=1", "--out=frames"},
                                "export __EGL_VENDOR_LIBRARY_FILENAMES=none.json");
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, HasSubstr("libegl-mesa0"));
  EXPECT_THAT(listing(), ElementsAre());
}

TEST_F(ViewerProgram, NamesTheCauseOfBadInput) {
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{"towr"}, "the scenes are pile, "},
      {{write("notes.bullet", "not a scene")}, "notes.bullet"},
      {{"missing.bullet"}, "missing.bullet"},
      {{"tower", "--size=5000"}, "from 1 to 1000"},
      {{"elastic", "--tilt=5"}, "no tilt"},
      {{"--friction=nan"}, "--friction"},
      {{"--frames=3"}, "--out"},
      {{"--frames=1", "--out=frames", "--width=100000"}, "--width"}};
  for (const auto& [arguments, cause] : cases) {
    const Finished finished = run(arguments, kNoDisplay);
    EXPECT_EQ(finished.status, 2) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace stiction::testing
