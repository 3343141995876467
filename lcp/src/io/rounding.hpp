#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <type_traits>

#include "io/refuse.hpp"

namespace stiction::io {

/// Rounds the values of one array to T, and refuses an array that T's range would destroy.
template <class T>
class Rounding {
 public:
  explicit Rounding(std::string_view array) : array_(array) {}

  T operator()(double value) {
    if (!std::isfinite(value)) refuse("{} overflows when M is eliminated", array_);
    if (std::abs(value) > std::numeric_limits<T>::max()) {
      refuse("{} holds {}, which overflows in f32; use f64", array_, value);
    }
    largest_ = std::max(largest_, std::abs(value));
    return static_cast<T>(value);
  }

  /// Single values may underflow: beside the largest, they are below the rounding error.
  void require_no_underflow() const {
    if (std::is_same_v<T, float> && largest_ > 0 && largest_ < std::numeric_limits<T>::min()) {
      refuse("{} holds nothing above {}, which vanishes in f32; use f64", array_, largest_);
    }
  }

 private:
  std::string_view array_;
  double largest_ = 0;
};

}  // namespace stiction::io
