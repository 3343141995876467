#include "linear/pivoted_lu.hpp"

#include <Eigen/LU>
#include <Eigen/SparseLU>
#include <new>
#include <string>

namespace stiction::linear {
namespace {

// The factors of a matrix this full are all but dense, and dense loops are several times as fast.
constexpr double kLeastDenseShare = 0.3;

}  // namespace

struct PivotedLu::Factors {
  bool is_dense = false;
  Eigen::PartialPivLU<Eigen::MatrixXd> dense;
  Eigen::SparseLU<Eigen::SparseMatrix<double>> sparse;
};

PivotedLu::PivotedLu() : factors_(std::make_unique<Factors>()) {}
PivotedLu::PivotedLu(PivotedLu&& other) noexcept = default;
PivotedLu& PivotedLu::operator=(PivotedLu&& other) noexcept = default;
PivotedLu::~PivotedLu() = default;

bool PivotedLu::factor(const SparseColumns& matrix) {
  auto& [is_dense, dense, sparse] = *factors_;
  const int size = matrix.size();
  const Eigen::Map<const Eigen::SparseMatrix<double>> view(size, size, matrix.starts.back(),
                                                           matrix.starts.data(), matrix.rows.data(),
                                                           matrix.values.data());
  is_dense = matrix.starts.back() >= kLeastDenseShare * size * size;
  if (is_dense) {
    dense.compute(view.toDense());
    return (dense.matrixLU().diagonal().array() != 0).all();
  }
  sparse.compute(view);
  if (sparse.lastErrorMessage().find("MEMORY") != std::string::npos) throw std::bad_alloc();
  return sparse.info() == Eigen::Success;
}

void PivotedLu::solve(std::span<double> x) {
  auto& [is_dense, dense, sparse] = *factors_;
  auto answer = Eigen::VectorXd::Map(x.data(), std::ssize(x));
  const Eigen::VectorXd b = answer;
  answer = is_dense ? Eigen::VectorXd(dense.solve(b)) : Eigen::VectorXd(sparse.solve(b));
}

void PivotedLu::solve_transposed(std::span<double> x) {
  auto& [is_dense, dense, sparse] = *factors_;
  auto answer = Eigen::VectorXd::Map(x.data(), std::ssize(x));
  const Eigen::VectorXd b = answer;
  answer = is_dense ? Eigen::VectorXd(dense.transpose().solve(b))
                    : Eigen::VectorXd(sparse.transpose().solve(b));
}

}  // namespace stiction::linear
