#include <gtest/gtest.h>

#include "qp/rescaled_case.hpp"

namespace stiction::testing {
namespace {

Optimality optimality_of(const ProgramCase& given, const Numbers& x, const Numbers& duals) {
  return optimality(PosedProgram(given).view(), x, duals);
}

double farkas_error_of(const ProgramCase& given, const Numbers& duals) {
  return infeasibility_error(PosedProgram(given).view(), duals);
}

double descent_error_of(const ProgramCase& given, const Numbers& direction) {
  return unboundedness_error(PosedProgram(given).view(), direction);
}

/// Its optimum is x = (2, 0), with the dual 3.
ProgramCase cheaper_of_two() {
  return {.cost = {3, 4}, .matrix = {{1, 1}}, .row_lower = {2}, .lower = {0, 0}, .offset = 10};
}

TEST(ProgramCertificate, MeasuresEachErrorByItsDefinition) {
  const Optimality exact = optimality_of(cheaper_of_two(), {2, 0}, {3});
  EXPECT_EQ(exact.error, 0);
  EXPECT_EQ(exact.objective, 16);

  const Optimality off = optimality_of(cheaper_of_two(), {1, 0}, {3.5});
  // The least size of each column is 1, and so that of the objective is 3.
  EXPECT_DOUBLE_EQ(off.primal, 1.0 / (2 + 1));
  EXPECT_DOUBLE_EQ(off.dual, 0.5 / (3 + 3.5));
  EXPECT_NEAR(off.gap, (7.0 - 3) / (3 + 3 + 7), 1e-13);
  EXPECT_EQ(off.error, off.primal);
}

TEST(ProgramCertificate, CountsTheQuadraticTermInBothObjectives) {
  const ProgramCase bowl{.hessian = {{2}}, .cost = {0}, .lower = {1}};
  EXPECT_EQ(optimality_of(bowl, {1}, {}).error, 0);
  EXPECT_NEAR(optimality_of(bowl, {2}, {}).gap, 4.0 / (2 + 4), 1e-13);
}

TEST(ProgramCertificate, FailsAPointOutsideItsBoundsHoweverLargeTheRowsAre) {
  const ProgramCase given{.cost = {0}, .matrix = {{1}}, .row_upper = {1e12}, .lower = {0}};
  EXPECT_DOUBLE_EQ(optimality_of(given, {-0.5}, {0}).error, 0.5 / (1 + 0.5));
}

TEST(ProgramCertificate, LetsNoLargeBoundOrCostHideASmallOne) {
  EXPECT_GT(optimality_of(with_overtime(1e8), {0, 0, 0}, {0, 0}).dual, 0.5);
  EXPECT_GT(optimality_of(ray_beside(1e8), {0, 0}, {0, 0}).dual, 0.5);
  EXPECT_GT(optimality_of(contradiction_beside(1e7), {4.5, 0, 1e7 - 4.5}, {0, 0, -1}).primal, 0.05);
}

TEST(ProgramCertificate, LetsNoTermsThatCancelHideAViolation) {
  const ProgramCase given{.cost = {0, 0}, .matrix = {{1, -1}}, .row_upper = {4}};
  EXPECT_GT(optimality_of(given, {1e9 + 5, 1e9}, {0}).primal, 0.01);
}

TEST(ProgramCertificate, LetsNoLargeTermOfTheObjectiveHideASlackBound) {
  const ProgramCase given{.cost = {1, 1e12}, .lower = {1, 1}};
  EXPECT_GT(optimality_of(given, {2, 1}, {}).error, 0.1);
}

TEST(ProgramCertificate, GivesTheSameErrorsUnderAnyFactorOnTheCostsOrARow) {
  const Numbers x{2.5, 5.5, 0.1};
  const Optimality plain = optimality_of(with_overtime(2), x, {-0.5, -2});
  for (const double factor : {1e-20, 1e-9, 1e9}) {
    ProgramCase costs = with_overtime(2);
    for (double& cost : costs.cost) cost *= factor;
    ProgramCase row = with_overtime(2);
    for (double& entry : row.matrix[0]) entry *= factor;
    row.row_upper[0] *= factor;
    for (const Optimality& found : {optimality_of(costs, x, {-0.5 * factor, -2 * factor}),
                                    optimality_of(row, x, {-0.5 / factor, -2})}) {
      EXPECT_NEAR(found.primal / plain.primal, 1, 1e-9);
      EXPECT_NEAR(found.dual / plain.dual, 1, 1e-9);
      EXPECT_NEAR(found.gap / plain.gap, 1, 1e-9);
    }
  }
}

TEST(ProgramCertificate, FailsWrongSignsAndValuesThatAreNotFinite) {
  const ProgramCase given{.cost = {-1}, .matrix = {{1}}, .row_lower = {0}};
  EXPECT_GT(optimality_of(given, {0}, {-1}).dual, 0.5);
  EXPECT_EQ(optimality_of(given, {std::nan("")}, {0}).error, kInf);
  EXPECT_EQ(optimality_of(given, {0}, {kInf}).error, kInf);
  EXPECT_EQ(farkas_error_of(given, {std::nan("")}), kInf);
  EXPECT_EQ(descent_error_of(given, {kInf}), kInf);
}

TEST(ProgramCertificate, LetsNoFarBoundTurnRoundingIntoAGap) {
  ProgramCase given = cheaper_of_two();
  given.upper = {1e15, 1e15};
  EXPECT_LT(optimality_of(given, {2, 0}, {3 + 1e-14}).error, 1e-14);
}

TEST(ProgramCertificate, JudgesARayOfInfeasibilityAlikeInAnyUnits) {
  const auto error_in = [](double row, double column, double length) {
    const ProgramCase given{.cost = {0, 0},
                            .matrix = {{row * column, row}, {column, 1}},
                            .row_lower = {2 * row, -kInf},
                            .row_upper = {kInf, 1}};
    EXPECT_EQ(farkas_error_of(given, {length / row, -length}), 0);
    EXPECT_EQ(farkas_error_of(given, {-length / row, length}), kInf);
    EXPECT_EQ(farkas_error_of(given, {0, 0}), kInf);
    return farkas_error_of(given, {1.001 * length / row, -length});
  };
  const double plain = error_in(1, 1, 1);
  // Two columns of natural size 2 are each off by 0.001, and the gain is 2.002 − 1.
  EXPECT_NEAR(plain, 2 * 2 * 0.001 / 1.002, 1e-12);
  EXPECT_NEAR(error_in(0x1p30, 0x1p-25, 0x1p-200) / plain, 1, 1e-2);
}

TEST(ProgramCertificate, TakesNoLargeSolutionForInfeasibility) {
  const ProgramCase far{.cost = {1}, .matrix = {{1}, {1}, {1}}, .row_lower = {1e12, 1, 1}};
  EXPECT_GT(farkas_error_of(far, {1, 0, 0}), 0.1);
  const ProgramCase chain{
      .cost = {0, 0, 0}, .matrix = {{1, 0, 0}, {-1e6, 1, 0}, {0, -1e6, 1}}, .row_lower = {1, 0, 0}};
  EXPECT_GT(farkas_error_of(chain, {1, 1e-6, 1e-12}), 0.1);
}

TEST(ProgramCertificate, TakesNeitherRoundingNorDependentRowsForInfeasibility) {
  const ProgramCase sum{
      .cost = {0, 0}, .matrix = {{1, 1}}, .row_upper = {0.3}, .lower = {0.1, 0.2}};
  EXPECT_EQ(farkas_error_of(sum, {-1}), kInf);
  const ProgramCase twice{.cost = {0, 0},
                          .matrix = {{1, -1}, {1, -1}, {1, 0}},
                          .row_lower = {0, 0, 1},
                          .row_upper = {0, 0, kInf}};
  EXPECT_GT(farkas_error_of(twice, {1e17, -1e17, 1}), 0.1);
}

TEST(ProgramCertificate, PassesADirectionOnlyIfNothingStopsIt) {
  const ProgramCase open{.cost = {-1, 0}, .matrix = {{1, -1}}, .row_upper = {1}, .lower = {0, 0}};
  EXPECT_EQ(descent_error_of(open, {1, 1}), 0);
  EXPECT_GT(descent_error_of(open, {1, 0}), 0.1);
  EXPECT_EQ(descent_error_of(open, {0, 1}), kInf);

  ProgramCase boxed = open;
  boxed.upper = {1e9, kInf};
  EXPECT_EQ(descent_error_of(boxed, {1, 1}), kInf);
  ProgramCase curved = open;
  curved.hessian = {{1e-12, 0}, {0, 0}};
  EXPECT_GT(descent_error_of(curved, {1, 1}), 0.1);
}

}  // namespace
}  // namespace stiction::testing
