#pragma once

#include "step/problem.hpp"

namespace stiction::step {

/// Solves (tr(m) 1 - m) x = right for m = Σ r rᵀ. Points on a line give no part along it.
STICTION_HD Triple solve_with_moments(std::array<Triple, 3> m, const Triple& right) {
  // This share of the spread of points on a line stands in for its width.
  constexpr double kLeastWidth = 1e-6;
  const double spread = m[0][0] + m[1][1] + m[2][2];
  if (!(spread > 0)) return {};
  for (int i = 0; i < 3; ++i) {
    m[i] = times(m[i], -1 / spread);
    m[i][i] += 1 + kLeastWidth;
  }
  const Triple minor = cross(m[1], m[2]);
  const Triple scaled{dot(right, minor), dot(right, cross(m[2], m[0])),
                      dot(right, cross(m[0], m[1]))};
  return times(scaled, 1 / (dot(m[0], minor) * spread));
}

}  // namespace stiction::step
