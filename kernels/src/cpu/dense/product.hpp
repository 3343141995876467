#pragma once

// The certificate's W x in float64. It shares no arithmetic with the sweeps that it checks.

#include <cstdint>

#include "cpu/team.hpp"
#include "stiction/kernels/internal/dense.hpp"

namespace stiction::kernels::cpu {

/// Only a product that multiplies by zero impulses too is sure to show a NaN or an infinity in W.
enum class ZeroImpulses : std::uint8_t { multiply, may_skip };

/// product = W x, with the same bits from any team.
template <class T>
void multiply(Team& team, const DenseProblem<T>& problem, const T* x, ZeroImpulses zeros,
              double* product);

}  // namespace stiction::kernels::cpu
