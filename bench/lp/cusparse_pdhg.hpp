#pragma once

#include <optional>

#include "stiction/lcp/program.hpp"

namespace stiction::bench {

/// The seconds of one iteration of PDHG as it is usually built: two cuSPARSE products and two
/// kernels, replayed from a CUDA graph, with no checks. It gets the faster of cuSPARSE's two
/// algorithms for each product. The matrix is by columns. Empty if cuSPARSE is not installed.
template <class T>
std::optional<double> cusparse_iteration_seconds(const LinearProgram<double>& program);

}  // namespace stiction::bench
