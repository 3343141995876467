#include <gmock/gmock.h>

#include <stop_token>

#include "assignment/cost_case.hpp"
#include "kernels/allocation_count.hpp"
#include "kernels/backend_test.hpp"
#include "kernels/instruction_sets.hpp"
#include "support/refusal.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

class Assign : public BackendTest {
 protected:
  static Result solve_and_prove(AssignmentSolver<double>& solver, const CostCase& given,
                                Pairing& found, bool updates = false) {
    const Result result = updates ? solver.update(given.problem(), found.view())
                                  : solver.solve(given.problem(), found.view());
    EXPECT_EQ(result.status, Status::solved);
    EXPECT_EQ(result.backend, GetParam());
    EXPECT_EQ(result.method, Method::hungarian);
    expect_proof_of_optimum(given, found, result.objective);
    return result;
  }

  static void solve_and_update(CostKind kind, int n) {
    SCOPED_TRACE(::testing::Message() << static_cast<int>(kind) << ": " << n);
    AssignmentSolver<double> solver(device());
    CostCase given = random_costs(kind, n, n, 11);
    Pairing found(given);
    Pairing again(given);
    solve_and_prove(solver, given, found);
    solver.solve(given.problem(), again.view());
    EXPECT_EQ(found, again);
    std::ranges::copy(random_costs(kind, 20, n, 12).costs, given.costs.begin());
    solve_and_prove(solver, given, found, true);
  }

  static void compare_with_brute_force(unsigned cases) {
    AssignmentSolver<double> solver(device());
    for (unsigned seed = 0; seed < cases && !HasFailure(); ++seed) {
      SCOPED_TRACE(seed);
      const CostCase given = small_costs(seed);
      Pairing found(given);
      expect_as_brute_force(given, found, solver.solve(given.problem(), found.view()));

      CostCase changed = random_costs(static_cast<CostKind>(seed / 2 % kCostKinds), given.rows,
                                      given.columns, seed + 1);
      changed.maximize = given.maximize;
      if (given.rows > 1) {
        std::copy_n(given.costs.begin(), (given.rows - 1) * given.columns, changed.costs.begin());
      }
      expect_as_brute_force(changed, found, solver.update(changed.problem(), found.view()));
    }
  }
};

INSTANTIATE_TEST_SUITE_P(On, Assign, every_backend(), backend_label);

TEST_P(Assign, AFewSmallCasesEqualBruteForce) { compare_with_brute_force(21); }

TEST_P(Assign, ManyCasesEqualBruteForce) { compare_with_brute_force(600); }

TEST_P(Assign, ProvesLargerOptima) {
  AssignmentSolver<double> solver(device());
  for (int kind = 0; kind < kCostKinds; ++kind) {
    for (const auto& [rows, columns] : {std::pair(131, 131), {67, 150}, {140, 133}}) {
      SCOPED_TRACE(::testing::Message() << kind << ": " << rows << " x " << columns);
      const CostCase given = random_costs(static_cast<CostKind>(kind), rows, columns, kind);
      Pairing found(given);
      EXPECT_LE(solve_and_prove(solver, given, found).error, 1e-14);
    }
  }
}

// On the GPU, these end in forests over shortlists. The largest has more entries than the grid has
// threads.
TEST_P(Assign, ProvesLargeSquaresAndTheirUpdates) {
  for (int kind = 0; kind < kCostKinds; ++kind) solve_and_update(static_cast<CostKind>(kind), 160);
  if (!on_gpu()) return;
  for (const CostKind kind :
       {CostKind::uniform, CostKind::geometric, CostKind::sparse, CostKind::big}) {
    solve_and_update(kind, 1500);
  }
  solve_and_update(CostKind::uniform, 9001);
}

TEST_P(Assign, ProvesASquareJustLongEnoughForShortlists) {
  solve_and_update(CostKind::uniform, 129);
}

TEST_P(Assign, FindsALargeSquareInfeasibleOnlyAtItsLastPath) {
  CostCase given = random_costs(CostKind::uniform, 300, 300, 5);
  for (int row = 0; row < 20; ++row) std::fill_n(&given.at(row, 19), 281, kNever);
  Pairing found(given);
  EXPECT_EQ(AssignmentSolver<double>(device()).solve(given.problem(), found.view()).status,
            Status::infeasible);
}

// On the GPU, that is more tiles than blocks.
TEST_P(Assign, TakesVeryLongRows) {
  AssignmentSolver<double> solver(device());
  const CostCase given = random_costs(CostKind::tied, 3, 20'001, 1);
  Pairing found(given);
  EXPECT_EQ(solve_and_prove(solver, given, found).objective, 0);
}

TEST_P(Assign, SmallFloatsInEitherLayoutWithPaddingOnTheDevice) {
  constexpr int kStride = 45;
  AssignmentSolver<float> solver(device());
  for (const auto& [rows, columns] : {std::pair(37, 37), {19, 40}, {40, 19}}) {
    CostCase given = random_costs(CostKind::big, rows, columns, 3);
    for (double& cost : given.costs) cost = static_cast<float>(cost);
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
      std::vector<float> padded(kStride * kStride, NAN);
      for (int k = 0; k < rows * columns; ++k) {
        const auto [i, j] = std::div(k, columns);
        padded[layout == Layout::row_major ? i * kStride + j : j * kStride + i] =
            static_cast<float>(given.costs[k]);
      }
      const Vector<float> costs(device(), padded);
      Vector<int> chosen(device(), rows);
      Vector<double> u(device(), rows);
      Vector<double> v(device(), columns);
      const MatrixView<float> resident(costs.data(), rows, columns, layout, kStride,
                                       costs.memory());
      const Result result = solver.solve({resident}, {chosen, u, v});
      ASSERT_EQ(result.status, Status::solved);
      EXPECT_LT(result.objective, 1);

      Pairing found(given);
      const MatrixView<float> on_host(padded.data(), rows, columns, layout, kStride);
      EXPECT_EQ(solver.solve({on_host}, {found.columns}).objective, result.objective);
      EXPECT_EQ(found.columns, chosen.to_host());
      u.copy_to(found.row_duals);
      v.copy_to(found.column_duals);
      expect_proof_of_optimum(given, found, result.objective);
    }
  }
}

// Two rows can only avoid a big cost in the same column, so the duals must be big too.
TEST_P(Assign, ChoosesAmongTinyCostsBesideABigOneThatIsForced) {
  constexpr int kSide = 40;
  CostCase given = random_costs(CostKind::uniform, kSide, kSide, 5);
  for (double& cost : given.costs) cost *= 1e-3;
  CostCase moderate = given;
  for (int k = 0; k < 2 * kSide; ++k) {
    if (k % kSide == 0) continue;
    given.costs[k] = kBigCost;
    moderate.costs[k] = 1;
  }
  AssignmentSolver<double> solver(device());
  Pairing found(given);
  Pairing expected(given);
  solve_and_prove(solver, given, found);
  solve_and_prove(solver, moderate, expected);
  EXPECT_EQ(found.columns, expected.columns);
}

TEST_P(Assign, AnUpdateSearchesOnlyForWhatChanged) {
  AssignmentSolver<double> solver(device());
  for (const auto& [rows, columns] : {std::pair(120, 120), {100, 400}, {400, 100}}) {
    CostCase given = random_costs(CostKind::uniform, rows, columns, 2);
    Pairing found(given);
    const double first = solve_and_prove(solver, given, found).objective;
    const Result same = solve_and_prove(solver, given, found, true);
    EXPECT_EQ(same.iterations, 0);
    EXPECT_EQ(same.objective, first);

    for (int row = 0, changed = 0; changed < 3; ++row) {
      if (found.columns[row] == kUnassigned) continue;
      given.at(row, found.columns[row]) = kNever;
      ++changed;
    }
    EXPECT_LE(solve_and_prove(solver, given, found, true).iterations, 10);
  }
}

TEST_P(Assign, ASmallUpdateReturnsTheLeastOfEveryRow) {
  AssignmentSolver<double> solver(device());
  for (const CostKind kind : {CostKind::uniform, CostKind::tied}) {
    for (const int columns : {24, 40}) {
      CostCase given = random_costs(kind, 24, columns, 2);
      const CostCase other = random_costs(kind, 24, columns, 3);
      Pairing found(given);
      solver.solve(given.problem(), found.view());
      for (const int changed : {0, 7, 23}) {
        std::copy_n(&other.costs[changed * columns], columns, &given.at(changed, 0));
        solve_and_prove(solver, given, found, true);
        for (int row = 0; row < 24; ++row) {
          double least = kNever;
          for (int column = 0; column < columns; ++column) {
            least = std::min(least, given.at(row, column) - found.column_duals[column]);
          }
          EXPECT_EQ(found.row_duals[row], least);
        }
      }
      given.at(5, found.columns[6]) = NAN;
      EXPECT_THAT(refusal_of([&] { solver.update(given.problem(), found.view()); }),
                  HasSubstr("row 5"));
    }
  }
}

TEST_P(Assign, ASmallUpdateSurvivesAnyEarlierAnswer) {
  AssignmentSolver<double> solver(device());
  for (const auto& [rows, columns] : {std::pair(6, 6), {4, 6}, {6, 4}}) {
    const CostCase given = random_costs(CostKind::uniform, rows, columns, 4);
    Pairing found(given);
    found.columns = {2, 2, 99, -5, 0, 0};
    found.row_duals = found.column_duals = {NAN, 1e15, -kNever, -1e15, 1e308, 3};
    found.columns.resize(rows);
    found.row_duals.resize(rows);
    found.column_duals.resize(columns);
    expect_as_brute_force(given, found, solver.update(given.problem(), found.view()));
  }
}

TEST_P(Assign, LimitsLeaveAPartialAnswerThatAnUpdateCompletes) {
  const CostCase given = random_costs(CostKind::geometric, 60, 60, 6);
  Pairing found(given);
  std::stop_source stop;
  stop.request_stop();
  const auto status = [&](const Settings& settings) {
    return AssignmentSolver<double>(device(), settings).solve(given.problem(), found.view()).status;
  };
  EXPECT_EQ(status({.stop = stop.get_token()}), Status::interrupted);
  EXPECT_EQ(status({.time_limit = 0}), Status::time_limit);

  Progress seen;
  EXPECT_EQ(status({.max_iterations = 2, .on_progress = [&](const Progress& now) { seen = now; }}),
            Status::iteration_limit);
  EXPECT_EQ(seen.iterations, 2);
  EXPECT_EQ(std::lround(60 * seen.error), std::ranges::count(found.columns, kUnassigned));

  AssignmentSolver<double> solver(device());
  solve_and_prove(solver, given, found, true);
}

TEST_P(Assign, NamesASmallProblemsBadValueAndTouchesNothing) {
  AssignmentSolver<double> solver(device());
  for (const double bad : {double{NAN}, -kNever, 1e300}) {
    for (const int rows : {20, 35}) {
      CostCase given = random_costs(CostKind::uniform, rows, 20, 1);
      given.at(17, 3) = bad;
      Pairing found(given);
      EXPECT_THAT(refusal_of([&] { solver.solve(given.problem(), found.view()); }),
                  HasSubstr("row 17, column 3"));
      if (on_gpu()) {
        const Vector<double> costs(device(), given.costs);
        const MatrixView<double> view(costs.data(), rows, 20, Layout::row_major, 0, Memory::device);
        EXPECT_EQ(solver.solve({view}, found.view()).status, Status::invalid_input);
      }
      EXPECT_EQ(found, Pairing(given));
    }
  }
}

TEST_P(Assign, RepeatsItsBitsWithoutAllocating) {
  const CostCase given = random_costs(CostKind::tied, 150, 140, 8);
  AssignmentSolver<double> solver(device());
  Pairing first(given);
  Pairing second(given);
  solver.solve(given.problem(), first.view());
  const std::int64_t before = allocation_count();
  solver.solve(given.problem(), second.view());
  EXPECT_EQ(allocation_count(), before);
  EXPECT_EQ(first, second);
}

TEST(AssignOnCpu, GivesTheSameBitsOnEveryInstructionSet) {
  CostCase given = random_costs(CostKind::sparse, 53, 53, 9);
  given.maximize = true;
  given.at(0, 0) = -kNever;
  Pairing expected(given);
  const Result result =
      AssignmentSolver<double>(Device::cpu()).solve(given.problem(), expected.view());
  expect_proof_of_optimum(given, expected, result.objective);
  on_every_instruction_set([&] {
    Pairing found(given);
    AssignmentSolver<double>(Device::cpu()).solve(given.problem(), found.view());
    EXPECT_EQ(found, expected);
  });
}

TEST(AssignOnCpu, RefusesArraysThatDoNotFit) {
  const CostCase given = random_costs(CostKind::uniform, 2, 3, 1);
  AssignmentSolver<double> solver(Device::cpu());
  Pairing found(given);
  const auto refusal = [&](const MatrixView<double>& costs) {
    return refusal_of([&] { solver.solve({costs}, found.view()); });
  };
  const double* data = given.costs.data();
  EXPECT_THAT(refusal({data, 3, 2, Layout::row_major}), HasSubstr("columns has 2 entries"));
  EXPECT_THAT(refusal({data, 2, 2, Layout::row_major}), HasSubstr("column_duals has 3"));
  EXPECT_THAT(refusal({data, 2, 3, Layout::row_major, 2}), HasSubstr("stride of 2"));
  EXPECT_THAT(refusal({nullptr, 2, 3, Layout::row_major}), HasSubstr("null"));
  EXPECT_THAT(refusal({data, 2, std::size_t{1} << 40, Layout::row_major}), HasSubstr("limit"));
  EXPECT_THAT(refusal({data, 2, 3, Layout::row_major, 0, Memory::device}), HasSubstr("the CPU"));
  EXPECT_THAT(refusal_of([&] { solver.update(given.problem(), {found.columns}); }),
              HasSubstr("row_duals has 0"));
  solver.settings().method = Method::pgs;
  EXPECT_THAT(refusal(given.problem().costs), HasSubstr("method pgs"));
}

}  // namespace
}  // namespace stiction::testing
