#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <stop_token>
#include <utility>

#include "derivative/derivative_case.hpp"

namespace stiction::testing {
namespace {

void expect_refusal(const std::function<void()>& call, const char* cause) {
  EXPECT_THAT(call, ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(cause)));
}

TEST(DerivativeInput, RefusesImpulsesThatDoNotSolveTheProblem) {
  const DenseCase<double> problem = unit_contact({-2, 0, 0}, 0.5);
  const Numbers g{1, 0, 0};
  expect_refusal([&] { slopes_of(problem, {1, 0, 0}, g); }, "their error is 0.5");
  expect_refusal([&] { slopes_of(problem, {2, NAN, 0}, g, {.tolerance = kInf}); }, "impulses[1]");

  const Slopes<double> rough = slopes_of(problem, {1, 0, 0}, g, {.tolerance = kInf});
  EXPECT_DOUBLE_EQ(rough.result.error, 0.5 - 1e-14);
  EXPECT_NEAR(rough.q[0], -1, 1e-14);
}

TEST(DerivativeInput, NamesWhatIsWrongWithTheProblem) {
  const DenseCase<double> problem = unit_contact({-2, 0, 0}, 0.5);
  const Numbers x{2, 0, 0};
  expect_refusal([&] { slopes_of(problem, {2, 0}, x); }, "impulses has 2 entries");
  expect_refusal([&] { slopes_of(unit_contact({-2, 0, 0}, -1), x, x); }, "mu[0]");
  expect_refusal([&] { slopes_of(unit_contact({-2, kInf, 0}, 1), x, x); }, "q[1]");
  expect_refusal([&] { slopes_of(problem, x, x, {.tolerance = NAN}); }, "tolerance");
  expect_refusal([&] { slopes_of(problem, x, x, {.cutoff = -1}); }, "cutoff");
  expect_refusal(
      [&] {
        sparse_slopes_of<double>({{0, 1}, {7}, problem.matrix, x, {1}}, x, x);
      },
      "columns[0]");
}

TEST(DerivativeInput, WritesNothingUnlessEveryArrayFits) {
  const DenseCase<double> problem = unit_contact({-2, 0, 0}, 0.5);
  const Numbers x{2, 0, 0};
  Derivative<double> derivative(
      FrictionProblem<double>{
          {problem.matrix.data(), 3, 3, Layout::row_major}, problem.q, problem.mu},
      x, Device::cpu());
  Numbers q(3, 99);
  Numbers other(3);
  const Numbers not_finite{0, 0, NAN};
  const VectorView<double> on_device(other.data(), 1, Memory::device);
  expect_refusal([&] { derivative.backward(problem.mu, {.q = q}); }, "impulse_gradient has 1");
  expect_refusal([&] { derivative.backward(not_finite, {.q = q}); }, "impulse_gradient[2]");
  expect_refusal([&] { derivative.backward(x, {.q = q, .matrix = other}); }, "9 matrix entries");
  expect_refusal([&] { derivative.backward(x, {.q = q, .upper = other}); }, "0 upper bounds");
  expect_refusal([&] { derivative.backward(x, {.q = q, .mu = on_device}); }, "device memory");
  EXPECT_EQ(q, Numbers(3, 99));
}

TEST(DerivativeInput, NeedNotOutliveTheDerivative) {
  Derivative<float> first = [] {
    const std::vector<float> w{2, 0, 0, 4};
    const std::vector<float> q{-2, -4};
    return Derivative<float>(Lcp<float>{{w.data(), 2, 2, Layout::row_major}, q},
                             std::vector<float>{1, 1}, Device::cpu());
  }();
  Derivative<float> derivative = std::move(first);
  std::vector<float> row{1, 0};
  derivative.backward(row, {.q = row});
  EXPECT_EQ(row, (std::vector<float>{-0.5, 0}));
  derivative.backward(std::vector<float>{0, 1}, {.q = row});
  EXPECT_EQ(row, (std::vector<float>{0, -0.25}));
}

TEST(DerivativeInput, AStopTokenEndsTheFactorisation) {
  const DenseCase<double> problem = unit_contact({-2, 0, 0}, 0.5);
  const Numbers x{2, 0, 0};
  for (const int last : {1, 2}) {
    std::stop_source source;
    int looks = 0;
    const auto count = [&] {
      if (++looks == last) source.request_stop();
    };
    EXPECT_THROW(slopes_of(problem, x, x, {.stop = source.get_token(), .on_poll = count}),
                 Interrupted);
  }
}

TEST(DerivativeInput, MayBeEmpty) {
  EXPECT_EQ(slopes_of(DenseCase<double>{}, {}, {}).result.active_rows, 0);
  EXPECT_FALSE(sparse_slopes_of<float>({}, {}, {}).result.singular);
}

}  // namespace
}  // namespace stiction::testing
