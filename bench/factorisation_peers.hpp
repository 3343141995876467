#pragma once

#include <span>
#include <vector>

namespace stiction::bench {

struct MatrixEntry {
  int row = 0;
  int column = 0;
  double value = 0;
};

/// The seconds of Eigen's numeric LU, with the rows eliminated as they are numbered. It then
/// replaces the right side `x` with the solution.
double eigen_sparse_lu_seconds(std::span<const MatrixEntry> entries, std::vector<double>& x);

}  // namespace stiction::bench
