#pragma once

// float and double as lane types for the maths in the .inl files.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "stiction/kernels/bodies.hpp"
#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels::math {

/// Both return `b` where `a` is NaN.
template <class T>
STICTION_HD T larger(T a, T b) {
#ifdef __CUDA_ARCH__
  return fmax(a, b);
#else
  return a > b ? a : b;
#endif
}

template <class T>
STICTION_HD T smaller(T a, T b) {
#ifdef __CUDA_ARCH__
  return fmin(a, b);
#else
  return a < b ? a : b;
#endif
}

template <class T>
STICTION_HD T magnitude(T x) {
  return std::abs(x);
}

template <class T>
STICTION_HD T root(T x) {
  return std::sqrt(x);
}

/// `no` also where either is NaN.
template <class T>
STICTION_HD T if_at_most(T a, T b, T yes, T no) {
  return a <= b ? yes : no;
}

/// The least positive number of the argument's type that has full precision.
template <class T>
STICTION_HD T least_like(T /*any*/) {
  return std::numeric_limits<T>::min();
}

/// min(1, a/√(b² + c²)) for a ≥ 0, and 0 for a = 0 whatever b and c are.
template <class T>
STICTION_HD T ratio_to_length(T a, T b, T c) {
  const T square = c * c + (b * b + std::numeric_limits<T>::min());
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == sizeof(float)) {
    // rsqrtf would spend a third of its latency on denormals, which `square` never is.
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(square));
    return __saturatef(a * inverse);
  } else {
    return smaller(a * rsqrt(square), T(1));
  }
#else
  return smaller(a / std::sqrt(square), T(1));
#endif
}

/// 1/x to within 13% for x ≥ 0, and finite at 0, by negating the exponent's bits.
STICTION_HD float rough_reciprocal(float x) {
  return std::bit_cast<float>(0x7F00'0000U - std::bit_cast<std::uint32_t>(x));
}

STICTION_HD double rough_reciprocal(double x) {
  return std::bit_cast<double>(0x7FE0'0000'0000'0000U - std::bit_cast<std::uint64_t>(x));
}

struct Identity {
  template <class V>
  STICTION_HD V operator()(V x) const {
    return x;
  }
};

/// With this, a product bounds that of |W| from above.
struct Magnitude {
  STICTION_HD double operator()(double x) const { return std::abs(x); }
};

#include "math/geometry.inl"
#include "math/row_update.inl"

}  // namespace stiction::kernels::math
