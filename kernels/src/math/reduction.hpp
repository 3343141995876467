#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "math/summation.hpp"
#include "stiction/kernels/internal/reduce.hpp"

namespace stiction::kernels::math {

/// A checked Reduction, as plain data for a kernel.
template <class T>
struct Operands {
  Statistic statistic = Statistic::sum;
  const T* x = nullptr;
  const T* y = nullptr;
  std::int64_t size = 0;
};

template <class T>
struct Pass {
  std::array<Operands<T>, kMostReductions> reductions{};
  int count = 0;
  std::int64_t longest = 0;
};

/// x y, which the compiler may not fuse into a following addition.
STICTION_HD double rounded_product(double x, double y) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(x, y);
#else
  return x * y;  // The build turns contraction off where this is used.
#endif
}

/// What a reduction has gathered from some of its elements. Tallies merge.
struct Tally {
  CompensatedSum sum{};
  EuclideanNorm norm{};
  double largest = -std::numeric_limits<double>::infinity();

  /// Unlike fmax, this keeps a NaN.
  STICTION_HD void raise(double value) {
    if (value > largest || std::isnan(value)) largest = value;
  }

  // With p = fl(x y), the product is p + fma(x, y, -p) exactly. That of two floats is p.
  template <Statistic kStatistic, class T>
  STICTION_HD void add(T x, [[maybe_unused]] T y) {
    if constexpr (kStatistic == Statistic::sum) sum.add(x);
    if constexpr (kStatistic == Statistic::norm_1) sum.add(std::abs(x));
    if constexpr (kStatistic == Statistic::norm_2) norm.add(x);
    if constexpr (kStatistic == Statistic::norm_max) raise(std::abs(x));
    if constexpr (kStatistic == Statistic::max) raise(x);
    if constexpr (kStatistic == Statistic::dot) {
      const double product = rounded_product(x, y);
      sum.add(product);
      if constexpr (std::is_same_v<T, double>) sum.lost += std::fma(x, y, -product);
    }
  }

  STICTION_HD void merge(const Tally& other) {
    sum.merge(other.sum);
    norm.merge(other.norm);
    raise(other.largest);
  }

  [[nodiscard]] STICTION_HD double value(Statistic statistic) const {
    if (statistic == Statistic::norm_2) return norm.value();
    if (statistic == Statistic::norm_max) return largest < 0 ? 0 : largest;
    return statistic == Statistic::max ? largest : sum.value();
  }
};

/// Calls Kernel::run<statistic>(arguments...), so that no loop has to ask which statistic it is.
template <class Kernel, class... Arguments>
STICTION_HD Tally for_statistic(Statistic statistic, const Arguments&... arguments) {
  switch (statistic) {
    case Statistic::sum:
      return Kernel::template run<Statistic::sum>(arguments...);
    case Statistic::dot:
      return Kernel::template run<Statistic::dot>(arguments...);
    case Statistic::norm_1:
      return Kernel::template run<Statistic::norm_1>(arguments...);
    case Statistic::norm_2:
      return Kernel::template run<Statistic::norm_2>(arguments...);
    case Statistic::norm_max:
      return Kernel::template run<Statistic::norm_max>(arguments...);
    default:
      return Kernel::template run<Statistic::max>(arguments...);
  }
}

}  // namespace stiction::kernels::math
