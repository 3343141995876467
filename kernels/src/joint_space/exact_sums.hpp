#pragma once

// With an ill-conditioned M, the roundings of Jᵀx and of a solve with M could pass a wrong answer.
// A check then takes its sums as if in twice the precision of float64.

#include <limits>

#include "exec/summation.hpp"
#include "joint_space/constants.hpp"
#include "joint_space/unroll.hpp"

namespace stiction::kernels::joint {

/// `condition` is the largest Mᵢᵢ (M⁻¹)ᵢᵢ.
STICTION_HD bool needs_exact_sums(double condition, double tolerance) {
  return tolerance > 0 && kRoomForLoads * std::numeric_limits<double>::epsilon() * condition >
                              kShareOfRefinement * tolerance;
}

/// force - Σⱼ entry(j) v[j] for one row of M. Refinement with it is accurate whatever the condition
/// of M, so long as it converges.
template <class Entry>
STICTION_HD_RARE double exact_residual(math::CompensatedSum force, const Entry entry, int size,
                                       const double* v) {
  STICTION_UNROLL(1)
  for (int j = 0; j < size; ++j) {
    const double own = entry(j);
    if (own != 0) force.add_product(-own, v[j]);
  }
  return force.value();
}

}  // namespace stiction::kernels::joint
