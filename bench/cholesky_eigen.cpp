#include <Eigen/Cholesky>

#include "bench/cholesky_peers.hpp"
#include "bench/timing.hpp"

namespace stiction::bench {
namespace {

using Eigen::MatrixXd;

MatrixXd eigen_copy(const DenseCase<double>& m) {
  return MatrixXd::Map(m.entries.data(), m.rows, m.columns);
}

}  // namespace

// The analyzer loses track of a buffer that Eigen takes from the stack or the heap.
// NOLINTBEGIN(clang-analyzer-unix.Malloc)
double eigen_factor_solve_seconds(const DenseCase<double>& h) {
  return median_of([&] {
    MatrixXd l = eigen_copy(h);
    Eigen::VectorXd b = l.col(0);
    return seconds_of([&] { Eigen::LLT<Eigen::Ref<MatrixXd>>(l).solveInPlace(b); });
  });
}
// NOLINTEND(clang-analyzer-unix.Malloc)

double eigen_gram_seconds(const DenseCase<double>& a) {
  const MatrixXd m = eigen_copy(a);
  MatrixXd weighted(a.rows, a.columns);
  MatrixXd product(a.columns, a.columns);
  return median_of([&] {
    return seconds_of([&] {
      weighted.noalias() = m.col(0).asDiagonal() * m;
      product.triangularView<Eigen::Lower>() = m.transpose() * weighted;
    });
  });
}

double eigen_delassus_seconds(const DenseCase<double>& h, const DenseCase<double>& a) {
  MatrixXd l = eigen_copy(h);
  const Eigen::LLT<Eigen::Ref<MatrixXd>> llt(l);
  MatrixXd product(a.rows, a.rows);
  return median_of([&] {
    MatrixXd x = eigen_copy(a).transpose();
    return seconds_of([&] {
      llt.matrixL().solveInPlace(x);
      product.triangularView<Eigen::Lower>() = x.transpose() * x;
    });
  });
}

}  // namespace stiction::bench
