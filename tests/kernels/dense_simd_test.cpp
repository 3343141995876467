// The CPU's vector sweep and certificate, through the interface that the driver uses.

#include <gmock/gmock.h>
#include <omp.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/allocation_count.hpp"
#include "kernels/dense_fixture.hpp"
#include "kernels/instruction_sets.hpp"

namespace stiction::testing {
namespace {

using kernels::Law;
using When = kernels::Sweeper::When;

constexpr std::array kLaws{Law::unilateral, Law::bounded, Law::coulomb};
constexpr std::array kLayouts{Layout::row_major, Layout::column_major};

// Enough rows for four threads, and a last band that is shorter than a tile.
constexpr int kThreadedRows = 1155;

struct Plan {
  Variant variant = Variant::simd;
  int threads = 1;
  int sweeps = 3;
  int sweeps_per_run = 1000;
};

template <class T>
struct Outcome {
  std::vector<T> x;
  kernels::SolveState state;
};

template <class T>
kernels::SolveState sweep_with(kernels::DenseSolver<T>& sweeper, kernels::DenseProblem<T> problem,
                               const Plan& plan, T* x) {
  problem.impulses = x;
  sweeper.start(problem, {.max_sweeps = plan.sweeps, .variant = plan.variant});
  sweeper.check(When::now);
  while (sweeper.state().running) {
    sweeper.advance(plan.sweeps_per_run);
    sweeper.check(When::due);
  }
  return sweeper.state();
}

template <class T>
Outcome<T> sweep(const DenseFixture<T>& fixture, const Plan& plan = {}) {
  const auto sweeper =
      kernels::make<kernels::DenseSolver<T>, Method::pgs>(Device::cpu(plan.threads));
  std::vector<T> x = fixture.warm_start;
  const kernels::SolveState state = sweep_with(*sweeper, fixture.problem(), plan, x.data());
  return {x, state};
}

template <class T>
void expect_same_bits(const Outcome<T>& actual, const Outcome<T>& expected) {
  EXPECT_EQ(actual.state.status, Status::unchecked);
  EXPECT_EQ(actual.x, expected.x);
  EXPECT_EQ(actual.state.step, expected.state.step);
  EXPECT_EQ(actual.state.best_error, expected.state.best_error);
  EXPECT_EQ(actual.state.columns_read, expected.state.columns_read);
}

// Impulses, errors and steps are all of order 1 here.
template <class T>
void expect_same_up_to_rounding(const Outcome<T>& actual, const Outcome<double>& expected) {
  constexpr double kRounding = 64 * std::numeric_limits<T>::epsilon();
  ASSERT_EQ(actual.state.status, Status::unchecked);
  EXPECT_THAT(std::vector<double>(actual.x.begin(), actual.x.end()),
              ::testing::Pointwise(::testing::DoubleNear(kRounding), expected.x));
  EXPECT_NEAR(actual.state.step, expected.state.step, kRounding);
  EXPECT_NEAR(actual.state.best_error, expected.state.best_error, kRounding);
}

template <class Body>
void for_every_law_and_layout(Body body) {
  for (const Law law : kLaws) {
    for (const Layout layout : kLayouts) {
      SCOPED_TRACE(::testing::Message() << "law " << static_cast<int>(law) << ", by "
                                        << (layout == Layout::row_major ? "rows" : "columns"));
      body(law, layout);
    }
  }
}

template <class T>
class DenseSimd : public ::testing::Test {};

using Precisions = ::testing::Types<float, double>;
TYPED_TEST_SUITE(DenseSimd, Precisions, );

TYPED_TEST(DenseSimd, MatchesTheFloat64Reference) {
  for_every_law_and_layout([](Law law, Layout layout) {
    for (const int rows : {1, 2, 3, 5, 6, 9, 15, 16, 17, 31, 33, 96, 127, 129, 1023, 1059}) {
      if (law == Law::coulomb && rows % 3 != 0) continue;
      SCOPED_TRACE(rows);
      const auto expected = sweep(DenseFixture<double>(law, rows), {.variant = Variant::reference});
      const DenseFixture<TypeParam> fixture(law, rows, {layout, rows % 4, 1});
      on_every_instruction_set([&] { expect_same_up_to_rounding(sweep(fixture), expected); });
    }
  });
}

TYPED_TEST(DenseSimd, GathersNoErrorOverManySweeps) {
  for_every_law_and_layout([](Law law, Layout layout) {
    DenseFixture<TypeParam> fixture(law, 99, {layout});
    // A sum that was only ever corrected would keep the rounding errors of this start.
    for (TypeParam& impulse : fixture.warm_start) impulse *= 1e9F;
    const auto outcome = sweep(fixture, {.sweeps = 500});
    EXPECT_LT(outcome.state.best_error, 8 * std::numeric_limits<TypeParam>::epsilon());
  });
}

TYPED_TEST(DenseSimd, GivesTheSameBitsAtAnyThreadCount) {
  for_every_law_and_layout([](Law law, Layout layout) {
    const DenseFixture<TypeParam> fixture(law, kThreadedRows, {layout, 1});
    on_every_instruction_set([&] {
      const auto expected = sweep(fixture, {.sweeps = 2});
      for (const int threads : {2, 3, 64}) {
        expect_same_bits(sweep(fixture, {.threads = threads, .sweeps = 2}), expected);
      }
    });
  });
}

TYPED_TEST(DenseSimd, GivesTheSameBitsAtAnyAlignmentAndInAnyRuns) {
  for_every_law_and_layout([](Law law, Layout layout) {
    for (const int rows : {45, kThreadedRows}) {
      const auto expected = sweep(DenseFixture<TypeParam>(law, rows, {layout}));
      const DenseFixture<TypeParam> moved(law, rows, {layout, 7, 3});
      expect_same_bits(sweep(moved, {.threads = 2, .sweeps_per_run = 1}), expected);
    }
  });
}

TYPED_TEST(DenseSimd, ManagesWithFewerThreadsThanItAskedFor) {
  const DenseFixture<TypeParam> fixture(Law::coulomb, kThreadedRows, {Layout::column_major});
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(0);  // as inside a caller's own parallel region
  const auto alone = sweep(fixture, {.threads = 4});
  omp_set_max_active_levels(levels);
  expect_same_bits(alone, sweep(fixture));
}

TYPED_TEST(DenseSimd, HelpersRoundAsTheCallerDoes) {
  const DenseFixture<TypeParam> fixture(Law::unilateral, kThreadedRows);
  const auto to_nearest = sweep(fixture, {.threads = 2});  // also starts the helper
  std::fesetround(FE_UPWARD);
  const auto alone = sweep(fixture);
  const auto helped = sweep(fixture, {.threads = 2});
  std::fesetround(FE_TONEAREST);
  EXPECT_NE(alone.x, to_nearest.x);
  expect_same_bits(helped, alone);
}

TYPED_TEST(DenseSimd, ReadsOnlyTheColumnsOfNonzeroImpulses) {
  const auto by_rows = sweep(DenseFixture<TypeParam>(Law::unilateral, 100), {.sweeps = 1});
  EXPECT_EQ(by_rows.state.columns_read, 100U);

  const DenseFixture<TypeParam> fixture(Law::unilateral, 100, {Layout::column_major});
  const auto by_columns = sweep(fixture, {.sweeps = 1});
  const std::size_t zeros = std::count(by_columns.x.begin(), by_columns.x.end(), 0);
  EXPECT_GT(zeros, 30U);
  EXPECT_EQ(by_columns.state.columns_read, 100 - zeros);
}

TYPED_TEST(DenseSimd, FirstCheckFindsBadEntriesBesideZeroImpulses) {
  using Limits = std::numeric_limits<TypeParam>;
  constexpr int kLast = kThreadedRows - 1;
  for (const Layout layout : kLayouts) {
    DenseFixture<TypeParam> fixture(Law::unilateral, kThreadedRows, {layout, 2});
    fixture.warm_start.assign(kThreadedRows, 0);
    for (const auto& place : {std::pair{5, 0}, {700, 33}, {2, kLast}, {kLast, kLast - 1}}) {
      TypeParam& entry = fixture.at(place.first, place.second);
      entry = place.first % 2 == 0 ? Limits::quiet_NaN() : Limits::infinity();
      on_every_instruction_set([&] {
        const kernels::Fault fault = sweep(fixture, {.threads = 2}).state.fault;
        EXPECT_EQ(fault.kind, kernels::Fault::Kind::matrix);
        EXPECT_EQ(std::pair(fault.index, fault.column), place);
      });
      entry = 0;
    }
  }
}

// With z far from its bound the residual is W z + q itself.
TYPED_TEST(DenseSimd, CertifiesWithAFloat64Product) {
  for (const Layout layout : kLayouts) {
    for (const int rows : {1, 7, 33, kThreadedRows}) {
      DenseFixture<TypeParam> fixture(Law::unilateral, rows, {layout, 3, 1});
      kernels::DenseProblem<TypeParam> problem = fixture.problem();
      const std::vector<TypeParam> lower(rows, -1e6F);
      const std::vector<TypeParam> upper(rows, 1e6F);
      problem.law = Law::bounded;
      problem.lower = lower.data();
      problem.upper = upper.data();
      problem.scaled_by = nullptr;

      const long double rounding =
          std::max<long double>(1e-14, 2 * std::numeric_limits<TypeParam>::epsilon());
      long double excess = 0;
      long double need = 0;
      for (int i = 0; i < rows; ++i) {
        const long double q = problem.q[i];
        long double w = q;
        for (int j = 0; j < rows; ++j) {
          w += static_cast<long double>(problem.at(i, j)) * fixture.warm_start[j];
        }
        need = std::max(need, std::abs(q));
        excess = std::max(excess, std::abs(w) - rounding * std::abs(q));
      }
      const auto expected = static_cast<double>(excess / need);
      on_every_instruction_set([&] {
        const auto sweeper =
            kernels::make<kernels::DenseSolver<TypeParam>, Method::pgs>(Device::cpu(3));
        const auto state = sweep_with(*sweeper, problem, {.sweeps = 0}, fixture.warm_start.data());
        EXPECT_NEAR(state.best_error, expected, 1e-14 * expected);
      });
    }
  }
}

TYPED_TEST(DenseSimd, RepeatsASolveWithoutAllocating) {
  const auto sweeper = kernels::make<kernels::DenseSolver<TypeParam>, Method::pgs>(Device::cpu(2));
  for_every_law_and_layout([&](Law law, Layout layout) {
    const DenseFixture<TypeParam> fixture(law, kThreadedRows, {layout});
    std::vector<TypeParam> first = fixture.warm_start;
    std::vector<TypeParam> second = fixture.warm_start;
    sweep_with(*sweeper, fixture.problem(), {}, first.data());
    const std::int64_t before = allocation_count();
    sweep_with(*sweeper, fixture.problem(), {}, second.data());
    EXPECT_EQ(allocation_count(), before);
    EXPECT_EQ(first, second);
  });
}

}  // namespace
}  // namespace stiction::testing
