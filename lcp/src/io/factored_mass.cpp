#include "io/factored_mass.hpp"

#include <Eigen/SparseCholesky>
#include <Eigen/SparseCore>
#include <Eigen/SparseLU>
#include <cmath>
#include <limits>
#include <optional>

#include "available_memory.hpp"
#include "io/refuse.hpp"

namespace stiction::io {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Matrix = Eigen::SparseMatrix<double>;

/// A solve with M that is off by more than this leaves W too uncertain for any useful tolerance.
constexpr double kMaxSolveError = 1e-4;

/// The error of one solve is only a sample of that of the others.
constexpr double kSafetyFactor = 10;

Matrix to_eigen(SparseMatrix stored) {
  std::vector<Eigen::Triplet<double>> triplets;
  triplets.reserve(stored.entries.size());
  for (const auto& [row, column, value] : stored.entries) triplets.emplace_back(row, column, value);
  stored.entries = std::vector<Entry>();
  Matrix matrix(static_cast<Eigen::Index>(stored.rows), static_cast<Eigen::Index>(stored.columns));
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  return matrix;
}

std::vector<double> to_vector(const MatrixXd& values) {
  return {values.data(), values.data() + values.size()};
}

class Cholesky : public Eigen::SimplicialLDLT<Matrix> {
 public:
  /// Returns whether the matrix is symmetric and positive definite.
  bool factorize_if_definite(const Matrix& mass) {
    const Matrix asymmetry = mass - Matrix(mass.transpose());
    if ((asymmetry.coeffs() != 0).any()) return false;
    analyzePattern(mass);
    // The analysis has reserved the factor's pages, but not touched them.
    require_memory(static_cast<double>(m_matrix.nonZeros()) * (sizeof(double) + sizeof(int)),
                   "the factor of M");
    factorize(mass);
    return info() == Eigen::Success && (vectorD().array() > 0).all();
  }
};

}  // namespace

struct FactoredMass::Factors {
  // LU takes several times the memory, but the M of an implicit integrator may not be symmetric.
  void factorize(const Matrix& mass) {
    if (cholesky.emplace().factorize_if_definite(mass)) return;
    cholesky.reset();
    lu.compute(mass);
    if (lu.lastErrorMessage().find("MEMORY") != std::string::npos) throw std::bad_alloc();
    if (lu.info() != Eigen::Success) refuse("M is singular");
  }

  MatrixXd solve(const MatrixXd& forces, Orientation orientation = Orientation::plain) {
    if (cholesky) return cholesky->solve(forces);
    if (orientation == Orientation::plain) return lu.solve(forces);
    return lu.transpose().solve(forces);
  }

  /// Rounding rarely leaves a singular matrix an exactly zero pivot, so solve for a known x. It is
  /// scaled by the diagonal, so that masses of very different sizes do not count as
  /// ill-conditioning.
  double solve_error(const Matrix& mass) {
    const ArrayXd pattern =
        ArrayXd::LinSpaced(mass.rows(), 1, static_cast<double>(mass.rows())).sin();
    const MatrixXd x = solve(mass * (pattern / scale).matrix());
    return (x.col(0).array() * scale - pattern).abs().maxCoeff<Eigen::PropagateNaN>();
  }

  std::optional<Cholesky> cholesky;
  Eigen::SparseLU<Matrix> lu;
  Matrix h;
  ArrayXd scale;  // √|M_ii|, or 1 for 0
  double error = 0;
};

FactoredMass::FactoredMass(SparseMatrix mass, SparseMatrix h)
    : factors_(std::make_unique<Factors>()) {
  const Matrix matrix = to_eigen(std::move(mass));
  const ArrayXd diagonal = Eigen::VectorXd(matrix.diagonal()).array().abs();
  factors_->scale = (diagonal > 0).select(diagonal.sqrt(), 1);
  factors_->factorize(matrix);
  const double error = factors_->error = factors_->solve_error(matrix);
  if (std::isnan(error) || error > kMaxSolveError) {
    refuse("M is singular or nearly so: a solve with it is off by {:.1e}", error);
  }
  factors_->h = to_eigen(std::move(h));
}

FactoredMass::FactoredMass(FactoredMass&& other) noexcept = default;
FactoredMass::~FactoredMass() = default;

double FactoredMass::uncertainty() const {
  return kSafetyFactor * (factors_->error + std::numeric_limits<double>::epsilon());
}

std::vector<double> FactoredMass::free_velocities(const std::vector<double>& f) const {
  return to_vector(factors_->h.transpose() *
                   factors_->solve(MatrixXd::Map(f.data(), std::ssize(f), 1)));
}

std::vector<double> FactoredMass::velocities(const std::vector<double>& r,
                                             Orientation orientation) const {
  const Matrix& h = factors_->h;
  if (r.empty()) return {};
  const auto impulses = MatrixXd::Map(r.data(), h.cols(), std::ssize(r) / h.cols());
  return to_vector(h.transpose() * factors_->solve(h * impulses, orientation));
}

std::vector<double> FactoredMass::lumped_diagonal() const {
  std::vector<double> diagonal(factors_->h.cols());
  for (Eigen::Index column = 0; column < std::ssize(diagonal); ++column) {
    for (Matrix::InnerIterator entry(factors_->h, column); entry; ++entry) {
      diagonal[column] += std::pow(entry.value() / factors_->scale[entry.row()], 2);
    }
  }
  return diagonal;
}

}  // namespace stiction::io
