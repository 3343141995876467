#pragma once

// Every factorisation goes through this header, and only its source file knows a library.

#include <memory>
#include <span>
#include <vector>

#include "linear/sparse_columns.hpp"

namespace stiction::linear {

/// An order of elimination, and what a factorisation in that order takes.
struct Elimination {
  std::vector<int> order{};
  double entries = 0;  ///< Of one triangular factor.
  double multiplications = 0;

  /// Counts L and U, with their indices and the room in which they grow.
  [[nodiscard]] double bytes() const { return 48 * entries; }
};

/// Orders the vertices of a graph so that its factors stay sparse. Vertex i stands for `widths[i]`
/// rows. Counting stops once the entries exceed `most_entries`.
Elimination plan_elimination(const SparseColumns& graph, std::span<const int> widths,
                             double most_entries);

/// Solves linear systems whose rows are already in their order of elimination, and whose diagonal
/// is of order 1. It is dense or sparse, whichever is faster for the matrix.
class Factorisation {
 public:
  Factorisation();
  ~Factorisation();

  /// Returns false if the matrix is singular. `symmetric` promises that it equals its transpose.
  [[nodiscard]] bool factor(const SparseColumns& matrix, bool symmetric);

  /// x ← A⁻¹ x
  void solve(std::span<double> x);

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

}  // namespace stiction::linear
