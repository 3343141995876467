// No large or small number in one part of a program may change the verdict on another.

#include <gmock/gmock.h>

#include <map>
#include <string>

#include "qp/rescaled_case.hpp"
#include "stiction/lcp/program_file.hpp"
#include "support/files.hpp"

namespace stiction::testing {
namespace {

/// Adds a column that no row holds, with the objective `unit` (½ w² − w).
ProgramCase with_bowl(ProgramCase given, double unit = 1) {
  given.cost.push_back(-unit);
  given.lower.push_back(0);
  for (Numbers& row : given.matrix) row.push_back(0);
  given.hessian.assign(given.cost.size(), Numbers(given.cost.size()));
  given.hessian.back().back() = unit;
  return given;
}

void expect_vertex_and_bowl(const ProgramCase& given) {
  PosedProgram posed(given);
  EXPECT_EQ(posed.solve({}).status, Status::solved);
  EXPECT_THAT(posed.x, ::testing::Pointwise(::testing::DoubleNear(1e-5), {2, 6, 0, 1}));
}

TEST(QpScale, LetsNoLargeNumberHideTheRest) {
  for (const double large : {1e4, 1e7, 1e8, 1e12}) {
    SCOPED_TRACE(large);
    expect_vertex_and_bowl(with_bowl(with_overtime(large)));
    EXPECT_EQ(PosedProgram(with_bowl(contradiction_beside(large))).solve({}).status,
              Status::infeasible);
    EXPECT_EQ(PosedProgram(with_bowl(ray_beside(large))).solve({}).status, Status::unbounded);
  }
}

TEST(QpScale, FindsTheSameXUnderCostsInAnyUnit) {
  for (const double unit : {1e-30, 1e-15, 1e-9, 1e9, 1e30}) {
    SCOPED_TRACE(unit);
    ProgramCase given = with_overtime(1e8);
    for (double& cost : given.cost) cost *= unit;
    expect_vertex_and_bowl(with_bowl(given, unit));
  }
}

TEST(QpScale, TellsRoundingInAnEmptyRowFromAContradiction) {
  expect_vertex_and_bowl(with_bowl(with_empty_row(-1e-17)));
  EXPECT_EQ(PosedProgram(with_bowl(with_empty_row(-1e-9))).solve({}).status, Status::infeasible);
}

TEST(QpScale, KeepsItsVerdictUnderEveryRescaling) {
  for (const bool linear : {false, true}) {
    for_each_rescaled_case(linear, [](const RescaledCase& drawn) {
      PosedProgram posed(drawn.posed());
      const Status status = posed.solve({}).status;
      expect_right_answer(drawn, status, posed.x);
    });
  }
}

// In about one draw in a thousand, the iterates run so far out that their terms hide the verdict.
TEST(QpScale, FindsTheRaysThatHugeTermsBury) {
  constexpr unsigned kSeeds = 1200;
  for (const Rescaling rescaling : {Rescaling::paid_penalty, Rescaling::many_budgets}) {
    for (const Status verdict : {Status::infeasible, Status::unbounded}) {
      for (unsigned seed = 0; seed < kSeeds; ++seed) {
        RescaledCase drawn(seed, 10, /*linear=*/false, verdict);
        drawn.apply(rescaling, 12);
        EXPECT_THAT(PosedProgram(drawn.posed()).solve({}).status,
                    ::testing::AnyOf(verdict, Status::stalled))
            << "seed " << seed;
      }
    }
  }
}

TEST(QpScale, GivesNoWrongVerdictWhenALimitEndsThatSearch) {
  for (unsigned seed = 100; seed < 120; ++seed) {
    RescaledCase drawn(seed, 10, /*linear=*/false, Status::unbounded);
    drawn.apply(Rescaling::paid_penalty, 8);
    for (int limit = 1; limit < 30; ++limit) {
      EXPECT_THAT(PosedProgram(drawn.posed()).solve({.max_iterations = limit}).status,
                  ::testing::AnyOf(Status::unbounded, Status::iteration_limit))
          << "seed " << seed << ", limit " << limit;
    }
  }
}

// Each has an empty row whose bound is rounding. The optima are Clarabel's.
TEST(QpScale, SolvesTheControlProblemsOfAWalkingRobot) {
  const std::map<std::string, double> optima{{"LIPMWALK4.qps.gz", -0.43729170},
                                             {"LIPMWALK10.qps.gz", -1.07141621},
                                             {"LIPMWALK12.qps.gz", -0.27017813},
                                             {"LIPMWALK18.qps.gz", -0.87824187}};
  const auto paths = outside_files("robot-qp", ".gz");
  if (paths.empty()) GTEST_SKIP() << "STICTION_DATA_DIR has no robot-qp folder";
  for (const std::filesystem::path& path : paths) {
    SCOPED_TRACE(path);
    const io::Program<double> program = io::read_program(path).program<double>();
    Numbers x(program.linear().cost.size());
    const Result result = QpSolver<double>(Device::cpu()).solve(program.quadratic(), {x});
    EXPECT_EQ(result.status, Status::solved);
    EXPECT_NEAR(result.objective, optima.at(path.filename().string()), 1e-6);
  }
}

}  // namespace
}  // namespace stiction::testing
