#pragma once

#include <span>

#include "operators/law.hpp"

namespace stiction::kernels::cpu {

/// Adds Σ Lᵀ G R to a 6 × 6 block, over the contacts between two rigid bodies. Each has a G whose
/// first row has only its first entry, and 3 × 6 matrices L and R that lie `stride` numbers after
/// those of the one before. All are stored row by row.
void add_rigid_block(std::span<const math::Block> gains, const double* left, const double* right,
                     int stride, double* block);

}  // namespace stiction::kernels::cpu
