#include <gmock/gmock.h>

#include <cmath>
#include <stop_token>

#include "kernels/allocation_count.hpp"
#include "kernels/backend_test.hpp"
#include "lp/lp_case.hpp"
#include "stiction/kernels/vector.hpp"
#include "stiction/lcp/lp_solver.hpp"
#include "stiction/lcp/program_certificate.hpp"
#include "stiction/lcp/program_file.hpp"
#include "support/files.hpp"

namespace stiction::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr LpShape kModestLp{60, 80, 8};

Settings by_pdhg(double tolerance) {
  Settings settings = lp_settings(tolerance);
  settings.method = Method::pdhg;
  return settings;
}

auto close_to(double value) { return DoubleNear(value, 1e-7); }

class Lp : public BackendTest {
 protected:
  template <class T = double>
  static Result solve(LpCase& lp, const Settings& settings = by_pdhg(1e-9)) {
    return LpSolver<T>(device(), settings).solve(lp.view(), lp.cold_start());
  }

  static void expect_optimum(const LpCase& lp, const Result& result, double tolerance) {
    ASSERT_EQ(result.status, Status::solved);
    EXPECT_LE(result.error, tolerance);
    EXPECT_EQ(result.error, optimality(lp.view(), lp.x, lp.duals).error);
    EXPECT_NEAR(result.objective, lp.optimum, 100 * tolerance * (1 + std::abs(lp.optimum)));
  }

  static Result expect_infeasible(LpCase lp) {
    const Result result = solve(lp);
    EXPECT_EQ(result.status, Status::infeasible);
    EXPECT_LE(infeasibility_error(lp.view(), lp.duals), 1e-9);
    return result;
  }
};

TEST_P(Lp, FindsAVertexWithItsMultipliers) {
  LpCase lp{{-3, -5, 1}, {0, 0, 0}, {kInf, kInf, kInf}};
  lp.row(-kInf, {{0, 3}, {1, 2}, {2, 1}}, 18).row(-kInf, {{0, 1}, {1, 2}}, 14);
  const Result result = solve(lp);
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_EQ(result.method, Method::pdhg);
  EXPECT_EQ(result.backend, GetParam());
  EXPECT_NEAR(result.objective, -36, 1e-6);
  EXPECT_THAT(lp.x, ElementsAre(close_to(2), close_to(6), 0));
  EXPECT_THAT(lp.duals, ElementsAre(close_to(-0.25), close_to(-2.25)));
  EXPECT_THAT(lp.reduced_costs, ElementsAre(close_to(0), close_to(0), close_to(1.25)));
}

// Short rows give presolve every kind of line to take out, and postsolve to put back.
TEST_P(Lp, SolvesPlantedPrograms) {
  LpSolver<double> solver(device(), by_pdhg(1e-9));
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    LpCase lp = planted_lp({seed, 1 + seed % 37, 1 + seed % 5, seed % 7 == 0}, seed);
    if (seed % 2 == 1) lp = lp.by_columns();
    expect_optimum(lp, solver.solve(lp.view(), lp.cold_start()), 1e-9);
  }
}

TEST_P(Lp, AddsUpEntriesInOnePlaceBeforeItJudgesThem) {
  LpCase lp{{1, 1}, {0, 0}};
  lp.row(6, {{1, 1e30}, {0, 1}, {1, -1e30}, {0, 2}}, 6).row(1, {{1, 4}, {0, 0}}, kInf);
  for (LpCase posed : {lp, lp.by_columns()}) {
    EXPECT_LE(solve(posed).iterations, 1);
    EXPECT_THAT(posed.x, ElementsAre(2, 0.25));
  }
  lp.row(0, {{1, 1e308}, {1, 1e308}}, 1);
  for (LpCase posed : {lp, lp.by_columns()}) {
    EXPECT_THAT(refusal_of([&] { solve(posed); }), HasSubstr("at (2, 1) overflow"));
  }
}

TEST_P(Lp, IsUnmovedByUnits) {
  LpCase lp = planted_lp(kModestLp, 1);
  const std::int64_t plain = solve(lp).iterations;
  for (std::size_t i = 0; i < lp.row_lower.size(); ++i) {
    const double unit = std::ldexp(1.0, static_cast<int>(i % 21) - 10);
    for (int k = lp.starts[i]; k < lp.starts[i + 1]; ++k) lp.values[k] *= unit;
    lp.row_lower[i] *= unit;
    lp.row_upper[i] *= unit;
  }
  const Result result = solve(lp);
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_LT(result.iterations, 3 * plain);
}

TEST_P(Lp, IsUnmovedByEntriesThatAreOnlyRounding) {
  LpCase lp = planted_lp(kModestLp, 1);
  const std::int64_t plain = solve(lp).iterations;
  LpCase noisy{.cost = lp.cost, .lower = lp.lower, .upper = lp.upper};
  for (int i = 0; i < std::ssize(lp.row_lower); ++i) {
    std::vector<std::pair<int, double>> entries;
    // A line with nothing else would be one in other units.
    if (lp.starts[i + 1] - lp.starts[i] > 3) {
      entries.emplace_back(lp.indices[7 * i % lp.indices.size()], 1e-17);
    }
    for (int k = lp.starts[i]; k < lp.starts[i + 1]; ++k) {
      entries.emplace_back(lp.indices[k], lp.values[k]);
    }
    noisy.row(lp.row_lower[i], entries, lp.row_upper[i]);
  }
  const Result result = solve(noisy);
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_LT(result.iterations, 3 * plain);
}

TEST(LpCertificate, IsUnmovedByEntriesThatAreOnlyRounding) {
  const LpCase empty{.cost = {1, 0, 2}, .lower = {0, 0, 0}};
  const auto gap_of = [](LpCase lp) {
    lp.row(0, {{0, 0.5}, {1, -1}, {2, 1}, {0, 0.5}}, 0);
    const std::vector<double> x{0.25, 0.25, 0};
    const std::vector<double> y{0.5, 0.25};
    return optimality(lp.view(), x, y).gap;
  };
  const double plain = gap_of(LpCase(empty).row(1, {{0, 3}, {1, 1}}, 1));
  EXPECT_NEAR(gap_of(LpCase(empty).row(1, {{0, 3}, {2, 1e-17}, {1, 1}}, 1)), plain, 1e-12);
  EXPECT_NEAR(gap_of(LpCase(empty).row(1, {{2, 1e-17}, {0, 3}, {1, 1}, {2, 1e-17}}, 1)), plain,
              1e-12);
}

TEST_P(Lp, LetsNoLooseBoundHideAViolation) {
  LpCase lp{.cost = {1, 1, 0}, .lower = {0, 0, 0}};
  lp.row(2, {{0, 1}, {1, 1}}, kInf).row(-kInf, {{1, 1}, {2, 1}}, 1e9);
  const Result result = solve(lp, by_pdhg(1e-6));
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_NEAR(result.objective, 2, 1e-4);
  lp.row(-kInf, {{0, 1}, {1, 1}}, 1);
  EXPECT_EQ(solve(lp, by_pdhg(1e-6)).status, Status::infeasible);
}

// Its signs cancel, so that ‖A‖₂ is far below the bound that the scaling gives.
TEST_P(Lp, SolvesADenseProgramWithALongStep) {
  LpCase lp = planted_lp({90, 100, 400}, 1);
  expect_optimum(lp, solve(lp), 1e-9);
}

TEST_P(Lp, PresolveUnwindsAChainOfRows) {
  LpCase lp{{1, 2, 4}, {-kInf, -kInf, -kInf}, {kInf, kInf, kInf}};
  lp.row(5, {{1, 1}, {2, 2}}, kInf).row(3, {{0, 1}, {1, -1}}, 3).row(-8, {{0, -2}}, -8);
  for (LpCase posed : {lp, lp.by_columns()}) {
    EXPECT_LE(solve(posed).iterations, 1);
    EXPECT_THAT(posed.x, ElementsAre(4, 1, 2));
    EXPECT_THAT(posed.duals, ElementsAre(2, 0, -0.5));
  }
}

TEST_P(Lp, GoesOnInDoubleWhereFloatStalls) {
  LpCase lp = planted_lp(kModestLp, 2);
  expect_optimum(lp, solve<float>(lp, by_pdhg(1e-4)), 1e-4);
  expect_optimum(lp, solve<float>(lp, by_pdhg(1e-11)), 1e-11);
}

TEST_P(Lp, JudgesFloatDataByTheFloatsThatItReturns) {
  const std::vector<float> cost{1, 1};
  const std::vector<int> starts{0, 2, 4};
  const std::vector<int> indices{0, 1, 0, 1};
  const std::vector<float> values{3, 1, 1, 7};
  const std::vector<float> ones{1, 1};
  const LinearProgram<float> program{cost, {2, 2, starts, indices, values}, ones, ones};
  for (const double tolerance : {1e-6, 1e-12}) {
    std::vector<float> x(2);
    std::vector<float> y(2);
    const Result result = LpSolver<float>(device(), by_pdhg(tolerance)).solve(program, {x, y});
    EXPECT_EQ(result.status, tolerance > 1e-7 ? Status::solved : Status::stalled);
    EXPECT_EQ(result.error, optimality(program, x, y).error);
    EXPECT_NEAR(x[0], 0.3, 1e-5);
  }
}

TEST_P(Lp, TakesAWarmStart) {
  LpCase lp = planted_lp(kModestLp, 3);
  LpSolver<double> solver(device(), by_pdhg(1e-8));
  const std::int64_t cold = solver.solve(lp.view(), lp.cold_start()).iterations;
  EXPECT_EQ(solver.solve(lp.view(), lp.warm_start()).iterations, 0);
  for (double& value : lp.x) value += 1e-6;
  const Result warm = solver.solve(lp.view(), lp.warm_start());
  expect_optimum(lp, warm, 1e-8);
  EXPECT_LT(warm.iterations, cold);
}

TEST_P(Lp, RepeatsItsBitsWithoutAllocating) {
  LpCase lp = planted_lp(kModestLp, 4);
  LpSolver<float> solver(device(), by_pdhg(1e-10));
  solver.solve(lp.view(), lp.cold_start());
  const std::vector<double> first = lp.x;
  const std::int64_t before = allocation_count();
  solver.solve(lp.view(), lp.cold_start());
  EXPECT_EQ(allocation_count(), before);
  EXPECT_EQ(lp.x, first);
}

TEST_P(Lp, ProvesInfeasibility) {
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    LpCase lp = planted_lp(kModestLp, seed);
    lp.lower[0] = lp.lower[1] = lp.lower[2] = -kInf;
    lp.upper[0] = lp.upper[1] = lp.upper[2] = kInf;
    lp.row(1, {{0, 1}, {1, -1}}, kInf).row(1, {{1, 1}, {2, -1}}, kInf);
    expect_infeasible(lp.row(-1.9, {{2, 1}, {0, -1}}, kInf));
  }
}

TEST_P(Lp, ProvesPlainContradictionsWithoutIterating) {
  const LpCase free{{1, 1}, {-kInf, -kInf}, {kInf, kInf}};
  for (const LpCase& lp :
       {LpCase{{1}, {2}, {1}}, LpCase(free).row(2, {{0, 1}, {1, 1}}, 1), LpCase(free).row(1, {}, 2),
        LpCase(free).row(2, {{0, 1}}, kInf).row(-1, {{0, -1}}, 0),
        LpCase(free).row(1, {{0, 1}}, 1).row(2, {{1, 2}}, 2).row(3, {{0, 1}, {1, 1}}, 4)}) {
    EXPECT_EQ(expect_infeasible(lp).iterations, 0);
  }
}

TEST_P(Lp, TakesRoundingForNoContradiction) {
  LpCase lp{{1, 1}, {0.1, 0.2}, {0.1, 0.2}};
  EXPECT_EQ(solve(lp.row(0, {{0, 1}, {1, 1}}, 0.3)).status, Status::solved);
}

// Each x is at least the sum of the two before it, so the last of 45 is past 10⁹. The dual of that
// has the same trap for a direction.
TEST_P(Lp, TakesNoChainOfGrowthForARay) {
  for (const int links : {45, 150}) {
    LpCase growing{std::vector<double>(links, 1), std::vector<double>(links, 0)};
    growing.row(1, {{0, 1}}, kInf).row(1, {{1, 1}}, kInf);
    LpCase capped{std::vector<double>(links, -1), std::vector<double>(links, 0)};
    capped.row(-kInf, {{0, 1}}, 1).row(-kInf, {{1, 1}}, 1);
    for (int j = 2; j < links; ++j) {
      growing.row(0, {{j - 2, -1}, {j - 1, -1}, {j, 1}}, kInf);
      capped.row(-kInf, {{j - 2, -1}, {j - 1, -1}, {j, 1}}, 0);
    }
    for (const Method method : {Method::pdhg, Method::interior_point}) {
      SCOPED_TRACE(::testing::Message() << links << " links by " << to_string(method));
      const Settings settings{.max_iterations = 3000, .method = method};
      EXPECT_NE(solve(growing, settings).status, Status::infeasible);
      EXPECT_NE(solve(capped, settings).status, Status::unbounded);
    }
  }
}

TEST_P(Lp, ProvesUnboundednessOnlyOfAFeasibleProgram) {
  // Along (1, 1, 0, 0), and along an empty column.
  LpCase tied{{-1, -1, 0, 0}, {0, 0, 0, 0}, {kInf, kInf, kInf, kInf}};
  LpCase loose = tied;
  tied.row(-1, {{0, 1}, {1, -1}}, 1);
  for (LpCase lp : {tied, loose}) {
    EXPECT_EQ(solve(lp.row(2, {{2, 1}, {3, 1}}, 3)).status, Status::unbounded);
    EXPECT_LE(unboundedness_error(lp.view(), lp.x), 1e-9);
    expect_infeasible(lp.row(-kInf, {{2, 1}, {3, 2}}, 1));
  }
}

// Tiny programs of small integers are solvable, infeasible and unbounded in about equal numbers.
TEST_P(Lp, AgreesWithTheInteriorPointMethodOnRandomPrograms) {
  std::mt19937 random(1);
  const auto number = [&] { return static_cast<double>(random() % 9) - 4; };
  const auto range = [&] {
    const double lower = number();
    const double upper = lower + std::abs(number());
    const auto kind = random() % 6;
    return std::pair(kind >= 1 && kind <= 3 ? -kInf : lower, kind <= 1 ? kInf : upper);
  };
  LpSolver<double> solver(device(), lp_settings(1e-8));
  for (int trial = 0; trial < 400; ++trial) {
    LpCase lp;
    for (int j = 0; j < trial % 9; ++j) {
      const auto [lower, upper] = range();
      lp.cost.push_back(number());
      lp.lower.push_back(lower);
      lp.upper.push_back(upper);
    }
    for (int i = 0; i < trial % 8; ++i) {
      std::vector<std::pair<int, double>> entries(trial % 9);
      for (int j = 0; j < trial % 9; ++j) entries[j] = {j, random() % 2 == 0 ? number() : 0};
      const auto [lower, upper] = range();
      lp.row(lower, entries, upper);
    }
    solver.settings().method = Method::interior_point;
    const Status expected = solver.solve(lp.view(), lp.cold_start()).status;
    solver.settings().method = Method::pdhg;
    solver.settings().max_iterations = 300'000;
    EXPECT_EQ(solver.solve(lp.view(), lp.cold_start()).status, expected) << trial;
  }
}

TEST_P(Lp, EndsAtItsLimitsWithACheckedAnswer) {
  LpCase lp = planted_lp(kModestLp, 5);
  const auto expect_end = [&](Status status, const Settings& settings) {
    const Result result = solve(lp, settings);
    EXPECT_EQ(result.status, status);
    EXPECT_EQ(result.error, optimality(lp.view(), lp.x, lp.duals).error);
    return result.iterations;
  };
  const Method method = Method::pdhg;
  EXPECT_EQ(expect_end(Status::iteration_limit, {.max_iterations = 0, .method = method}), 0);
  EXPECT_EQ(expect_end(Status::iteration_limit, {.max_iterations = 17, .method = method}), 17);
  EXPECT_EQ(expect_end(Status::unchecked, {.tolerance = 0, .max_iterations = 5003}), 5003);
  EXPECT_EQ(expect_end(Status::time_limit, {.time_limit = 0, .method = method}), 0);
  expect_end(Status::stalled, by_pdhg(1e-30));

  std::stop_source source;
  Settings endless = lp_settings(0);
  endless.stop = source.get_token();
  endless.on_progress = [&](const Progress&) { source.request_stop(); };
  EXPECT_GT(expect_end(Status::interrupted, endless), 0);
}

TEST_P(Lp, SetsNothingUpOnceItHasBeenStopped) {
  LpCase lp = planted_lp({200, 3000, 100, true}, 5);
  std::stop_source source;
  source.request_stop();
  for (const auto& [status, settings] :
       {std::pair(Status::interrupted, Settings{.stop = source.get_token()}),
        std::pair(Status::time_limit, Settings{.time_limit = 0})}) {
    const PeakBytes peak;
    const Result result = solve(lp, settings);
    EXPECT_LT(peak.bytes(), 12 * std::ssize(lp.values));
    EXPECT_EQ(result.status, status);
    EXPECT_EQ(result.error, optimality(lp.view(), lp.x, lp.duals).error);
  }
}

// Wherever in the set-up the time runs out, the answer is checked and the solver stays sound.
TEST_P(Lp, SurvivesATimeLimitAtAnyStageOfItsSetUp) {
  LpCase lp = planted_lp({200, 300, 10, true}, 5);
  LpSolver<double> solver(device(), {.max_iterations = 10, .method = Method::pdhg});
  const double error = solver.solve(lp.view(), lp.cold_start()).error;
  Result result;
  for (double limit = 1e-5; result.status != Status::iteration_limit; limit *= 1.1) {
    solver.settings().time_limit = limit;
    result = solver.solve(lp.view(), lp.cold_start());
    ASSERT_THAT(result.status, ::testing::AnyOf(Status::time_limit, Status::iteration_limit));
    ASSERT_EQ(result.error, optimality(lp.view(), lp.x, lp.duals).error);
  }
  EXPECT_EQ(result.error, error);
}

TEST_P(Lp, RefusesBadInputAndLeavesTheAnswerAlone) {
  LpCase lp = planted_lp(kModestLp, 6);
  LpSolver<double> solver(device());
  const auto refusal = [&] {
    return refusal_of([&] { solver.solve(lp.view(), lp.warm_start()); });
  };
  lp.cold_start();
  lp.duals[3] = kInf;
  EXPECT_THAT(refusal(), HasSubstr("duals[3] is inf"));
  lp.duals.pop_back();
  EXPECT_THAT(refusal(), HasSubstr("duals has 59 entries"));
  lp.cost[2] = NAN;
  EXPECT_THAT(refusal(), HasSubstr("cost[2]"));
  solver.settings().method = Method::lemke;
  EXPECT_THAT(refusal(), HasSubstr("lemke"));
  EXPECT_THAT(lp.x, ::testing::Each(0));
}

TEST_P(Lp, ReadsAndWritesTheDevicesOwnMemory) {
  LpCase lp = planted_lp(kModestLp, 7);
  const ProgramSolution<double> host = lp.cold_start();
  const Vector<double> values(device(), lp.values);
  Vector<double> x(device(), lp.x);
  LinearProgram<double> program = lp.view();
  program.matrix.values = values;
  const Result result = LpSolver<double>(device(), by_pdhg(1e-9)).solve(program, {x, host.duals});
  EXPECT_EQ(result.through_host, on_gpu());
  x.copy_to(lp.x);
  expect_optimum(lp, result, 1e-9);
}

TEST_P(Lp, SettlesSmallFilesOfTheTestSets) {
  int settled = 0;
  for (const std::string_view folder : {"lp", "lp-infeasible"}) {
    for (const std::filesystem::path& path : outside_files(folder, ".gz")) {
      if (std::filesystem::file_size(path) > 2500) continue;
      SCOPED_TRACE(path);
      const io::Program<double> program =
          io::read_program(path, {.relax_integers = true}).program<double>();
      std::vector<double> x(program.linear().cost.size());
      EXPECT_EQ(LpSolver<double>(device(), by_pdhg(1e-8)).solve(program.linear(), {x}).status,
                folder == "lp" ? Status::solved : Status::infeasible);
      ++settled;
    }
  }
  if (settled == 0) GTEST_SKIP() << "STICTION_DATA_DIR has no lp folder";
}

// Each row ties x to its neighbours, so news of the far end takes PDHG many iterations.
LpCase sagging_chain(int links) {
  LpCase lp{std::vector<double>(links, 1), std::vector<double>(links, -kInf),
            std::vector<double>(links, kInf)};
  lp.lower.front() = lp.lower.back() = 0;
  for (int j = 1; j + 1 < links; ++j) lp.row(-kInf, {{j - 1, 1}, {j, -2}, {j + 1, 1}}, 1);
  lp.optimum = -links * (links - 1.0) * (links - 2) / 12;
  return lp;
}

TEST(LpMethod, HandsAStubbornProgramToTheInteriorPointMethod) {
  LpCase easy = planted_lp(kModestLp, 8);
  LpSolver<double> solver(Device::cpu(), lp_settings(1e-8));
  EXPECT_EQ(solver.solve(easy.view(), easy.cold_start()).method, Method::pdhg);

  LpCase stubborn = sagging_chain(300);
  for (const Method method : {Method::automatic, Method::interior_point}) {
    solver.settings().method = method;
    const Result result = solver.solve(stubborn.view(), stubborn.cold_start());
    EXPECT_EQ(result.status, Status::solved);
    EXPECT_EQ(result.method, Method::interior_point);
    EXPECT_EQ(result.iterations > 1000, method == Method::automatic);
    EXPECT_EQ(result.error, optimality(stubborn.view(), stubborn.x, stubborn.duals).error);
    EXPECT_NEAR(result.objective / stubborn.optimum, 1, 1e-6);
  }
}

INSTANTIATE_TEST_SUITE_P(On, Lp, every_backend(), backend_label);

}  // namespace
}  // namespace stiction::testing
