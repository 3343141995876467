#include "cholesky/systems.hpp"
#include "kernels/backend_test.hpp"

namespace stiction::testing {
namespace {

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

class SystemBatches : public BackendTest {};

TEST_P(SystemBatches, SolvesSmallBatchesOfUnequalSizes) {
  for (const std::vector<int>& sizes : {std::vector{3, 1, 0, 6, 8, 2, 5, 7, 6, 4, 3},
                                        {12, 16, 3, 9, 15},
                                        {31, 32, 17},
                                        {33, 1, 64, 50},
                                        {160, 5}}) {
    expect_batch<double>(device(), sizes);
    expect_batch<float>(device(), sizes);
  }
}

TEST_P(SystemBatches, SolvesLargeBatches) {
  std::vector<int> sizes(on_gpu() ? 3000 : 300);
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = static_cast<int>(i * 7 % 23);
  expect_batch<float>(device(), sizes);
  sizes[1] = 120;
  expect_batch<double>(device(), sizes);
  expect_batch<double>(device(), {kMaxBatchSystemRows});
}

TEST_P(SystemBatches, ABadSystemSpoilsNoOther) {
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

TEST_P(SystemBatches, ASystemMayOverlapNoneBeforeIt) {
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

INSTANTIATE_TEST_SUITE_P(, SystemBatches, every_backend(), backend_label);

}  // namespace
}  // namespace stiction::testing
