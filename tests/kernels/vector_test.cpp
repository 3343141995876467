#include "stiction/kernels/vector.hpp"

#include <gmock/gmock.h>

#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/backend_test.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/transfer.hpp"

namespace stiction::testing {
namespace {

using ::testing::ElementsAre;

class Vectors : public BackendTest {};

TEST_P(Vectors, HoldWhatTheyWereGiven) {
  for (const int size : {0, 1, 1000, 1'500'001}) {  // the last spans huge pages
    std::vector<int> values(size);
    std::iota(values.begin(), values.end(), 7);
    const Vector<int> vector(device(), values);
    EXPECT_EQ(vector.size(), values.size());
    EXPECT_EQ(vector.to_host(), values);
  }
}

TEST_P(Vectors, GiveViewsThatKnowTheirMemory) {
  Vector<float> vector(device(), 5);
  const VectorView<float> view = vector;
  const VectorView<const float> read_only = view;
  EXPECT_EQ(read_only.data(), vector.data());
  EXPECT_EQ(read_only.size(), 5U);
  EXPECT_EQ(read_only.memory(), on_gpu() ? Memory::device : Memory::host);
}

TEST_P(Vectors, AreFilledByTheByte) {
  Vector<int> vector(device(), std::vector{1, 2, 3, 4});
  kernels::enqueue_fill(device(), vector.data() + 1, 0xFF, 2 * sizeof(int));
  kernels::enqueue_fill(device(), nullptr, 0, 0);
  EXPECT_THAT(vector.to_host(), ElementsAre(1, -1, -1, 4));
}

TEST_P(Vectors, CopyWithinTheirDevice) {
  const Vector<double> source(device(), std::vector{1.0, 2.0});
  Vector<double> copy(device());
  copy.assign(source);
  EXPECT_NE(copy.data(), source.data());
  EXPECT_THAT(copy.to_host(), ElementsAre(1, 2));
}

TEST_P(Vectors, KeepTheirMemoryUntilTheyOutgrowIt) {
  Vector<float> vector(device(), 100);
  const float* memory = vector.data();
  vector.reset(10);
  EXPECT_EQ(vector.size(), 10U);
  vector.reset(100);
  EXPECT_EQ(vector.data(), memory);
}

TEST_P(Vectors, MoveWithoutCopying) {
  Vector<int> first(device(), std::vector{4, 5});
  const int* memory = first.data();
  Vector<int> second = std::move(first);
  Vector<int> third(Device::cpu(), 9);
  third = std::move(second);
  EXPECT_EQ(third.data(), memory);
  EXPECT_EQ(third.device().backend(), GetParam());
  EXPECT_THAT(third.to_host(), ElementsAre(4, 5));
}

TEST_P(Vectors, RefuseADestinationOfAnotherSize) {
  const Vector<int> vector(device(), std::vector{1, 2, 3});
  std::vector<int> destination{8, 9};
  EXPECT_THROW(vector.copy_to(destination), InputError);
  EXPECT_THAT(destination, ElementsAre(8, 9));
}

TEST_P(Vectors, AreEmptyAfterASizeThatOverflows) {
  Vector<double> vector(device(), 4);
  EXPECT_THROW(vector.reset(std::numeric_limits<std::size_t>::max() / 4), InputError);
  EXPECT_EQ(vector.size(), 0U);
  EXPECT_EQ(vector.data(), nullptr);
}

INSTANTIATE_TEST_SUITE_P(Backends, Vectors, every_backend(), backend_label);

TEST(CpuVector, RefusesDeviceMemory) {
  const float value = 0;
  Vector<float> vector(Device::cpu());
  EXPECT_THROW(vector.assign({&value, 1, Memory::device}), InputError);
}

}  // namespace
}  // namespace stiction::testing
