#pragma once

// The certificate's W x in float64. It shares no arithmetic with the sweeps that it checks.

#include "exec/thread_team.hpp"
#include "stiction/kernels/internal/dense.hpp"

namespace stiction::kernels::cpu {

/// So many rows of the largest matrix take up to 0.1 s, after which a pass looks at its deadline.
inline constexpr int kRowsPerLook = 4096;

/// product = W x, with the same bits from any team. Only a product that multiplies by zero impulses
/// too is sure to show a NaN or an infinity in W.
template <class T, class X>
void multiply(const ThreadTeam& team, const DenseProblem<T>& problem, const X* x,
              bool may_skip_zeros, double* product);

}  // namespace stiction::kernels::cpu
