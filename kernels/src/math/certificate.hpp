#pragma once

#include <array>
#include <cmath>

#include "math/summation.hpp"
#include "stiction/kernels/internal/course.hpp"

namespace stiction::kernels::math {

/// What a check has gathered from some of a problem's rows. Partial certificates merge.
struct Certificate {
  EuclideanNorm residual{};
  EuclideanNorm q{};
  Fault fault{};

  /// Keeps the fault of the lowest kind and index, so that the order of notes does not matter.
  STICTION_HD void note(const Fault& other) {
    if (other.kind == Fault::Kind::none) return;
    if (fault.kind == Fault::Kind::none || other.kind < fault.kind ||
        (other.kind == fault.kind && other.index < fault.index)) {
      fault = other;
    }
  }

  STICTION_HD void merge(const Certificate& other) {
    residual.merge(other.residual);
    q.merge(other.q);
    note(other.fault);
  }
};

}  // namespace stiction::kernels::math
