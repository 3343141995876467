#pragma once

// The seconds that other libraries take for the work of the Cholesky suite. They may work in place,
// and putting back what they overwrite is not timed.

#include <optional>

#include "stiction/kernels/vector.hpp"

namespace stiction::bench {

/// It is column-major, and has no padding.
template <class T>
struct DenseCase {
  const Vector<T>& entries;
  int rows = 0;
  int columns = 0;
};

/// On one thread. Each uses the first column of its matrix as the vector that it needs.
double eigen_factor_solve_seconds(const DenseCase<double>& h);
double eigen_gram_seconds(const DenseCase<double>& a);
double eigen_delassus_seconds(const DenseCase<double>& h, const DenseCase<double>& a);

/// The fastest of both triangles and both interfaces. Empty if cuSOLVER is not installed.
template <class T>
std::optional<double> cusolver_factor_solve_seconds(const DenseCase<T>& h);

/// For square matrices that follow each other as the columns of `h`.
std::optional<double> cusolver_batch_seconds(const DenseCase<double>& h);

}  // namespace stiction::bench
