// No large or small number in one part of a program may change the verdict on another.

#include <gmock/gmock.h>

#include "kernels/backend_test.hpp"
#include "qp/rescaled_case.hpp"
#include "stiction/lcp/lp_solver.hpp"

namespace stiction::testing {
namespace {

class LpScale : public BackendTest {
 protected:
  template <class T = double>
  static Result solve(PosedProgram<double>& posed, Method method, std::int64_t most = 1'000'000) {
    return LpSolver<T>(device(), {.max_iterations = most, .method = method})
        .solve(posed.view().linear, {posed.x, posed.duals});
  }

  /// By each method, and from either precision. `x` holds the first entries of the optimum.
  static void expect_verdict(const ProgramCase& given, Status status, const Numbers& x = {}) {
    for (const Method method : {Method::automatic, Method::pdhg, Method::interior_point}) {
      for (const bool in_float : {false, true}) {
        SCOPED_TRACE(::testing::Message() << to_string(method) << (in_float ? " in float" : ""));
        PosedProgram posed(given);
        const Result result = in_float ? solve<float>(posed, method) : solve(posed, method);
        EXPECT_EQ(to_string(result.status), to_string(status));
        for (std::size_t j = 0; j < x.size(); ++j) EXPECT_NEAR(posed.x[j], x[j], 1e-4);
      }
    }
  }
};

TEST_P(LpScale, LetsNoPenaltyHideTheOtherCosts) {
  for (const double price : {1e4, 1e8, 1e10, 1e15}) {
    SCOPED_TRACE(price);
    expect_verdict(with_overtime(price), Status::solved, {2, 6, 0});
  }
}

TEST_P(LpScale, LetsNoBudgetHideAContradiction) {
  for (const double budget : {1e3, 1e7, 1e9, 1e12}) {
    SCOPED_TRACE(budget);
    expect_verdict(contradiction_beside(budget), Status::infeasible);
  }
}

TEST_P(LpScale, LetsNoLargeCostHideARay) {
  for (const double cost : {1e4, 1e8, 1e9, 1e12}) {
    SCOPED_TRACE(cost);
    expect_verdict(ray_beside(cost), Status::unbounded);
  }
}

TEST_P(LpScale, FindsTheSameXUnderCostsInAnyUnit) {
  for (const double unit : {1e-30, 1e-15, 1e-9, 1e9, 1e30}) {
    SCOPED_TRACE(unit);
    ProgramCase given = with_overtime(1e8);
    for (double& cost : given.cost) cost *= unit;
    expect_verdict(given, Status::solved, {2, 6, 0});
  }
}

TEST_P(LpScale, TellsRoundingInAnEmptyRowFromAContradiction) {
  expect_verdict(with_empty_row(-1e-17), Status::solved, {2, 6, 0});
  expect_verdict(with_empty_row(-1e-9), Status::infeasible);
}

// A named GPU would keep `automatic` from handing over.
TEST(LpScaleOnCpu, KeepsItsVerdictUnderEveryRescaling) {
  for_each_rescaled_case(true, [](const RescaledCase& drawn) {
    PosedProgram posed(drawn.posed());
    const Result result =
        LpSolver<double>(Device::cpu(1)).solve(posed.view().linear, {posed.x, posed.duals});
    expect_right_answer(drawn, result.status, posed.x);
  });
}

// In about one draw in two thousand, the iterates run so far out that their terms hide the verdict.
TEST(LpScaleOnCpu, FindsTheRaysThatHugeTermsBury) {
  const auto expect_verdict = [](Rescaling rescaling, Status verdict, unsigned seed) {
    RescaledCase drawn(seed, 10, /*linear=*/true, verdict);
    drawn.apply(rescaling, 12);
    PosedProgram posed(drawn.posed());
    LpSolver<double> solver(Device::cpu(1));
    EXPECT_EQ(solver.solve(posed.view().linear, {posed.x, posed.duals}).status, verdict) << seed;
  };
  for (const unsigned seed : {921, 2508, 5680, 6146}) {
    expect_verdict(Rescaling::many_budgets, Status::infeasible, seed);
  }
  for (unsigned seed = 3700; seed < 5100; ++seed) {
    expect_verdict(Rescaling::paid_penalty, Status::unbounded, seed);
  }
}

// PDHG alone leaves some programs undecided, but it must never be wrong.
TEST_P(LpScale, GivesNoWrongVerdictByPdhgAlone) {
  int all = 0;
  int undecided = 0;
  for_each_rescaled_case(true, [&](const RescaledCase& drawn) {
    PosedProgram posed(drawn.posed());
    const Status status = solve(posed, Method::pdhg, 20'000).status;
    ++all;
    if (status == Status::iteration_limit || status == Status::stalled) {
      ++undecided;
    } else {
      expect_right_answer(drawn, status, posed.x);
    }
  });
  EXPECT_LT(undecided, all / 20);
}

INSTANTIATE_TEST_SUITE_P(On, LpScale, every_backend(), backend_label);

}  // namespace
}  // namespace stiction::testing
