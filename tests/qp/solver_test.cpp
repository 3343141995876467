#include <gmock/gmock.h>

#include <Eigen/LU>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stop_token>
#include <string>

#include "qp/program_case.hpp"
#include "stiction/lcp/program_file.hpp"

namespace stiction::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

constexpr unsigned kProgramSeeds = 150;

/// Holds a verdict to its certificate.
template <class T>
void expect_certified(const QuadraticProgram<T>& program, const std::vector<T>& x,
                      const std::vector<T>& duals, const Result& result, double tolerance) {
  const double error = result.status == Status::infeasible  ? infeasibility_error(program, duals)
                       : result.status == Status::unbounded ? unboundedness_error(program, x)
                                                            : optimality(program, x, duals).error;
  EXPECT_EQ(result.error, error);
  EXPECT_LE(error, tolerance);
}

template <class T = double>
Result expect_status(const ProgramCase& given, Status status, double tolerance = 1e-8) {
  PosedProgram<T> posed(given);
  const Result result = posed.solve({.tolerance = tolerance});
  EXPECT_EQ(to_string(result.status), to_string(status));
  expect_certified(posed.view(), posed.x, posed.duals, result, tolerance);
  return result;
}

/// Runs `check` on each seed's draw, as it is and in wild units. Every tenth is larger.
template <class Check>
void for_each_draw(Check check) {
  for (unsigned seed = 0; seed < kProgramSeeds; ++seed) {
    SCOPED_TRACE(seed);
    ProgramDraw draw(seed, seed % 10 == 0 ? 40 : 12);
    check(draw, seed % 2 == 0 ? 0.0 : 4.0);
  }
}

TEST(QpSolver, ReturnsTheVertexOfALinearProgramWithItsMultipliers) {
  PosedProgram posed({.cost = {-3, -5, 1},
                      .matrix = {{0, 2, 0}, {3, 2, 1}, {1, 0, 0}},
                      .row_upper = {12, 18, 4},
                      .lower = {0, 0, 0},
                      .offset = 1});
  const Result result =
      QpSolver<double>(Device::cpu(), {.tolerance = 1e-10})
          .solve(posed.view().linear, {posed.x, posed.duals, posed.reduced_costs});
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_EQ(result.method, Method::interior_point);
  EXPECT_NEAR(result.objective, -35, 1e-8);
  EXPECT_THAT(posed.x, Pointwise(DoubleNear(1e-8), {2, 6, 0}));
  EXPECT_THAT(posed.duals, Pointwise(DoubleNear(1e-8), {-1.5, -1.0, 0.0}));
  EXPECT_THAT(posed.reduced_costs, Pointwise(DoubleNear(1e-8), {0, 0, 2}));
}

// The nearest point to v is max(v − τ, 0), with the τ that makes it sum to 1.
TEST(QpSolver, ProjectsOnASimplex) {
  PosedProgram posed({.hessian = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                      .cost = {-1.0, -0.6, 0.3},
                      .matrix = {{1, 1, 1}},
                      .row_lower = {1},
                      .row_upper = {1},
                      .lower = {0, 0, 0}});
  EXPECT_EQ(posed.solve().status, Status::solved);
  EXPECT_THAT(posed.x, Pointwise(DoubleNear(1e-8), {0.7, 0.3, 0.0}));
  EXPECT_NEAR(posed.duals[0], -0.3, 1e-8);
}

TEST(QpSolver, AgreesWithEigenWhereThereAreOnlyEqualities) {
  constexpr int kColumns = 9;
  constexpr int kRows = 4;
  Eigen::MatrixXd kkt = Eigen::MatrixXd::Zero(kColumns + kRows, kColumns + kRows);
  Eigen::VectorXd right_side(kColumns + kRows);
  ProgramCase given;
  for (int i = 0; i < kColumns + kRows; ++i) {
    Numbers& row = (i < kColumns ? given.hessian : given.matrix).emplace_back(kColumns);
    for (int j = 0; j < kColumns; ++j) {
      kkt(i, j) = kkt(j, i) = row[j] = i < kColumns ? 1 + std::min(i, j) : std::sin(i * j + 1);
    }
    right_side[i] = std::cos(i);
    (i < kColumns ? given.cost : given.row_lower)
        .push_back(i < kColumns ? -std::cos(i) : std::cos(i));
  }
  given.row_upper = given.row_lower;
  const Eigen::VectorXd exact = kkt.fullPivLu().solve(right_side);
  PosedProgram posed(given);
  EXPECT_EQ(posed.solve().iterations, 1);
  for (int j = 0; j < kColumns; ++j) EXPECT_NEAR(posed.x[j], exact[j], 1e-10);
  for (int i = 0; i < kRows; ++i) EXPECT_NEAR(posed.duals[i], -exact[kColumns + i], 1e-10);
}

TEST(QpSolver, IsSharpAtABoundWithoutAMultiplierAndUnderALargeOffset) {
  PosedProgram posed(
      {.hessian = {{2, 0}, {0, 2}}, .cost = {-2, -2}, .lower = {1, 0}, .offset = 1e12});
  EXPECT_EQ(posed.solve({.tolerance = 1e-6}).status, Status::solved);
  EXPECT_THAT(posed.x, Pointwise(DoubleNear(1e-9), {1, 1}));
}

TEST(QpSolver, SolvesProgramsWithNothingToDo) {
  EXPECT_EQ(expect_status({.offset = 3}, Status::solved).objective, 3);
  EXPECT_EQ(expect_status({.cost = {0, 0}}, Status::solved).objective, 0);
  EXPECT_EQ(expect_status({.cost = {2}, .lower = {4}, .upper = {4}}, Status::solved).objective, 8);
  expect_status({.cost = {0}, .matrix = {{0}}, .row_lower = {1}}, Status::infeasible);
  expect_status({.cost = {1}, .lower = {-1e30}}, Status::unbounded);
}

TEST(QpSolver, CallsCrossedBoundsInfeasible) {
  expect_status({.cost = {1}, .lower = {2}, .upper = {1}}, Status::infeasible);
  expect_status({.cost = {1}, .matrix = {{1}}, .row_lower = {2}, .row_upper = {1}},
                Status::infeasible);
}

TEST(QpSolver, LetsNoLargeBoundHideAContradiction) {
  expect_status({.cost = {1, -1},
                 .matrix = {{1, 0}, {1, 0}, {1, 0}},
                 .row_lower = {2, -kInf, -1e12},
                 .row_upper = {kInf, 1, 1e12}},
                Status::infeasible, 1e-4);
}

TEST(QpSolver, FindsAnOptimumThatIsFarAway) {
  const ProgramCase chain{
      .cost = {0, 0, 1}, .matrix = {{1, 0, 0}, {-1e5, 1, 0}, {0, -1e5, 1}}, .row_lower = {1, 0, 0}};
  EXPECT_NEAR(expect_status(chain, Status::solved, 1e-6).objective, 1e10, 1e4);
  const ProgramCase shallow{.hessian = {{1, 0}, {0, 1e-12}}, .cost = {1, 1}};
  EXPECT_NEAR(expect_status(shallow, Status::solved).objective, -5e11, 1e3);
}

TEST(QpSolver, FindsTheOptimaOfDegenerateAndBadlyScaledPrograms) {
  for_each_draw([](ProgramDraw& draw, double decades) {
    double objective = 0;
    const ProgramCase given = draw.in_other_units(draw.with_optimum(objective), decades);
    const double size = 1 + std::abs(objective);
    EXPECT_NEAR(expect_status(given, Status::solved).objective, objective, 1e-7 * size);
    if (decades > 0) return;
    EXPECT_NEAR(expect_status<float>(given, Status::solved, 1e-4).objective, objective,
                1e-3 * size);
  });
}

TEST(QpSolver, ProvesInfeasibility) {
  for_each_draw([](ProgramDraw& draw, double decades) {
    const ProgramCase given = draw.in_other_units(draw.infeasible(), decades);
    expect_status(given, Status::infeasible);
    if (decades == 0) expect_status<float>(given, Status::infeasible, 1e-6);
  });
}

TEST(QpSolver, ProvesUnboundedness) {
  for_each_draw([](ProgramDraw& draw, double decades) {
    expect_status(draw.in_other_units(draw.unbounded(), decades), Status::unbounded);
  });
}

// A chain of springs, pulled down onto a floor. Dense, its matrix would take 3 GB.
TEST(QpSolver, KeepsASparseProgramSparse) {
  constexpr int kNodes = 20'000;
  CompressedRows<double> springs({}, 0);
  springs.columns = kNodes;
  for (int i = 0; i < kNodes; ++i) {
    for (int j = std::max(0, i - 1); j < std::min(kNodes, i + 2); ++j) {
      springs.indices.push_back(j);
      springs.values.push_back(i == j ? 2 : -1);
    }
    springs.starts.push_back(static_cast<int>(springs.indices.size()));
  }
  const Numbers weights(kNodes, 2e-6);
  const Numbers floor(kNodes, -1);
  Numbers x(kNodes);
  const Result result = QpSolver<double>(Device::cpu(), {.tolerance = 1e-8})
                            .solve({springs.view(), {.cost = weights, .lower = floor}}, {x});
  EXPECT_EQ(result.status, Status::solved);
  // A parabola, which meets the floor after 1,000 nodes.
  EXPECT_NEAR(x[499], -0.75, 1e-5);
  EXPECT_NEAR(x[kNodes / 2], -1, 1e-5);
}

TEST(QpSolver, EndsAtEachLimitWithItsBestIterate) {
  double objective = 0;
  PosedProgram posed(ProgramDraw(1, 30).with_optimum(objective));
  const auto expect_end = [&](const Settings& settings, Status status, int iterations) {
    const Result result = posed.solve(settings);
    EXPECT_EQ(result.status, status);
    EXPECT_EQ(result.iterations, iterations);
    EXPECT_EQ(result.error, optimality(posed.view(), posed.x, posed.duals).error);
  };
  expect_end({.max_iterations = 2}, Status::iteration_limit, 2);
  expect_end({.time_limit = 0}, Status::time_limit, 0);
  expect_end({.tolerance = 0, .max_iterations = 3}, Status::unchecked, 3);
  std::stop_source source;
  const auto stop_at_three = [&](const Progress& progress) {
    if (progress.iterations == 3) source.request_stop();
  };
  expect_end({.stop = source.get_token(), .on_progress = stop_at_three}, Status::interrupted, 3);
}

TEST(QpSolver, StallsSoonWhereTheToleranceIsBeyondThePrecision) {
  PosedProgram<float> posed({.hessian = {{3}}, .cost = {-1}});
  const Result result = posed.solve({.tolerance = 1e-12});
  EXPECT_EQ(result.status, Status::stalled);
  EXPECT_LT(result.iterations, 40);
  EXPECT_EQ(posed.x[0], 1.0F / 3);
}

/// Solves the smaller files that a folder's reference.tsv lists. Returns how many there were.
int expect_references_met(const std::filesystem::path& folder) {
  std::ifstream table(folder / "reference.tsv");
  int count = 0;
  for (std::string line; std::getline(table, line);) {
    std::string name;
    std::string status;
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::size_t nonzeros = 0;
    double objective = 0;
    std::istringstream cells(line);
    if (!(cells >> name >> rows >> columns >> nonzeros >> status) || rows + nonzeros > 1000) {
      continue;
    }
    SCOPED_TRACE(name);
    const io::Program<double> program =
        io::read_program(folder / name, {.relax_integers = true}).program<double>();
    Numbers x(columns);
    Numbers duals(rows);
    const Result result =
        QpSolver<double>(Device::cpu(), {.tolerance = 1e-8}).solve(program.quadratic(), {x, duals});
    EXPECT_EQ(to_string(result.status), status);
    expect_certified(program.quadratic(), x, duals, result, 1e-8);
    if (cells >> objective) {
      EXPECT_NEAR(result.objective, objective, 1e-7 * (1 + std::abs(objective)));
    }
    ++count;
  }
  return count;
}

TEST(QpSolver, MeetsThePublishedAnswers) {
  const char* data = std::getenv("STICTION_DATA_DIR");
  int count = 0;
  for (const char* folder : {"qp", "lp", "lp-infeasible"}) {
    if (data != nullptr) count += expect_references_met(std::filesystem::path(data) / folder);
  }
  if (count == 0) GTEST_SKIP() << "STICTION_DATA_DIR has no qp/, lp/ or lp-infeasible/";
}

}  // namespace
}  // namespace stiction::testing
