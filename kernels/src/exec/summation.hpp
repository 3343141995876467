#pragma once

#include <cmath>

#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels::math {

/// A float64 sum that also carries its rounding errors, so that it is as if taken in twice that
/// precision.
struct CompensatedSum {
  double sum = 0;
  double lost = 0;

  // Knuth's two-sum: with s = fl(a + b) and v = s - a, a + b = s + (a - (s - v)) + (b - v) exactly.
  STICTION_HD void add(double term) {
    const double next = sum + term;
    const double taken = next - sum;
    lost += (sum - (next - taken)) + (term - taken);
    sum = next;
  }

  // With p = fl(a b), fma(a, b, -p) is a b - p exactly. A plain product for p could be fused into
  // the sum, and its rounding would then count twice.
  STICTION_HD void add_product(double a, double b) {
    const double product = std::fma(a, b, 0.0);
    add(product);
    lost += std::fma(a, b, -product);
  }

  STICTION_HD void merge(const CompensatedSum& other) {
    add(other.sum);
    lost += other.lost;
  }

  /// An infinite sum makes `lost` NaN, which must not hide it.
  [[nodiscard]] STICTION_HD double value() const { return std::isfinite(sum) ? sum + lost : sum; }
};

/// ‖x‖₂ in one pass at any scale, by Blue's method: tiny and huge terms are scaled by a power of
/// two before they are squared, and summed apart.
struct EuclideanNorm {
  static constexpr double kTiny = 0x1p-450;
  static constexpr double kHuge = 0x1p450;
  static constexpr double kShift = 0x1p600;

  CompensatedSum tiny{};
  CompensatedSum middling{};
  CompensatedSum huge{};

  STICTION_HD void add(double term) {
    const double size = std::abs(term);
    if (size < kTiny) {
      tiny.add((size * kShift) * (size * kShift));
    } else if (size > kHuge) {
      huge.add((size / kShift) * (size / kShift));
    } else {
      middling.add(size * size);
    }
  }

  STICTION_HD void merge(const EuclideanNorm& other) {
    tiny.merge(other.tiny);
    middling.merge(other.middling);
    huge.merge(other.huge);
  }

  [[nodiscard]] STICTION_HD double value() const {
    const double middle = std::sqrt(middling.value());
    if (std::isnan(middle) || (tiny.sum == 0 && huge.sum == 0)) return middle;
    return std::hypot(std::hypot(std::sqrt(tiny.value()) / kShift, middle),
                      std::sqrt(huge.value()) * kShift);
  }
};

}  // namespace stiction::kernels::math
