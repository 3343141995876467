#pragma once

#include "bench/bench.hpp"
#include "stiction/lcp/program.hpp"

namespace stiction::bench {

/// Times the reader on a temporary MPS file with a program's cost, matrix and right-hand sides. The
/// matrix is by columns, and its rows are equations.
Row time_reading(const char* name, const LinearProgram<double>& program);

}  // namespace stiction::bench
