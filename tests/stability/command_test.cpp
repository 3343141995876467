#include "stability/yard.hpp"
#include "support/program.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

class StabilityCommand : public ProgramTest {
 protected:
  [[nodiscard]] Finished judge(Arguments arguments) const {
    arguments.insert(arguments.begin(), {"stability", "--json"});
    return run(arguments);
  }
};

TEST_F(StabilityCommand, GivesTheVerdictAndTheMargin) {
  const Finished stands = judge({"incline"});
  EXPECT_EQ(stands.status, 0);
  EXPECT_EQ(stands.field("stable"), "true");
  EXPECT_NEAR(std::stod(stands.field("tilt_degrees")), 1, kMarginError);
  EXPECT_NEAR(std::stod(judge({"--towards", "-1,0,0", "incline"}).field("tilt_degrees")),
              2 * atan_degrees(0.5) - 1, kMarginError);

  const Finished falls = judge({"incline", "--tilt=27"});
  EXPECT_EQ(falls.status, 0);
  EXPECT_EQ(falls.field("stable"), "false");
  EXPECT_EQ(falls.field("tilt_degrees"), "0.0");
  EXPECT_EQ(falls.field("moving_bodies"), "[1]");

  const Finished undecided = judge({"incline", "--time-limit=0"});
  EXPECT_EQ(undecided.status, 1);
  EXPECT_EQ(undecided.field("stable"), "null");
}

TEST_F(StabilityCommand, LetsASceneSettleFirst) {
  EXPECT_EQ(judge({"grains", "--size=1"}).field("status"), "falls");
  EXPECT_EQ(judge({"grains", "--size=1", "--steps=60"}).field("status"), "stands");
}

TEST_F(StabilityCommand, WritesATableAndFiles) {
  const Finished finished = run({"stability", "tower", "--size=4", "--forces=f", "--motions=m"});
  EXPECT_THAT(finished.out, HasSubstr("tilt margin  14.04 degrees"));
  EXPECT_THAT(finished.out, HasSubstr("body 1 turns, 2 turns"));
  EXPECT_EQ(std::ranges::count(contents_of(path("f")), '\n'), 1 + 16);
  EXPECT_THAT(contents_of(path("m")), HasSubstr("\n4,turns,"));
}

TEST_F(StabilityCommand, JudgesRealScenes) {
  const auto files = outside_files("bullet", ".bullet");
  if (files.empty()) GTEST_SKIP() << "STICTION_DATA_DIR names no scenes";
  const std::map<std::string, std::string> expected{
      {"ball_joints", "stands"},         {"bsp", "stands"},          {"cylinders", "falls"},
      {"early_format", "invalid_input"}, {"free_fall_f64", "falls"}, {"slope_z_up_f64", "falls"}};
  for (const auto& [name, status] : expected) {
    const std::string file = files.front().parent_path() / (name + ".bullet");
    EXPECT_EQ(judge({file, "--no-margin"}).field("status"), status) << name;
  }
}

TEST_F(StabilityCommand, RefusesBadInput) {
  for (const Arguments& arguments :
       std::vector<Arguments>{{"absent.bullet"},
                              {"tower", "--sides=5"},
                              {"tower", "--towards=1,0"},
                              {"tower", "--forces=a", "--motions=a"}}) {
    EXPECT_EQ(judge(arguments).status, 2) << arguments.back();
  }
  EXPECT_TRUE(listing().empty());
}

}  // namespace
}  // namespace stiction::testing
