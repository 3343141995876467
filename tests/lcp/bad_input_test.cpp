#include <gmock/gmock.h>

#include "support/random_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

auto refusal(const std::string& words) { return ThrowsMessage<InputError>(HasSubstr(words)); }

class BadValue : public VariantTest {
 protected:
  template <class Spoil>
  static void expect_refusal(const CaseShape& shape, const std::string& words, Spoil spoil) {
    in_both_precisions([&]<class T>(T) {
      DenseCase<double> problem = random_case(shape);
      auto gauss_seidel = solver<T>({.tolerance = 1e-4});
      const DenseCase<T> good = problem.as<T>();
      spoil(problem);
      std::vector<T> x(good.q.size());
      x.back() = 3;
      const std::vector<T> before = x;
      EXPECT_THAT([&] { problem.as<T>().solve(gauss_seidel, x); }, refusal(words));
      EXPECT_EQ(x, before);
      EXPECT_EQ(good.solve(gauss_seidel, x).status, Status::solved);
    });
  }
};

TEST_P(BadValue, IsNamedInTheMatrixAndInQ) {
  for (const double bad : {kNan, kInf, -kInf}) {
    expect_refusal({Kind::lcp, 40, Layout::row_major}, "matrix(7, 33)",
                   [&](auto& problem) { problem.matrix[7 * 40 + 33] = bad; });
    expect_refusal({Kind::friction, 10}, "matrix(28, 2)",
                   [&](auto& problem) { problem.matrix[2 * 30 + 28] = bad; });
    expect_refusal({Kind::boxed, 9}, "q[4]",
                   [&](auto& problem) { problem.q[4] = problem.q[8] = bad; });
  }
}

TEST_P(BadValue, IsNamedInMu) {
  for (const double bad : {kNan, kInf, -0.1}) {
    expect_refusal({Kind::friction, 4}, "mu[3]", [&](auto& problem) { problem.mu[3] = bad; });
  }
}

TEST_P(BadValue, IsNamedInTheBounds) {
  for (const auto& bounds : std::vector<std::array<double, 2>>{
           {1, 0}, {kNan, 1}, {0, kNan}, {kInf, kInf}, {-kInf, -kInf}}) {
    expect_refusal({Kind::boxed, 9}, "lower[5]", [&](auto& problem) {
      problem.lower[5] = bounds[0];
      problem.upper[5] = bounds[1];
    });
  }
  for (const int bad :
       {-2, 5, 9, std::numeric_limits<int>::max(), std::numeric_limits<int>::min()}) {
    expect_refusal({Kind::boxed, 9}, "scaled_by[5]",
                   [&](auto& problem) { problem.scaled_by[5] = bad; });
  }
}

TEST_P(BadValue, IsNamedInTheWarmStart) {
  auto gauss_seidel = solver<double>();
  std::vector<double> x{0, kNan, 0};
  EXPECT_THAT([&] { random_case({Kind::lcp, 3}).solve(gauss_seidel, x); }, refusal("impulses[1]"));
}

INSTANTIATE_TEST_SUITE_P(, BadValue, every_variant(), variant_label);

TEST(BadShape, IsNamed) {
  ContactSolver<double> solver(Device::cpu());
  const std::vector<double> values(16, 1.0);
  std::vector<double> storage(4);
  const auto square = [&](std::size_t n, std::size_t stride = 0) {
    return MatrixView<double>(values.data(), n, n, Layout::row_major, stride);
  };
  const auto some = [&](std::size_t n) { return VectorView<const double>(values.data(), n); };
  const auto expect = [&](const auto& problem, std::size_t impulses, const char* words) {
    EXPECT_THAT([&] { solver.solve(problem, {storage.data(), impulses}); }, refusal(words));
  };
  const std::vector<int> links{-1};

  expect(Lcp<double>{{values.data(), 2, 3, Layout::row_major}, some(2)}, 2, "2 by 3");
  expect(Lcp<double>{square(3, 2), some(3)}, 3, "stride 2");
  expect(Lcp<double>{square(kMaxDenseRows + 1), some(3)}, 3, "limit");
  expect(Lcp<double>{{nullptr, 2, 2, Layout::row_major}, some(2)}, 2, "matrix is a null");
  expect(Lcp<double>{square(2), {nullptr, 2}}, 2, "q is a null");
  expect(Lcp<double>{square(2), some(3)}, 2, "q has 3");
  expect(Lcp<double>{square(2), some(2)}, 1, "impulses has 1");
  expect(Lcp<double>{square(2), {values.data(), 2, Memory::device}}, 2, "device memory");
  expect(BoxedLcp<double>{square(2), some(2), some(1), some(2)}, 2, "lower has 1");
  expect(BoxedLcp<double>{square(2), some(2), some(2), some(0)}, 2, "upper has 0");
  expect(BoxedLcp<double>{square(2), some(2), some(2), some(2), links}, 2, "scaled_by has 1");
  expect(FrictionProblem<double>{square(4), some(4), some(1)}, 4, "each contact has three");
  expect(FrictionProblem<double>{square(3), some(3), some(3)}, 3, "mu has 3");
}

TEST(BadSetting, IsNamed) {
  const auto expect = [](const Settings& settings, const char* words) {
    ContactSolver<double> solver(Device::cpu());
    solver.settings() = settings;
    std::vector<double> x;
    EXPECT_THAT([&] { random_case({}).solve(solver, x); }, refusal(words));
  };
  for (const double bad : {-1.0, kNan, kInf}) expect({.tolerance = bad}, "tolerance");
  for (const double bad : {-1.0, kNan}) expect({.time_limit = bad}, "time_limit");
  for (const double bad : {0.0, 2.0, kNan}) expect({.relaxation = bad}, "relaxation");
  expect({.max_iterations = -1}, "max_iterations");
  expect({.variant = Variant::full_kernel}, "full-kernel runs on cuda");
}

}  // namespace
}  // namespace stiction::testing
