#pragma once

#include "io/scanner.hpp"
#include "io/sparse_matrix.hpp"

namespace stiction::io {

/// Whether the next word is the Matrix Market banner.
bool at_matrix_market(const Scanner& text);

/// Reads a real matrix from its banner to the end of the file. A symmetric one gets both triangles.
SparseMatrix read_matrix_market(Scanner& text, std::int64_t longest_side = kMaxDimension);

}  // namespace stiction::io
