#include <gmock/gmock.h>

#include "support/random_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Result solve(const DenseCase<double>& problem, Method method, std::vector<double>& z) {
  ContactSolver<double> solver(Device::cpu(), {.tolerance = 1e-10, .method = method});
  z.clear();
  return problem.solve(solver, z);
}

/// Small whole numbers, so that ties, zero diagonals and singular blocks are common.
DenseCase<double> whole_lcp(int n, Noise& noise) {
  DenseCase<double> problem{std::vector<double>(n * n), std::vector<double>(n)};
  for (double& entry : problem.matrix) entry = noise.below(7) - 3;
  for (double& entry : problem.q) entry = noise.below(7) - 3;
  return problem;
}

/// Chooses q so that a random complementary pair is a solution.
void plant_solution(DenseCase<double>& problem, Noise& noise) {
  const std::size_t n = problem.q.size();
  std::vector<double> z(n);
  for (std::size_t i = 0; i < n; ++i) {
    z[i] = noise.below(2) * noise.below(4);
    problem.q[i] = z[i] > 0 ? 0 : noise.below(3);
  }
  for (std::size_t k = 0; k < n * n; ++k) problem.q[k / n] -= problem.matrix[k] * z[k % n];
}

class Pivoting : public ::testing::TestWithParam<Method> {};

INSTANTIATE_TEST_SUITE_P(, Pivoting, ::testing::Values(Method::automatic, Method::lemke),
                         ::testing::PrintToStringParamName());

TEST_P(Pivoting, SolvesALinearProgram) {
  // The conditions for the least x + y with x + 2y ≥ 4 and 3x + y ≥ 7. The diagonal is zero.
  const DenseCase<double> problem{{0, 0, -1, -3, 0, 0, -2, -1, 1, 2, 0, 0, 3, 1, 0, 0},
                                  {1, 1, -4, -7}};
  std::vector<double> z;
  const Result result = solve(problem, GetParam(), z);
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_EQ(result.method, Method::lemke);
  EXPECT_LT(distance(z, std::vector{2.0, 1.0, 0.4, 0.2}), 1e-14);
}

TEST_P(Pivoting, FindsTheSolutionOfAGameThatEndsLemkesPathAtOnce) {
  const DenseCase<double> game{{0, 2, 4, 0}, {-1, -1}};
  std::vector<double> z;
  EXPECT_EQ(solve(game, GetParam(), z).status, Status::solved);
  EXPECT_EQ(z, (std::vector{0.25, 0.5}));
}

TEST_P(Pivoting, ProvesThatThereIsNoSolution) {
  const DenseCase<double> contradiction{{1, -1, -1, 1}, {-1, 0.5}};
  // w ≥ 0 is possible here, but only with z_0 > 0, and w_0 is always 1.
  const DenseCase<double> not_complementary{{0, 0, 1, 0}, {1, -1}};
  for (const auto& problem : {contradiction, not_complementary, DenseCase<double>{{0}, {-1}}}) {
    std::vector<double> z;
    const Result result = solve(problem, GetParam(), z);
    EXPECT_EQ(result.status, Status::infeasible);
    EXPECT_EQ(result.error, problem.error(z));
  }
}

TEST_P(Pivoting, DoesNotCallANearContradictionInfeasible) {
  for (const double gap : {1e-3, 1e-6, 1e-9, 1e-12}) {
    std::vector<double> z;
    EXPECT_NE(solve({{1, -1, -1, 1 + gap}, {-1, 0.5}}, GetParam(), z).status, Status::infeasible);
  }
  std::vector<double> z;
  solve({{1, -1, -1, 1 + 1e-9}, {-1, 0.5}}, GetParam(), z);
  EXPECT_NEAR(z[1], 5e8, 1e3);
}

TEST_P(Pivoting, DecidesEveryTinyProblem) {
  Noise noise(1);
  int infeasible = 0;
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    DenseCase<double> problem = whole_lcp(1 + trial % 12, noise);
    std::vector<double> z;
    const Status status = solve(problem, GetParam(), z).status;
    EXPECT_EQ(status, problem.error(z) <= 1e-10 ? Status::solved : Status::infeasible);
    infeasible += status == Status::infeasible ? 1 : 0;
    plant_solution(problem, noise);
    EXPECT_EQ(solve(problem, GetParam(), z).status, Status::solved);
  }
  EXPECT_GT(infeasible, 30);
}

TEST_P(Pivoting, SolvesALargerMonotoneProblem) {
  Noise noise(2);
  const int n = 80;
  DenseCase<double> problem = whole_lcp(n, noise);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) {
      problem.matrix[i * n + j] = i == j ? 0 : -problem.matrix[j * n + i];
    }
  }
  plant_solution(problem, noise);
  std::vector<double> z;
  EXPECT_EQ(solve(problem, GetParam(), z).status, Status::solved);
}

TEST(Lemke, RefusesWhatItCannotSolve) {
  std::vector<double> z;
  const DenseCase<double> friction = random_case({.kind = Kind::friction});
  EXPECT_THAT([&] { solve(friction, Method::lemke, z); },
              ThrowsMessage<InputError>(HasSubstr("only an Lcp")));
  const DenseCase<double> large{std::vector<double>(1001 * 1001), std::vector<double>(1001)};
  EXPECT_THAT([&] { solve(large, Method::lemke, z); },
              ThrowsMessage<InputError>(HasSubstr("at most 1000 rows")));
}

}  // namespace
}  // namespace stiction::testing
