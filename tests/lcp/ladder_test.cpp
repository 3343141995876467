// Every variant must perform the reference's sweep.

#include "support/random_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

class Ladder : public VariantTest {
 protected:
  // So few sweeps that the iterate is far from the solution, and any other order would show.
  static void expect_reference_iterate(const CaseShape& shape, double relaxation, bool warm) {
    SCOPED_TRACE(::testing::Message()
                 << "kind " << static_cast<int>(shape.kind) << ", " << shape.units
                 << " units, layout " << static_cast<int>(shape.layout));
    const DenseCase<double> problem = random_case(shape);
    const std::vector<double> start = Noise(7).vector<double>(warm ? problem.q.size() : 0);
    Settings settings{.tolerance = 0, .max_iterations = 3, .relaxation = relaxation};

    settings.variant = Variant::reference;
    ContactSolver<double> reference(Device::cpu(), settings);
    std::vector<double> expected = start;
    problem.solve(reference, expected);

    in_both_precisions([&]<class T>(T) {
      const DenseCase<T> rounded = problem.as<T>();
      auto gauss_seidel = solver<T>(settings);
      std::vector<T> x(start.begin(), start.end());
      const Result result = rounded.solve(gauss_seidel, x);
      EXPECT_EQ(result.status, Status::unchecked);
      EXPECT_EQ(result.variant, GetParam());
      EXPECT_LE(distance(x, expected), 100 * std::numeric_limits<T>::epsilon());
      EXPECT_NEAR(result.error, rounded.error(x), 1e-13);
    });
  }
};

TEST_P(Ladder, MatchesTheReference) {
  for (const Kind kind : kKinds) {
    for (const int units : {1, 2, 31, 32, 33, 127, 128, 129, 257, 1000}) {
      expect_reference_iterate({kind, units, Layout::column_major}, 1, false);
      expect_reference_iterate({kind, units, Layout::row_major, 3}, 1.25, true);
    }
  }
}

TEST_P(Ladder, MatchesTheReferenceOnPaddedAndSymmetricMatrices) {
  for (const Kind kind : kKinds) {
    expect_reference_iterate({kind, 131, Layout::column_major, 5}, 0.75, true);
    expect_reference_iterate({kind, 131, Layout::row_major, 0, true}, 1, false);
  }
}

TEST_P(Ladder, MatchesTheReferenceWhenLarge) {
  expect_reference_iterate({Kind::lcp, 4099, Layout::column_major}, 1, true);
}

TEST_P(Ladder, RepeatsBitForBit) {
  for (const Kind kind : kKinds) {
    const DenseCase<float> problem = random_case({kind, 300}).as<float>();
    auto gauss_seidel = solver<float>({.tolerance = 1e-5});
    std::vector<float> first;
    const Result result = problem.solve(gauss_seidel, first);
    EXPECT_EQ(result.status, Status::solved);

    // Another problem in between leaves its traces in the workspace.
    std::vector<float> other;
    random_case({Kind::friction, 150, Layout::row_major}).as<float>().solve(gauss_seidel, other);
    std::vector<float> second;
    const Result repeat = problem.solve(gauss_seidel, second);
    EXPECT_EQ(first, second);
    EXPECT_EQ(result.error, repeat.error);
    EXPECT_EQ(result.iterations, repeat.iterations);
  }
}

TEST_P(Ladder, StopsWhereTheReferenceStops) {
  for (const Kind kind : kKinds) {
    const DenseCase<double> problem = random_case({kind, 200});
    ContactSolver<double> reference(Device::cpu(),
                                    {.tolerance = 1e-9, .variant = Variant::reference});
    auto gauss_seidel = solver<double>({.tolerance = 1e-9});
    std::vector<double> expected;
    std::vector<double> x;
    EXPECT_EQ(problem.solve(gauss_seidel, x).iterations,
              problem.solve(reference, expected).iterations);
    EXPECT_LE(distance(x, expected), 1e-13);
    EXPECT_LE(problem.error(x), 1e-9);
  }
}

INSTANTIATE_TEST_SUITE_P(, Ladder, every_variant(), variant_label);

}  // namespace
}  // namespace stiction::testing
