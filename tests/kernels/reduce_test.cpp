#include "stiction/kernels/internal/reduce.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "kernels/allocation_count.hpp"
#include "kernels/backend_test.hpp"
#include "kernels/instruction_sets.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::testing {
namespace {

using kernels::Reducer;
using kernels::Reduction;
using kernels::Statistic;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsNan;

constexpr double kEndless = std::numeric_limits<double>::infinity();

// Long enough that some part takes a second chunk, on either back end.
constexpr int kLong = 2'200'003;

/// In the order of Statistic.
using Statistics = std::array<double, 6>;

template <class T>
Statistics statistics_on(const Device& device, const std::vector<T>& host_x,
                         const std::vector<T>& host_y) {
  const Vector<T> x(device, host_x);
  const Vector<T> y(device, host_y);
  return Reducer<T>(device).reduce({{Statistic::sum, x},
                                    {Statistic::dot, x, y},
                                    {Statistic::norm_1, x},
                                    {Statistic::norm_2, x},
                                    {Statistic::norm_max, x},
                                    {Statistic::max, x}});
}

/// Whole numbers from -1000 to 1000, whose sums are exact in float64.
template <class T>
std::vector<T> random_integers(int size, int seed) {
  std::minstd_rand engine(seed);
  std::vector<T> values(size);
  for (T& value : values) value = static_cast<T>(engine() % 2001) - 1000;
  return values;
}

/// Of both signs and so many magnitudes that even a compensated sum depends on its order.
template <class T>
std::vector<T> cancelling_values(int size) {
  std::vector<T> values = random_integers<T>(size, 1);
  for (int i = 0; i < size / 2; ++i) {
    values[i] = std::ldexp(values[i], i % 201 - 100);
    values[size - 1 - i] = -values[i];
  }
  return values;
}

class Reduce : public BackendTest {
 protected:
  /// Calls `body` with a float and with a double, and on the CPU under every instruction set.
  template <class Body>
  static void in_every_way(Body body) {
    const auto in_both_precisions = [&body] {
      body(float{});
      body(double{});
    };
    if (on_gpu()) return in_both_precisions();
    on_every_instruction_set(in_both_precisions);
  }

  template <class T>
  static Statistics statistics(const std::vector<T>& x) {
    return statistics_on(device(), x, x);
  }
};

TEST_P(Reduce, IsExactOnIntegers) {
  in_every_way([]<class T>(T) {
    for (const int size : {1, 2, 7, 31, 33, 255, 257, 2049, 8191, 8193, 70'001, kLong}) {
      const std::vector<T> x = random_integers<T>(size, 1);
      const std::vector<T> y = random_integers<T>(size, 2);
      Statistics expected{0, 0, 0, 0, 0, -kEndless};
      for (int i = 0; i < size; ++i) {
        const double value = x[i];
        expected[0] += value;
        expected[1] += value * y[i];
        expected[2] += std::abs(value);
        expected[3] += value * value;
        expected[4] = std::max(expected[4], std::abs(value));
        expected[5] = std::max(expected[5], value);
      }
      expected[3] = std::sqrt(expected[3]);
      EXPECT_EQ(statistics_on(device(), x, y), expected) << size << " of " << sizeof(T) << " bytes";
    }
  });
}

TEST_P(Reduce, HasResultsForNoElementsAndForZeros) {
  in_every_way([]<class T>(T) {
    EXPECT_THAT(statistics(std::vector<T>{}), ElementsAre(0, 0, 0, 0, 0, -kEndless));
    EXPECT_THAT(statistics(std::vector<T>(100, 0)), Each(0));
    EXPECT_THAT(statistics(std::vector<T>(100, -2)), ElementsAre(-200, 400, 200, 20, 2, -2));
  });
}

TEST_P(Reduce, KeepsWhatAPlainSumWouldLose) {
  in_every_way([]<class T>(T) {
    std::vector<T> x(20'002, 1);
    x.front() = 0x1p80;
    x.back() = -0x1p80;
    const Statistics results = statistics_on(device(), x, std::vector<T>(x.size(), 3));
    EXPECT_EQ(results[0], 20'000);
    EXPECT_EQ(results[1], 60'000);

    // (1 + ε)(1 - ε) - 1 = -ε²
    constexpr T kEpsilon = std::numeric_limits<T>::epsilon();
    std::vector<T> left(102, 1 + kEpsilon);
    std::vector<T> right(102, 1 - kEpsilon);
    left[0] = 1;
    right[0] = -101;
    EXPECT_EQ(statistics_on(device(), left, right)[1], -101.0 * kEpsilon * kEpsilon);
  });
}

TEST_P(Reduce, TakesTheEuclideanNormAtAnyScale) {
  in_every_way([]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    for (const T size : {Limits::denorm_min(), Limits::min(), std::sqrt(Limits::min()) / 3, T(1),
                         std::sqrt(Limits::max()), Limits::max() / 128}) {
      EXPECT_DOUBLE_EQ(statistics(std::vector<T>(10'000, -size))[3], 100.0 * size) << size;
    }
  });
}

TEST_P(Reduce, PropagatesNanAndInfinityFromAnyPlace) {
  in_every_way([]<class T>(T) {
    for (const int place : {0, 5, 8192, 20'002}) {
      std::vector<T> x(20'003, 1);
      x[place] = -std::numeric_limits<T>::infinity();
      EXPECT_THAT(statistics(x), ElementsAre(-kEndless, kEndless, kEndless, kEndless, kEndless, 1))
          << place;
      x[100] = x[place];
      x[place] = std::numeric_limits<T>::quiet_NaN();
      EXPECT_THAT(statistics(x), Each(IsNan())) << place;
    }
  });
}

TEST_P(Reduce, GivesTheSameBitsAloneAndInCompanyAtAnyAlignment) {
  in_every_way([]<class T>(T) {
    std::vector<T> values = cancelling_values<T>(30'001);
    const Vector<T> x(device(), values);
    values.insert(values.begin(), 0);
    values.resize(100'000, 1);
    const Vector<T> longer(device(), values);
    const VectorView<const T> shifted(longer.data() + 1, x.size(), longer.memory());

    Reducer<T> reducer(device());
    const auto [alone] = reducer.reduce({{Statistic::sum, x}});
    EXPECT_THAT(reducer.reduce({{Statistic::max, longer}, {Statistic::sum, shifted}}),
                ElementsAre(*std::max_element(values.begin(), values.end()), alone));
  });
}

TEST_P(Reduce, LeavesResultsOnTheDeviceWithoutAllocating) {
  const Vector<float> x(device(), std::vector<float>(90'000, -2));
  const std::array<Reduction<float>, 2> pass{{{Statistic::norm_2, x}, {Statistic::sum, x}}};
  Vector<double> first(device(), 2);
  Vector<double> second(device(), 2);
  Reducer<float> reducer(device());
  reducer.reduce(pass, first);
  const std::int64_t before = allocation_count();
  reducer.reduce(pass, second);
  EXPECT_EQ(allocation_count(), before);
  EXPECT_THAT(first.to_host(), ElementsAre(600, -180'000));
  EXPECT_EQ(second.to_host(), first.to_host());
}

TEST_P(Reduce, RefusesWhatDoesNotFit) {
  const Vector<double> three(device(), 3);
  const Vector<double> four(device(), 4);
  const VectorView<const double> elsewhere(three.data(), 3,
                                           on_gpu() ? Memory::host : Memory::device);
  Reducer<double> reducer(device());
  EXPECT_THROW(reducer.reduce({{Statistic::dot, three, four}}), InputError);
  EXPECT_THROW(reducer.reduce({{Statistic::sum, elsewhere}}), InputError);
  EXPECT_THROW(reducer.reduce({{Statistic::dot, three, elsewhere}}), InputError);

  const std::vector<Reduction<double>> too_many(kernels::kMostReductions + 1);
  std::vector<double> results(too_many.size());
  EXPECT_THROW(reducer.reduce(too_many, results), InputError);
  EXPECT_THROW(reducer.reduce(std::span(too_many).first(2), results), InputError);
}

INSTANTIATE_TEST_SUITE_P(Backends, Reduce, every_backend(), backend_label);

TEST(ReduceOnThreads, GivesTheSameBitsAtAnyCount) {
  const std::vector<double> x = cancelling_values<double>(kLong);
  const std::vector<double> y(kLong, 1.0 / 3);
  const Statistics expected = statistics_on(Device::cpu(1), x, y);
  for (const int threads : {2, 3, 7}) {
    EXPECT_EQ(statistics_on(Device::cpu(threads), x, y), expected) << threads;
  }
}

}  // namespace
}  // namespace stiction::testing
