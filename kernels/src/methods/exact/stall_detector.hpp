#pragma once

#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels::math {

/// Tells a method when it has gone too long without halving the least error that it has seen.
class StallDetector {
 public:
  STICTION_HD StallDetector(int iterations, double error)
      : iterations_(iterations), left_(iterations), mark_(error) {}

  /// After one more iteration, which led to `error`.
  [[nodiscard]] STICTION_HD bool lasts(double error) {
    --left_;
    if (error < mark_ / 2) {
      mark_ = error;
      left_ = iterations_;
    }
    return left_ > 0;
  }

  [[nodiscard]] STICTION_HD int waited() const { return iterations_ - left_; }

 private:
  int iterations_;
  int left_;
  double mark_;
};

}  // namespace stiction::kernels::math
