#include "stiction/lcp/cholesky.hpp"

#include <gmock/gmock.h>

#include <Eigen/Cholesky>
#include <array>

#include "cholesky/placed.hpp"
#include "kernels/allocation_count.hpp"
#include "kernels/backend_test.hpp"
#include "kernels/instruction_sets.hpp"
#include "stiction/kernels/internal/algebra.hpp"

namespace stiction::testing {
namespace {

using Eigen::MatrixXd;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Rounding errors of sums of some hundreds of terms, on matrices that are well conditioned.
constexpr double kRoundings = 16;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// A problem, and Eigen's answers to it.
struct Reference {
  Reference(int n, int sides) : h(random_definite(n)), b(random_entries(n, sides, 2)) {
    const Eigen::LLT<MatrixXd> llt(h);
    l = llt.matrixL();
    forward = llt.matrixL().solve(b);
    x = llt.matrixU().solve(forward);
    delassus = b.transpose() * x;
    gram = b.transpose() * MatrixXd(weights.col(0).asDiagonal() * b);
    unweighted = b.transpose() * b;
  }

  MatrixXd h;
  MatrixXd b;
  MatrixXd weights = random_entries(static_cast<int>(h.rows()), 1, 3);
  MatrixXd l, forward, x, delassus, gram, unweighted;
};

template <class T>
void expect_solves(Cholesky<T>& cholesky, const Reference& known, const Placing& placing) {
  Placed<T> h(lower_only(known.h), placing);
  Placed<T> one(known.b.col(0), {placing.device});
  ASSERT_TRUE(cholesky.factor_and_solve(h.span(), one.vector()));
  EXPECT_LT(roundings(one, known.x.col(0)), kRoundings);

  ASSERT_TRUE(cholesky.factor(h.span()));
  cholesky.copy_factor(h.span());
  EXPECT_LT(roundings(h, known.l), kRoundings);

  Placed<T> halves(known.b, placing);
  cholesky.substitute_forward(halves.span());
  EXPECT_LT(roundings(halves, known.forward), kRoundings);
  cholesky.substitute_backward(halves.span());
  EXPECT_LT(roundings(halves, known.x), kRoundings);
  Placed<T> whole(known.b, placing);
  cholesky.solve(whole.span());
  EXPECT_TRUE(whole.read() == halves.read());
}

template <class T>
void expect_products(Cholesky<T>& cholesky, const Reference& known, const Placing& placing) {
  Placed<T> product(MatrixXd::Constant(known.b.cols(), known.b.cols(), kNan), placing);
  const auto expect_product = [&](const MatrixXd& expected, double limit) {
    EXPECT_LT(roundings(product, expected), limit);
    EXPECT_TRUE(product.read() == MatrixXd(product.read().transpose()));
  };
  Placed<T> a(known.b, placing);
  Placed<T> weights(known.weights, {placing.device});
  cholesky.gram(a.span(), weights.vector(), product.span());
  // Weights of both signs cancel.
  expect_product(known.gram, kRoundings * known.unweighted.norm() / known.gram.norm());
  cholesky.gram(a.span(), {}, product.span());
  expect_product(known.unweighted, kRoundings);
  cholesky.delassus(Placed<T>(known.b.transpose(), placing).span(), product.span());
  expect_product(known.delassus, kRoundings);
}

template <class T>
void expect_agreement(Cholesky<T>& cholesky, const Reference& known, const Placing& placing) {
  SCOPED_TRACE(::testing::Message() << known.b.rows() << " by " << known.b.cols() << ", "
                                    << sizeof(T) << " bytes, padding " << placing.padding);
  expect_solves(cholesky, known, placing);
  expect_products(cholesky, known, placing);
}

/// Systems of the given sizes, with padded matrices and a spare row after each.
template <class T>
struct Systems {
  explicit Systems(const std::vector<int>& sizes) {
    for (const int n : sizes) {
      const MatrixXd h = random_definite(n, systems.size());
      const MatrixXd x = random_entries(n, 1, systems.size());
      rows.push_back({static_cast<int>(b.size()), n});
      systems.push_back({rows.back(), std::ssize(matrices), n + 1});
      const std::vector<T> entries = Placed<T>(lower_only(h), {.padding = 1}).to_host();
      matrices.insert(matrices.end(), entries.begin(), entries.end());
      for (int i = 0; i < n; ++i) {
        b.push_back(static_cast<T>(h.col(i).dot(x.col(0))));
        answers.push_back(static_cast<T>(x(i, 0)));
      }
      b.push_back(7);
      answers.push_back(7);
    }
  }

  void expect_untouched(int index) {
    const auto [first, count] = systems[index].rows;
    std::copy_n(b.begin() + first, count, answers.begin() + first);
  }

  void expect_answers(const std::vector<T>& found) const {
    for (const auto [first, n] : rows) {
      double error = 0;
      double size = 0;
      for (int i = first; i < first + n; ++i) {
        error = std::hypot(error, found[i] - answers[i]);
        size = std::hypot(size, answers[i]);
      }
      ASSERT_LE(error, kRoundings * std::numeric_limits<T>::epsilon() * size) << first;
      ASSERT_EQ(found[first + n], answers[first + n]);
    }
  }

  std::vector<DenseWorld> systems;
  std::vector<Slice> rows;  ///< As they were made.
  std::vector<T> matrices, b, answers;
};

template <class T>
void expect_batch(const Device& device, const std::vector<int>& sizes) {
  const Systems<T> given(sizes);
  const Vector<T> matrices(device, given.matrices);
  const Vector<DenseWorld> systems(device, given.systems);
  Vector<T> b(device, given.b);
  Vector<CholeskyResult> results(device, sizes.size());
  Cholesky<T> cholesky(device);
  cholesky.enqueue({matrices, systems, *std::max_element(sizes.begin(), sizes.end())}, b, results);
  for (const CholeskyResult& result : results.to_host()) ASSERT_TRUE(result);
  given.expect_answers(b.to_host());
}

class DenseAlgebra : public BackendTest {
 protected:
  static void expect_agreement_everywhere(const std::vector<std::array<int, 2>>& shapes) {
    Cholesky<double> doubles(device());
    Cholesky<float> floats(device());
    for (const auto [n, sides] : shapes) {
      const Reference known(n, sides);
      expect_agreement(doubles, known, {device(), Layout::column_major, 3});
      expect_agreement(doubles, known, {Device::cpu(), Layout::row_major, 1});
      expect_agreement(floats, known, {device(), Layout::row_major, 0});
      expect_agreement(floats, known, {Device::cpu(), Layout::column_major, 2});
    }
  }
};

TEST_P(DenseAlgebra, AgreesWithEigenWhenSmall) {
  expect_agreement_everywhere({{1, 1}, {1, 7}, {33, 2}, {70, 35}, {5, 50}});
}

TEST_P(DenseAlgebra, AgreesWithEigenAcrossTilesAndPanels) {
  expect_agreement_everywhere({{24, 24}, {32, 5}, {96, 1}, {97, 101}, {401, 9}, {64, 200}});
  if (on_gpu()) expect_agreement_everywhere({{1101, 40}, {70, 530}});
}

// With hᵢⱼ = min(i, j) + 1, L is all ones, and H x = (1, …, 1) has x = (1, 0, …, 0).
TEST_P(DenseAlgebra, FactorsBrownianMotionExactly) {
  for (const int n : {50, on_gpu() ? 3300 : 300}) {
    MatrixXd h(n, n);
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < n; ++i) h(i, j) = std::min(i, j) + 1;
    }
    Cholesky<double> cholesky(device());
    Eigen::VectorXd b = Eigen::VectorXd::Ones(n);
    ASSERT_TRUE(cholesky.factor_and_solve(h, b));
    EXPECT_TRUE(b[0] == 1 && b.squaredNorm() == 1);
    std::vector<double> last_column(h.col(n - 1).begin(), h.col(n - 1).end());
    cholesky.solve(last_column);
    EXPECT_EQ(std::count(last_column.begin(), last_column.end() - 1, 0), n - 1);
    EXPECT_EQ(last_column.back(), 1);
    cholesky.copy_factor(h);
    EXPECT_EQ(h.sum(), n * (n + 1) / 2);
    EXPECT_EQ(h.squaredNorm(), n * (n + 1) / 2);
  }
}

// Interior-point methods end with such matrices, and need a small residual, not a small error.
TEST_P(DenseAlgebra, IsBackwardStableWhenIllConditioned) {
  const int n = 150;
  MatrixXd h(n, n);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) h(i, j) = 1.0 / (i + j + 1) + (i == j ? 1e-13 : 0);
  }
  const MatrixXd b = random_entries(n, 8);
  MatrixXd x = b;
  Cholesky<double> cholesky(device());
  ASSERT_TRUE(cholesky.factor_and_solve(h, x.col(0)));
  cholesky.solve(x.rightCols(7));
  EXPECT_LT(MatrixXd(h.transpose() * x - b).norm(), 1e-15 * h.norm() * x.norm());
}

TEST_P(DenseAlgebra, NamesTheFirstBadPivotAndKeepsTheRightHandSide) {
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

TEST_P(DenseAlgebra, SolvesSmallBatchesOfUnequalSizes) {
  for (const std::vector<int>& sizes : {std::vector{3, 1, 0, 6, 8, 2, 5, 7, 6, 4, 3},
                                        {12, 16, 3, 9, 15},
                                        {31, 32, 17},
                                        {33, 1, 64, 50},
                                        {160, 5}}) {
    expect_batch<double>(device(), sizes);
    expect_batch<float>(device(), sizes);
  }
}

TEST_P(DenseAlgebra, SolvesLargeBatches) {
  std::vector<int> sizes(on_gpu() ? 3000 : 300);
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = static_cast<int>(i * 7 % 23);
  expect_batch<float>(device(), sizes);
  sizes[1] = 120;
  expect_batch<double>(device(), sizes);
  expect_batch<double>(device(), {kMaxBatchSystemRows});
}

TEST_P(DenseAlgebra, ABadSystemSpoilsNoOther) {
  Systems<double> given(std::vector(9, 4));
  for (const int index : {1, 2, 3, 4, 5, 7}) given.expect_untouched(index);
  given.matrices[given.systems[1].first_entry + 2 * 5 + 2] = -1;
  given.systems[2].first_entry = std::ssize(given.matrices) - 3;
  given.systems[3].rows.count = kMaxBatchSystemRows + 1;
  given.systems[4].stride = 3;
  given.systems[5].rows.first = -1;
  given.systems[7].rows.first -= 2;
  std::vector<CholeskyResult> results(9);
  Cholesky<double> cholesky(device());
  cholesky.enqueue({given.matrices, given.systems}, given.b, results);
  device().synchronize();
  for (int index = 0; index < 9; ++index) {
    EXPECT_EQ(static_cast<bool>(results[index]), index == 0 || index == 6 || index == 8) << index;
    EXPECT_EQ(results[index].pivot, index == 1 ? 2 : -1);
  }
  given.expect_answers(given.b);
}

TEST_P(DenseAlgebra, ASystemMayOverlapNoneBeforeIt) {
  constexpr int kCount = 4200;  // past what a GPU surveys at once
  Systems<double> given(std::vector(kCount, 2));
  const std::vector<int> bad{2, 3, 4, 4097, 4098};
  for (const int index : bad) given.expect_untouched(index);
  given.systems[2].rows.first = given.systems[0].rows.first;
  given.systems[3].rows.first = given.systems[1].rows.first;
  given.systems[4].stride = 1;
  given.systems[4097].rows.first = given.systems[4090].rows.first;
  given.systems[4098].rows.first = given.systems[4095].rows.first;
  std::vector<CholeskyResult> results(kCount);
  Cholesky<double> cholesky(device());
  cholesky.enqueue({given.matrices, given.systems}, given.b, results);
  device().synchronize();
  std::vector<int> refused;
  for (int index = 0; index < kCount; ++index) {
    if (!results[index]) refused.push_back(index);
  }
  EXPECT_EQ(refused, bad);
  given.expect_answers(given.b);
}

TEST_P(DenseAlgebra, TakesEmptyMatrices) {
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

TEST_P(DenseAlgebra, RefusesWrongShapesAndKeepsItsFactor) {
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

TEST_P(DenseAlgebra, ChecksItsMemoryBeforeTakingIt) {
  Cholesky<double> cholesky(device());
  MatrixXd h = random_definite(1024);
  ASSERT_TRUE(cholesky.factor(h));
  const MatrixSpan<double> endless(h.data(), 1024, std::size_t{1} << 30, Layout::column_major);
  EXPECT_THAT([&] { cholesky.solve(endless); },
              ThrowsMessage<std::runtime_error>(HasSubstr("needs 8 TiB")));
}

double checked_bytes = 0;
void count_bytes(const Device& /*device*/, double bytes, std::string_view /*what*/) {
  checked_bytes += bytes;
}

TEST_P(DenseAlgebra, TakesTheMemoryThatItStates) {
  for (const int n : {1, 100, 1000}) {
    checked_bytes = 0;
    kernels::make<kernels::DenseAlgebra<float>>(device(), {count_bytes})->reserve(n);
    EXPECT_EQ(checked_bytes, Cholesky<float>::factor_bytes(n, GetParam()));
  }
}

TEST_P(DenseAlgebra, RepeatsItsBitsAndAllocatesNothing) {
  MatrixXd h = random_definite(300);
  const MatrixXd b = random_entries(300, 120);
  const MatrixXd a = b.transpose();
  const Systems<double> batch(std::vector(200, 6));
  struct Answers {
    MatrixXd x, gram, delassus;
    std::vector<double> batch;
    bool operator==(const Answers&) const = default;
  };
  std::vector<CholeskyResult> results(200);
  const auto answer = [&](Cholesky<double>& cholesky, std::int64_t& allocations) {
    Answers out{b, MatrixXd(120, 120), MatrixXd(120, 120), batch.b};
    allocations = -allocation_count();
    const CholeskyResult result = cholesky.factor_and_solve(h, out.x.col(0));
    cholesky.solve(out.x.rightCols(119));
    cholesky.gram(b, h.col(0), out.gram);
    cholesky.delassus(a, out.delassus);
    cholesky.enqueue({batch.matrices, batch.systems}, out.batch, results);
    device().synchronize();
    allocations += allocation_count();
    EXPECT_TRUE(result);
    return out;
  };
  std::int64_t allocations = 0;
  Cholesky<double> first(on_gpu() ? device() : Device::cpu(1));
  const Answers expected = answer(first, allocations);
  Cholesky<double> second(on_gpu() ? device() : Device::cpu(3));
  EXPECT_TRUE(answer(second, allocations) == expected);
  EXPECT_TRUE(answer(second, allocations) == expected);
  // cuBLAS has its own habits on the host.
  if (!on_gpu()) {
    EXPECT_EQ(allocations, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(, DenseAlgebra, every_backend(), backend_label);

TEST(CpuAlgebra, AgreesWithEigenOnEveryInstructionSet) {
  const Reference known(103, 11);
  on_every_instruction_set([&] {
    Cholesky<double> doubles(Device::cpu());
    Cholesky<float> floats(Device::cpu());
    expect_agreement(doubles, known, {});
    expect_agreement(floats, known, {});
  });
}

TEST(GpuAlgebra, AFactorThatStayedOnTheCpuServesDeviceArrays) {
  if (Device::cuda_count() == 0) GTEST_SKIP() << "no CUDA device";
  const Reference known(20, 6);
  Cholesky<double> cholesky;
  ASSERT_TRUE(cholesky.factor(known.h));
  expect_products(cholesky, known, {Device::cuda(), Layout::row_major, 1});
}

template <class T>
kernels::Strided<T> strided(const MatrixSpan<T>& span) {
  return {span.data(), static_cast<int>(span.rows()), static_cast<int>(span.columns()), 1,
          static_cast<std::int64_t>(span.stride())};
}

template <class T>
void expect_agreement_with(const kernels::Crossovers& crossovers, const Reference& known) {
  const Placing placing{Device::cuda()};
  const auto algebra =
      kernels::make<kernels::DenseAlgebra<T>>(placing.device, {count_bytes, crossovers});
  const auto factor = [&](const MatrixXd& h, T* b) {
    return algebra->factor(strided(Placed<T>(lower_only(h), placing).span()).read_only(), b);
  };
  algebra->reserve(static_cast<int>(known.h.rows()));
  Placed<T> x(known.b, placing);
  MatrixXd bad = known.h;
  bad(77, 77) = -1;
  EXPECT_EQ(factor(bad, x.span().data()), 77);
  ASSERT_EQ(factor(known.h, x.span().data()), kernels::kNoPivot);
  const kernels::Strided<T> b = strided(x.span());
  algebra->substitute(b.block(0, 1, b.rows, b.columns - 1), kernels::Substitution::both);
  EXPECT_LT(roundings(x, known.x), kRoundings);

  Placed<T> product(known.gram, placing);
  Placed<T> a(known.b.transpose(), placing);
  algebra->delassus(strided(a.span()).read_only(), strided(product.span()));
  EXPECT_LT(roundings(product, known.delassus), kRoundings);
}

TEST(GpuAlgebra, AgreesWithEigenWithCublasAndWithout) {
  if (Device::cuda_count() == 0) GTEST_SKIP() << "no CUDA device";
  const Reference known(301, 37);
  constexpr int kNever = std::numeric_limits<int>::max();
  for (const kernels::Crossovers& crossovers :
       {kernels::Crossovers{100, 64, 1, 1}, {kNever, 64, kNever, kNever}}) {
    expect_agreement_with<double>(crossovers, known);
    expect_agreement_with<float>(crossovers, known);
  }
}

}  // namespace
}  // namespace stiction::testing
