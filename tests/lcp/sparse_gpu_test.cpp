// Sparse problems and dense batches that live on the device.

#include "support/batch_case.hpp"
#include "support/gpu.hpp"
#include "support/sparse_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

/// Room for a sparse problem in device memory.
struct ResidentSparse {
  ResidentSparse(const Device& device, const SparseFrictionArrays<float>& from)
      : row_starts(device, from.row_starts),
        columns(device, from.columns),
        values(device, from.values),
        q(device, from.q),
        mu(device, from.mu),
        impulses(device, std::vector<float>(from.q.size())),
        results(device, 1) {}

  [[nodiscard]] SparseFrictionProblem<float> view() const {
    return {{row_starts, columns, values}, q, mu};
  }

  /// Pads a smaller problem with empty rows and spare blocks, and forgets the impulses.
  void load(SparseFrictionArrays<float> problem) {
    const auto pad = [](auto& to, auto& from, auto filler) {
      from.resize(to.size(), filler);
      to.assign(from);
    };
    pad(row_starts, problem.row_starts, problem.row_starts.back());
    pad(columns, problem.columns, -1);
    pad(values, problem.values, std::numeric_limits<float>::quiet_NaN());
    pad(q, problem.q, 0.0F);
    pad(mu, problem.mu, 0.0F);
    impulses.assign(std::vector<float>(impulses.size()));
  }

  Vector<int> row_starts;
  Vector<int> columns;
  Vector<float> values;
  Vector<float> q;
  Vector<float> mu;
  Vector<float> impulses;
  Vector<Result> results;
};

class SparseOnGpu : public GpuTest {};

TEST_F(SparseOnGpu, GradientStepsRunOnArraysInDeviceMemoryAndInAGraph) {
  const SparseFrictionArrays<float> problem = random_sparse<float>({});
  const Settings settings{.tolerance = 1e-5, .method = Method::gradient};
  ResidentSparse resident(device(), problem);
  const Result result =
      ContactSolver<float>(device(), settings).solve(resident.view(), resident.impulses);
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_FALSE(result.through_host);
  const std::vector<float> expected =
      answer_of(ContactSolver<float>(device(), settings), problem).impulses;
  EXPECT_EQ(resident.impulses.to_host(), expected);

  ContactSolver<float> solver(device(), settings);
  const auto enqueue = [&] {
    solver.enqueue(resident.view(), resident.impulses, resident.results);
  };
  enqueue();
  capture(enqueue);
  resident.load(problem);
  replay();
  EXPECT_EQ(resident.results.to_host()[0].status, Status::solved);
  EXPECT_EQ(resident.impulses.to_host(), expected);
}

TEST_F(SparseOnGpu, OneGraphServesOtherPatternsAndCounts) {
  ResidentSparse resident(device(), random_sparse<float>({.contacts = 1100, .scattered = 5}));
  ContactSolver<float> solver(device(), {.tolerance = 1e-6});
  const auto enqueue = [&] {
    solver.enqueue(resident.view(), resident.impulses, resident.results);
  };
  enqueue();
  capture(enqueue);
  for (const Pattern& pattern : {Pattern{600, 2, 0, true}, Pattern{0}, Pattern{33, 1, 33}}) {
    SCOPED_TRACE(pattern.contacts);
    resident.load(random_sparse<float>(pattern));
    replay();
    EXPECT_EQ(resident.results.to_host()[0].status, Status::solved);
    const auto expected = reference_impulses(random_sparse<double>(pattern));
    EXPECT_LT(distance(expected, resident.impulses.to_host()), 1e-4);
  }
}

TEST_F(SparseOnGpu, BadIndicesAreAStatus) {
  const auto good = random_sparse<float>({.contacts = 1100});
  ResidentSparse resident(device(), good);
  ContactSolver<float> solver(device());
  for (const int index : {std::numeric_limits<int>::max(), -1'000'000}) {
    for (const bool in_starts : {true, false}) {
      auto bad = good;
      (in_starts ? bad.row_starts : bad.columns)[1050] = index;
      resident.load(bad);
      solver.enqueue(resident.view(), resident.impulses, resident.results);
      EXPECT_EQ(resident.results.to_host()[0].status, Status::invalid_input);
      EXPECT_EQ(solver.solve(resident.view(), resident.impulses).status, Status::invalid_input);
      EXPECT_EQ(resident.impulses.to_host(), std::vector<float>(good.q.size()));
    }
  }
}

class LargeSparse : public GpuTest {};

TEST_F(LargeSparse, GivesTheSameBitsInEveryRunAndVariant) {
  // More colours than one pass of the colouring sees, and long rows among short ones.
  const auto problem =
      random_sparse<float>({.contacts = 150'000, .clique = 1100, .long_row = true});
  Settings settings{.tolerance = 1e-3};
  const auto first = answer_of(ContactSolver<float>(device(), settings), problem);
  EXPECT_EQ(first.result.status, Status::solved);
  EXPECT_NEAR(first.result.error, solution_error(problem.view(), first.impulses), 1e-14);
  for (const Variant variant : {Variant::full_kernel, Variant::full_kernel, Variant::per_colour}) {
    settings.variant = variant;
    const auto again = answer_of(ContactSolver<float>(device(), settings), problem);
    EXPECT_EQ(again.result.iterations, first.result.iterations);
    EXPECT_EQ(distance(again.impulses, first.impulses), 0);
  }
}

// Its colours are so large that it keeps the barriers between them, unlike the one above.
TEST_F(LargeSparse, SolvesWithFewLargeColours) {
  const auto problem = random_sparse<float>({.contacts = 600'000, .scattered = 1});
  const Settings settings{.tolerance = 1e-4, .method = Method::pgs};
  const auto found = answer_of(ContactSolver<float>(device(), settings), problem);
  EXPECT_EQ(found.result.status, Status::solved);
  EXPECT_LE(solution_error(problem.view(), found.impulses), 1e-4);
}

class DenseBatchOnGpu : public GpuTest {};

TEST_F(DenseBatchOnGpu, OneGraphServesOtherSizes) {
  BatchCase<float> batch = random_batch<float>({.kind = Kind::friction}, {4, 9, 2});
  Vector<DenseWorld> worlds(device(), batch.worlds);
  const Vector<float> matrices(device(), batch.matrices);
  const Vector<float> q(device(), batch.q);
  const Vector<float> mu(device(), batch.mu);
  Vector<float> impulses(device(), batch.impulses);
  Vector<Result> results(device(), 3);
  ContactSolver<float> solver(device(), {.tolerance = 1e-5});
  const auto enqueue = [&] {
    solver.enqueue(DenseBatch<float>{worlds, matrices, q, mu}, impulses, results);
  };
  enqueue();
  capture(enqueue);

  batch.worlds[1].rows.count = 6;
  worlds.assign(batch.worlds);
  impulses.assign(batch.impulses);
  replay();
  for (const Result& result : results.to_host()) EXPECT_EQ(result.status, Status::solved);
  std::vector<Result> on_cpu(3);
  ContactSolver<float>(Device::cpu(), {.tolerance = 1e-5})
      .enqueue(batch.view(), batch.impulses, on_cpu);
  EXPECT_LT(distance(batch.impulses, impulses.to_host()), 1e-4);
}

}  // namespace
}  // namespace stiction::testing
