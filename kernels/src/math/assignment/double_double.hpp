#pragma once

#include <cmath>
#include <type_traits>

#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels::hungarian {

/// The unevaluated sum of two doubles, of which `high` is the nearest to it: about 32 digits.
struct DoubleDouble {
  double high = 0;
  double low = 0;
};

// Knuth's two-sum: with s = fl(a + b) and v = s - a, a + b = s + (a - (s - v)) + (b - v) exactly.
STICTION_HD DoubleDouble exact_sum(double a, double b) {
  const double sum = a + b;
  const double taken = sum - a;
  return {sum, (a - (sum - taken)) + (b - taken)};
}

STICTION_HD DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble highs = exact_sum(a.high, b.high);
  if (!std::isfinite(highs.high)) return {highs.high};
  const DoubleDouble lows = exact_sum(a.low, b.low);
  const DoubleDouble rough = exact_sum(highs.high, highs.low + lows.high);
  return exact_sum(rough.high, rough.low + lows.low);
}

STICTION_HD DoubleDouble operator-(DoubleDouble a, DoubleDouble b) {
  return a + DoubleDouble{-b.high, -b.low};
}

STICTION_HD bool operator<(DoubleDouble a, DoubleDouble b) {
  return a.high < b.high || (a.high == b.high && a.low < b.low);
}

/// An array of double or DoubleDouble. Either way, `high` holds its values in float64.
struct Reals {
  double* high = nullptr;
  double* low = nullptr;

  template <class Real>
  [[nodiscard]] STICTION_HD Real at(int index) const {
    if constexpr (std::is_same_v<Real, double>) {
      return high[index];
    } else {
      return {high[index], low[index]};
    }
  }

  STICTION_HD void set(int index, double value) const { high[index] = value; }
  STICTION_HD void set(int index, DoubleDouble value) const {
    high[index] = value.high;
    low[index] = value.low;
  }
};

}  // namespace stiction::kernels::hungarian
