#pragma once

// What the hardware and its vendor's library can do, in seconds.

#include <optional>

#include "stiction/kernels/vector.hpp"

namespace stiction::bench {

/// Reading every element once, from wherever repeated reads leave it: cache or memory.
double cpu_read_seconds(VectorView<const float> data, int threads);
double cuda_read_seconds(VectorView<const float> data);

/// The memory of the current GPU that nobody has taken, in bytes.
double cuda_free_bytes();

/// cuBLAS's trmv and then trsv, which is a Gauss-Seidel sweep without the projection, in the faster
/// of the two layouts. Empty if cuBLAS is not installed.
std::optional<double> cublas_sweep_seconds(const MatrixView<float>& matrix);

}  // namespace stiction::bench
