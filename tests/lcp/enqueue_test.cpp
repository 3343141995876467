#include "support/random_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

class Queued : public VariantTest {
 protected:
  static Result enqueue(const DenseCase<float>& problem, const Settings& settings,
                        std::vector<float>& x) {
    auto gauss_seidel = solver<float>(settings);
    Result result;
    x.resize(problem.q.size());
    problem.visit([&](const auto& view) { gauss_seidel.enqueue(view, x, {&result, 1}); });
    device().synchronize();
    return result;
  }
};

TEST_P(Queued, FixedSweepsEqualASolve) {
  const DenseCase<float> problem = random_case({Kind::boxed, 200}).as<float>();
  const Settings settings{.tolerance = 0, .max_iterations = 5};
  auto gauss_seidel = solver<float>(settings);
  std::vector<float> expected;
  std::vector<float> x;
  const Result solved = problem.solve(gauss_seidel, expected);
  const Result queued = enqueue(problem, settings, x);
  EXPECT_EQ(x, expected);
  EXPECT_EQ(queued.status, Status::unchecked);
  EXPECT_EQ(queued.iterations, 5);
  EXPECT_EQ(queued.error, solved.error);
}

TEST_P(Queued, ReachesATolerance) {
  const DenseCase<float> problem = random_case({Kind::friction, 70}).as<float>();
  std::vector<float> x;
  if (GetParam() == Variant::per_row || GetParam() == Variant::block_dependent ||
      GetParam() == Variant::independent) {
    EXPECT_THROW(enqueue(problem, {}, x), InputError);
    return;
  }
  EXPECT_EQ(enqueue(problem, {.tolerance = 1e-5}, x).status, Status::solved);
  EXPECT_LE(problem.error(x), 1e-5);
  const Settings past_floats{
      .tolerance = 1e-12, .max_iterations = 60, .error_measure = ErrorMeasure::plain};
  EXPECT_NE(enqueue(problem, past_floats, x).status, Status::solved);
}

TEST_P(Queued, BadValuesAreAStatus) {
  DenseCase<float> problem = random_case({Kind::boxed, 9}).as<float>();
  problem.scaled_by[2] = 1'000'000'000;
  std::vector<float> x(9, 1);
  EXPECT_EQ(enqueue(problem, {.tolerance = 0, .max_iterations = 2}, x).status,
            Status::invalid_input);
  EXPECT_EQ(x, std::vector<float>(9, 1));
}

INSTANTIATE_TEST_SUITE_P(, Queued, every_variant(), variant_label);

}  // namespace
}  // namespace stiction::testing
