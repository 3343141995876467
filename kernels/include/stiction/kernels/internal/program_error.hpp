#pragma once

// The relative errors of a program's answer. The host's check and the iteration's own share them,
// so they are constexpr, which lets a GPU call them too.

#include <algorithm>

namespace stiction::kernels {

/// What a row's or a column's residual is judged against.
struct LineScale {
  double own;    ///< The row's bound, or the column's cost.
  double least;  ///< Stands in for that where it is 0, or smaller.
  double terms;  ///< The sum of their magnitudes.
  /// The size that the terms would have if the answer's entries here were like its others.
  double typical;
};

/// The share of a sum's terms that an iteration in float64 cannot resolve.
inline constexpr double kUnresolvedShare = 1e-14;

/// Terms that cancel count for this many times a line's own bound or cost, and no more. Otherwise
/// x − y ≥ 5 and x − y ≤ 4 would both hold wherever x and y are large.
inline constexpr double kMostCancellation = 10;

/// Rounding spreads through the matrix from an answer's typical entries to those that should be 0.
/// A line without a bound or cost holds nothing else if its terms are under the first share of
/// typical ones, and also under the second share of its least size.
inline constexpr double kSpreadRounding = 1e-12;
inline constexpr double kNoiseInLeastSize = 1e-5;

/// A bound this many times farther from x than x is large bears no multiplier. Otherwise it would
/// turn the rounding in a reduced cost into a gap.
inline constexpr double kFarFromX = 1e6;

/// |residual| / (max(|own|, least) + terms), up to 1, with the limits above. `unresolved` is
/// kUnresolvedShare, or more for an answer in float. A NaN stays one.
constexpr double relative_error(double residual, const LineScale& line, double unresolved) {
  const double noise = std::min(kSpreadRounding * line.typical, kNoiseInLeastSize * line.least);
  if (line.own == 0 && line.terms < noise) return 0;
  const double scale = std::max({line.own, -line.own, line.least});
  const double size = std::max(residual, -residual);
  const double error = size / (scale + line.terms);
  if (line.own == 0 || line.terms <= (kMostCancellation - 1) * scale) return std::min(error, 1.0);
  const double hidden = (size - unresolved * line.terms) / (kMostCancellation * scale);
  return std::min(std::max(error, hidden), 1.0);
}

/// The primal and the dual objective, without the offset.
struct Objectives {
  double primal;
  double dual;
  double gap;    ///< The magnitude of their difference, which may be known better than they are.
  double terms;  ///< The sum of the magnitudes of the primal one's.
};

/// gap / (least + |primal| + |dual|), up to 1. An offset may make the objectives small, but a large
/// one excuses nothing. Where their terms cancel to nothing, the gap is judged against those.
constexpr double relative_gap(const Objectives& objectives, double offset, double least,
                              double unresolved) {
  const auto size_with = [&](double shift) {
    const double primal = objectives.primal + shift;
    const double dual = objectives.dual + shift;
    return std::max(primal, -primal) + std::max(dual, -dual);
  };
  const double size = least + std::min(size_with(0), size_with(offset));
  return std::min(std::max(objectives.gap / (size + objectives.terms),
                           (objectives.gap - unresolved * objectives.terms) / size),
                  1.0);
}

}  // namespace stiction::kernels
