#include <cmath>
#include <iterator>
#include <sstream>

#include "support/program.hpp"

namespace stiction::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Simulate : public ProgramTest {
 protected:
  [[nodiscard]] Finished simulate(Arguments arguments, const std::string& prelude = "") const {
    arguments.insert(arguments.begin(), {"simulate", "--json", "--device=cpu"});
    return run(arguments, prelude);
  }
};

double number(const Finished& finished, const std::string& name) {
  return std::stod(finished.field(name));
}

/// The numbers of each line below the heading.
std::vector<std::vector<double>> csv_rows(const std::string& text) {
  std::istringstream lines(replaced(text.substr(text.find('\n') + 1), ",", " "));
  std::vector<std::vector<double>> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    rows.emplace_back(std::istream_iterator<double>(cells), std::istream_iterator<double>());
  }
  return rows;
}

TEST_F(Simulate, RunsEverySceneThatItListsWithEitherSolver) {
  const std::vector<Record> scenes = simulate({"--list"}).records();
  EXPECT_EQ(scenes.size(), 16);
  for (const Record& scene : scenes) {
    for (const std::string solver : {"stiction", "bullet"}) {
      const Finished finished =
          simulate({scene.at("scene"), "--size=3", "--steps=2", "--solver", solver});
      EXPECT_EQ(finished.status, 0) << scene.at("scene") << finished.err;
      EXPECT_EQ(finished.field("solver"), solver);
      EXPECT_GT(number(finished, "solver_seconds"), 0);
    }
  }
}

TEST_F(Simulate, ReportsTheStateAfterTheLastStep) {
  const Finished resting = simulate({"tower", "--size=3", "--steps=30"});
  EXPECT_EQ(resting.field("status"), "finished");
  EXPECT_EQ(resting.field("bodies"), "4");
  EXPECT_EQ(resting.field("contacts"), "12");
  EXPECT_EQ(resting.field("steps"), "30");
  EXPECT_LT(number(resting, "max_penetration"), 1e-4);
  EXPECT_LT(number(resting, "max_speed"), 1e-3);

  const Finished sliding =
      simulate({"incline", "--tilt=30", "--friction=0", "--dt=0.01", "--steps=100"});
  EXPECT_NEAR(number(sliding, "max_speed"), 9.81 / 2, 1e-3);
  EXPECT_NEAR(number(sliding, "max_travel"), 9.81 / 4 * 1.01, 1e-3);

  const Finished lifting = simulate({"gripper", "--steps=10", "--solver=bullet"});
  EXPECT_EQ(lifting.field("joints"), "4");
  EXPECT_NEAR(number(lifting, "max_speed"), 0.25, 0.05);
  EXPECT_THAT(run({"simulate", "chain", "--steps=1"}).out, HasSubstr("joints           10\n"));
}

TEST_F(Simulate, GivesEitherSolverTheIterationsAskedFor) {
  for (const char* solver : {"--solver=stiction", "--solver=bullet"}) {
    const auto speed = [&](const char* iterations) {
      return number(simulate({"tower", "--size=5", "--steps=1", solver, iterations}), "max_speed");
    };
    EXPECT_GT(speed("--iterations=1"), 0.05) << solver;
    EXPECT_LT(speed("--iterations=1e3"), 1e-3) << solver;
  }
}

TEST_F(Simulate, WritesPosesAndForcesThatBalanceGravity) {
  for (const char* solver : {"--solver=stiction", "--solver=bullet"}) {
    ASSERT_EQ(simulate({"incline", "--tilt=20", "--mass-ratio=2", "--steps=25", "--every=10",
                        "--out=poses.csv", solver})
                  .status,
              0);
    const std::string text = contents_of(path("poses.csv"));
    EXPECT_THAT(text, StartsWith("step,time,body,x,y,z,qx,qy,qz,qw,force_x,force_y,force_z\n"));
    const auto rows = csv_rows(text);
    ASSERT_EQ(rows.size(), 2 * 4);  // Steps 0, 10, 20 and 25.
    const double along = 2 * 9.81 * std::sin(M_PI / 9);
    const double across = 2 * 9.81 * std::cos(M_PI / 9);
    const std::vector<double> slab{25, 25.0 / 60, 1, 0, 0.25, 0, 0, 0, 0, 1, -along, across, 0};
    EXPECT_THAT(rows.back(), ::testing::Pointwise(DoubleNear(0.05), slab)) << solver;
    EXPECT_NEAR(rows[6][11], -across, 0.05);
  }
}

TEST_F(Simulate, DumpsAStepThatSolveAccepts) {
  for (const char* solver : {"--solver=stiction", "--solver=bullet"}) {
    const Finished finished = simulate(
        {"tower", "--size=2", "--steps=1", "--iterations=500", "--dump=step.hdf5", solver});
    ASSERT_EQ(finished.status, 0);
    ASSERT_EQ(solve({"step.hdf5", "--out=r"}).field("status"), "solved");
    const std::vector<double> impulses = io::read_vector(path("r"), 24);
    double normals = 0;
    for (std::size_t i = 0; i < impulses.size(); i += 3) normals += impulses[i];
    EXPECT_NEAR(normals, (1 + 2) * 9.81 / 60, 1e-4) << solver;
  }
  const Finished jointed = simulate({"ragdolls", "--size=1", "--steps=40", "--dump=step.hdf5"});
  EXPECT_THAT(jointed.field("notices"), HasSubstr("as fixed forces"));
  EXPECT_EQ(solve({"step.hdf5", "--tol=1e-4"}).field("status"), "solved");

  const Finished hanging = simulate({"chain", "--steps=1", "--dump=chain.hdf5"});
  EXPECT_EQ(hanging.status, 2);
  EXPECT_THAT(hanging.err, HasSubstr("no contacts"));
  EXPECT_THAT(listing(), ::testing::Not(::testing::Contains("chain.hdf5")));
}

TEST_F(Simulate, RefusesBadInputAndLeavesNothingBehind) {
  const std::string scene = write("cut.bullet", "BULLETf-v324RBDY");
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{}, "A scene, or --list, is required"},
      {{"piles", "--out=a"}, "there are pile, pyramid"},
      {{"none.bullet"}, "No such file"},
      {{"cut.bullet", "--out=a"}, "truncated"},
      {{"cut.bullet", "--size=3"}, "for built-in scenes"},
      {{"cut.bullet", "--out", scene}, "would overwrite the scene"},
      {{"pile", "--size=1e6"}, "from 1 to 64"},
      {{"pile", "--steps=-1"}, "--steps"},
      {{"pile", "--tol=nan"}, "--tol"},
      {{"pile", "--iterations=5", "--tol=0.1"}, "excludes"},
      {{"pile", "--out=no/a"}, "does not exist"},
      {{"pile", "--out=a", "--dump=./a"}, "the same file"},
      {{"pile", "--out=-"}, "only JSON"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Finished finished = simulate(arguments);
    EXPECT_EQ(finished.status, 2) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
  EXPECT_EQ(simulate({"cut.bullet"}).field("status"), "invalid_input");

  const Finished full = simulate({"incline", "--out=a"}, "ulimit -f 4");
  EXPECT_EQ(full.status, 2);
  EXPECT_THAT(full.err, HasSubstr("a: cannot be written"));
  EXPECT_THAT(listing(), ElementsAre("cut.bullet"));
}

}  // namespace
}  // namespace stiction::testing
