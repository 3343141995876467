#include "assignment/cost_case.hpp"
#include "kernels/allocation_count.hpp"
#include "kernels/backend_test.hpp"

#if STICTION_HAS_CUDA
#include "support/gpu.hpp"
#endif

namespace stiction::testing {
namespace {

/// Cases one after another, and room for their answers.
struct PackedCases {
  explicit PackedCases(const std::vector<CostCase>& cases) : results(cases.size()) {
    int rows = 0;
    int columns = 0;
    for (const CostCase& given : cases) {
      shapes.push_back({given.rows, given.columns});
      costs.insert(costs.end(), given.costs.begin(), given.costs.end());
      firsts.push_back({rows, columns});
      rows += given.rows;
      columns += given.columns;
    }
    all = Pairing(rows, columns);
  }

  void solve(const Device& device, bool maximize = false) {
    AssignmentSolver<double> solver(device);
    solver.enqueue({shapes, costs, maximize}, all.view(), results);
    device.synchronize();
  }

  [[nodiscard]] Pairing part(std::size_t index) const {
    const auto [rows, columns] = shapes[index];
    Pairing found(rows, columns);
    std::copy_n(all.columns.begin() + firsts[index].rows, rows, found.columns.begin());
    std::copy_n(all.row_duals.begin() + firsts[index].rows, rows, found.row_duals.begin());
    std::copy_n(all.column_duals.begin() + firsts[index].columns, columns,
                found.column_duals.begin());
    return found;
  }

  std::vector<AssignmentShape> shapes;
  std::vector<AssignmentShape> firsts;
  std::vector<double> costs;
  Pairing all{0, 0};
  std::vector<Result> results;
};

std::vector<CostCase> unequal_cases() {
  std::vector<CostCase> cases(2 * std::size_t{kCostKinds});
  for (int k = 0; k < 2 * kCostKinds; ++k) {
    cases[k] =
        random_costs(static_cast<CostKind>(k / 2), 20 + 4 * k, k % 2 == 0 ? 20 + 4 * k : 45, k);
  }
  return cases;
}

class AssignBatch : public BackendTest {};
INSTANTIATE_TEST_SUITE_P(On, AssignBatch, every_backend(), backend_label);

TEST_P(AssignBatch, SmallCasesEqualBruteForce) {
  for (const bool maximize : {false, true}) {
    std::vector<CostCase> cases;
    for (unsigned seed = 0; seed < 600; ++seed) {
      cases.push_back(small_costs(seed));
      cases.back().maximize = maximize;
    }
    PackedCases batch(cases);
    batch.solve(device(), maximize);
    for (std::size_t k = 0; k < cases.size() && !HasFailure(); ++k) {
      SCOPED_TRACE(k);
      expect_as_brute_force(cases[k], batch.part(k), batch.results[k]);
    }
  }
}

TEST_P(AssignBatch, ProvesOptimaOfUnequalShapes) {
  const std::vector<CostCase> cases = unequal_cases();
  PackedCases batch(cases);
  batch.solve(device());
  for (std::size_t k = 0; k < cases.size(); ++k) {
    SCOPED_TRACE(k);
    EXPECT_EQ(batch.results[k].status, Status::solved);
    EXPECT_EQ(batch.results[k].backend, GetParam());
    expect_proof_of_optimum(cases[k], batch.part(k), batch.results[k].objective);
  }
}

TEST_P(AssignBatch, ASmallBadProblemSpoilsNoOther) {
  std::vector<CostCase> cases(6, random_costs(CostKind::uniform, 4, 5, 1));
  cases[1].at(2, 2) = NAN;
  cases[2].at(0, 1) = -kNever;
  cases[3] = {};
  PackedCases batch(cases);
  batch.shapes[3] = {-1, 3};
  batch.shapes[5] = {kMaxAssignmentSide, kMaxAssignmentSide};
  batch.solve(device());
  batch.shapes[5] = {4, 5};
  for (const int k : {0, 4}) expect_as_brute_force(cases[k], batch.part(k), batch.results[k]);
  for (const int k : {1, 2, 3, 5}) EXPECT_EQ(batch.results[k].status, Status::invalid_input);
  for (const int k : {1, 2, 5}) EXPECT_EQ(batch.part(k), Pairing(4, 5));
}

TEST(AssignBatchOnCpu, GivesTheSameBitsOnAnyThreadsWithoutAllocating) {
  PackedCases one(unequal_cases());
  PackedCases several = one;
  one.solve(Device::cpu(1));
  AssignmentSolver<double> solver(Device::cpu(3));
  const auto solve = [&] {
    solver.enqueue({several.shapes, several.costs}, several.all.view(), several.results);
  };
  solve();
  const std::int64_t before = allocation_count();
  solve();
  EXPECT_EQ(allocation_count(), before);
  EXPECT_EQ(several.all, one.all);
  EXPECT_THROW(solver.enqueue({one.shapes, one.costs}, one.all.view(), {}), InputError);
}

#if STICTION_HAS_CUDA
class AssignGraph : public GpuTest {};

TEST_F(AssignGraph, ReplaysWithOtherSmallShapes) {
  const Vector<float> costs(device(), std::vector<float>{4, 1, 2, 8, 3, 5});
  Vector<AssignmentShape> shapes(device(), std::vector<AssignmentShape>{{2, 2}, {1, 2}});
  Vector<int> columns(device(), 4);
  Vector<double> u(device(), 4);
  Vector<double> v(device(), 4);
  Vector<Result> results(device(), 2);
  AssignmentSolver<float> solver(device());
  const auto solve = [&] { solver.enqueue({shapes, costs}, {columns, u, v}, results); };
  solve();
  EXPECT_EQ(results.to_host()[0].objective, 3);
  capture(solve);
  shapes.assign(std::vector<AssignmentShape>{{3, 2}, {0, 0}});
  replay();
  EXPECT_EQ(results.to_host()[0].objective, 3);
  columns.reset(3);
  EXPECT_EQ(columns.to_host(), (std::vector{1, 0, kUnassigned}));
}
#endif

}  // namespace
}  // namespace stiction::testing
