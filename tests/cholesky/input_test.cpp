#include <gmock/gmock.h>

#include <functional>
#include <tuple>

#include "cholesky/reference.hpp"
#include "kernels/backend_test.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class CholeskyInput : public BackendTest {};

TEST_P(CholeskyInput, NamesTheFirstBadPivotAndKeepsTheRightHandSide) {
  const MatrixXd good = random_definite(100);
  const MatrixXd b = random_entries(100, 1);
  const auto expect_pivot = [&]<class T>(Cholesky<T>& cholesky, int i, int j, double entry) {
    MatrixXd h = good;
    h(99, 99) = -1;
    h(i, j) = entry;
    Placed<T> x(b, {device()});
    const std::vector<T> before = x.to_host();
    const CholeskyResult result = cholesky.factor_and_solve(Placed<T>(h, {}).span(), x.vector());
    EXPECT_EQ(result.status, Status::invalid_input);
    EXPECT_EQ(result.pivot, i) << entry;
    EXPECT_EQ(x.to_host(), before);
    EXPECT_THAT([&] { cholesky.solve(x.span()); },
                ThrowsMessage<InputError>(HasSubstr("pivot " + std::to_string(i))));
    EXPECT_TRUE(cholesky.factor(Placed<T>(good, {}).span()));
  };
  Cholesky<double> doubles(device());
  Cholesky<float> floats(device());
  const double infinity = std::numeric_limits<double>::infinity();
  for (const auto& [i, j, entry] : {std::tuple(0, 0, 0.0),
                                    {0, 0, 1e-310},
                                    {31, 31, -2.0},
                                    {32, 32, kNan},
                                    {48, 48, infinity},
                                    {70, 3, 100.0},
                                    {64, 63, kNan},
                                    {97, 40, infinity},
                                    {99, 99, 0.0}}) {
    expect_pivot(doubles, i, j, entry);
    expect_pivot(floats, i, j, entry);
  }
}

TEST_P(CholeskyInput, TakesEmptyMatrices) {
  Cholesky<double> cholesky(device());
  MatrixXd none(0, 0);
  MatrixXd flat(0, 3);
  ASSERT_TRUE(cholesky.factor_and_solve(none, {}));
  cholesky.solve(flat);
  cholesky.copy_factor(none);
  cholesky.enqueue({}, {}, {});
  MatrixXd product = MatrixXd::Ones(3, 3);
  cholesky.gram(flat, {}, product);
  EXPECT_EQ(product.norm(), 0);
  product.setOnes();
  cholesky.delassus(MatrixXd(3, 0), product);
  EXPECT_EQ(product.norm(), 0);
}

TEST_P(CholeskyInput, RefusesWrongShapesAndKeepsItsFactor) {
  Cholesky<double> cholesky(device());
  MatrixXd h = random_definite(4);
  MatrixXd wide(3, 5);
  std::vector<double> b(4, 1);
  const auto expect_refusal = [](const std::function<void()>& call, const char* cause) {
    EXPECT_THAT(call, ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  const auto factor = [&](MatrixView<double> view) {
    return [&cholesky, view] { EXPECT_TRUE(cholesky.factor(view)); };
  };
  expect_refusal([&] { cholesky.solve(b); }, "no matrix has been factored");
  ASSERT_TRUE(cholesky.factor(h));
  expect_refusal(factor(wide), "H is 3 by 5, but must be 3 by 3");
  expect_refusal(factor({nullptr, 2, 2, Layout::row_major}), "null pointer");
  expect_refusal(factor({h.data(), 4, 4, Layout::row_major, 3}), "stride of 3");
  expect_refusal(factor({h.data(), 1U << 31, 1U << 31, Layout::row_major}), "past the limit");
  expect_refusal([&] { cholesky.solve(wide); }, "B is 3 by 5, but must be 4 by 5");
  expect_refusal([&] { cholesky.delassus(wide, h); }, "A is 3 by 5, but must be 3 by 4");
  expect_refusal([&] { cholesky.gram(wide, b, h); }, "weights has 4 entries");
  expect_refusal([&] { cholesky.gram(wide, {}, h); }, "the product is 4 by 4, but must be 5 by 5");
  expect_refusal([&] { cholesky.enqueue({.max_rows = 513}, {}, {}); }, "max_rows is 513");
  if (!on_gpu()) {
    expect_refusal(factor({h.data(), 4, 4, Layout::row_major, 0, Memory::device}), "device memory");
  }
  EXPECT_NO_THROW(cholesky.solve(b));
}

TEST_P(CholeskyInput, ChecksItsMemoryBeforeTakingIt) {
  Cholesky<double> cholesky(device());
  MatrixXd h = random_definite(1024);
  ASSERT_TRUE(cholesky.factor(h));
  const MatrixSpan<double> endless(h.data(), 1024, std::size_t{1} << 30, Layout::column_major);
  EXPECT_THAT([&] { cholesky.solve(endless); },
              ThrowsMessage<std::runtime_error>(HasSubstr("needs 8 TiB")));
}

INSTANTIATE_TEST_SUITE_P(, CholeskyInput, every_backend(), backend_label);

}  // namespace
}  // namespace stiction::testing
