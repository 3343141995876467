#include <Eigen/SparseLU>
#include <cmath>

#include "bench/factorisation_peers.hpp"
#include "bench/timing.hpp"

namespace stiction::bench {

// The analyzer cannot relate a sparse matrix's size to its arrays, and sees overruns inside Eigen.
// NOLINTBEGIN(clang-analyzer-*)
double eigen_sparse_lu_seconds(std::span<const MatrixEntry> entries, std::vector<double>& x) {
  std::vector<Eigen::Triplet<double>> triplets;
  for (const auto& [row, column, value] : entries) triplets.emplace_back(row, column, value);
  Eigen::SparseMatrix<double> matrix(std::ssize(x), std::ssize(x));
  matrix.setFromTriplets(triplets.begin(), triplets.end());

  Eigen::SparseLU<Eigen::SparseMatrix<double>, Eigen::NaturalOrdering<int>> lu;
  lu.isSymmetric(true);
  lu.setPivotThreshold(0);
  lu.analyzePattern(matrix);
  const double seconds = median_of([&] { return seconds_of([&] { lu.factorize(matrix); }); });
  auto answer = Eigen::VectorXd::Map(x.data(), std::ssize(x));
  if (lu.info() == Eigen::Success) {
    answer = lu.solve(Eigen::VectorXd(answer));
  } else {
    answer.setConstant(NAN);
  }
  return seconds;
}
// NOLINTEND(clang-analyzer-*)

}  // namespace stiction::bench
