#pragma once

#include <vector>

#include "stiction/kernels/vector.hpp"

namespace stiction::bench {

/// A full, symmetric, positive definite W on which Gauss-Seidel needs hundreds of sweeps, in host
/// memory. One W serves both layouts and both kinds of problem.
Vector<float> make_dense_matrix(int rows);

/// A q whose answer leaves a random half of the rows, or of the contacts, at zero. Of the other
/// contacts, half stick and half slide.
std::vector<float> make_lcp_q(const MatrixView<float>& matrix);
std::vector<float> make_friction_q(const MatrixView<float>& matrix, float mu);

}  // namespace stiction::bench
