#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "math/residual.hpp"
#include "math/summation.hpp"
#include "stiction/kernels/internal/course.hpp"

namespace stiction::kernels::math {

/// What a check has gathered from some of a problem's constraints. Partial certificates merge.
struct Certificate {
  EuclideanNorm residual{};
  EuclideanNorm reference{};
  /// The largest residual beyond its rounding.
  double excess = 0;
  double largest_reference = 0;
  /// Of a matrix.
  double largest_diagonal = 0;
  Fault fault{};

  STICTION_HD void add(const ErrorTerms<double>& terms) {
    residual.add(terms.residual);
    reference.add(terms.reference);
    excess = larger(terms.residual - terms.rounding, excess);
    largest_reference = larger(terms.reference, largest_reference);
  }

  // scaled = max_i (‖F_i(r)‖ - rounding_i) / max_i ‖F_i(0)‖,   plain = ‖F(r)‖ / ‖q‖
  /// `least` is a floor under the divisor. Where that is 0, the error is absolute.
  [[nodiscard]] STICTION_HD double error(ErrorMeasure measure, double least) const {
    const bool scaled = measure == ErrorMeasure::scaled;
    // An infinite divisor would make any residual pass.
    const double divisor = std::clamp(scaled ? largest_reference : reference.value(), least,
                                      std::numeric_limits<double>::max());
    const double whole = residual.value();
    if (!std::isfinite(whole)) return std::numeric_limits<double>::infinity();
    return (scaled ? excess : whole) / (divisor > 0 ? divisor : 1);
  }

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
    reference.merge(other.reference);
    excess = larger(other.excess, excess);
    largest_reference = larger(other.largest_reference, largest_reference);
    largest_diagonal = larger(other.largest_diagonal, largest_diagonal);
    note(other.fault);
  }
};

}  // namespace stiction::kernels::math
