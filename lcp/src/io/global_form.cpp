#include "io/global_form.hpp"

#include <Eigen/SparseCore>
#include <Eigen/SparseLU>
#include <cmath>
#include <limits>

#include "io/refuse.hpp"

namespace stiction::io {
namespace {

using Matrix = Eigen::SparseMatrix<double>;
using Factors = Eigen::SparseLU<Matrix>;

/// A solve with M that is off by more than this leaves W too uncertain for any useful tolerance.
constexpr double kMaxSolveError = 1e-4;

/// The error of one solve is only a sample of that of the others.
constexpr double kSafetyFactor = 10;

Matrix to_eigen(const SparseMatrix& stored) {
  Matrix matrix(static_cast<Eigen::Index>(stored.rows), static_cast<Eigen::Index>(stored.columns));
  matrix.reserve(std::ssize(stored.entries));
  auto entry = stored.entries.begin();
  for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
    matrix.startVec(column);
    for (; entry != stored.entries.end() && entry->column == column; ++entry) {
      matrix.insertBack(entry->row, column) = entry->value;
    }
  }
  matrix.finalize();
  return matrix;
}

/// Rounding rarely leaves a singular matrix an exactly zero pivot, so solve for a known x. It is
/// scaled by the diagonal, so that masses of very different sizes do not count as ill-conditioning.
double solve_error(const Matrix& mass, const Factors& factors) {
  const Eigen::ArrayXd diagonal = Eigen::VectorXd(mass.diagonal()).array().abs();
  const Eigen::ArrayXd scale = (diagonal > 0).select(diagonal.sqrt(), 1);
  const auto size = static_cast<double>(mass.rows());
  const Eigen::ArrayXd pattern = Eigen::ArrayXd::LinSpaced(mass.rows(), 1, size).sin();
  const Eigen::VectorXd x = factors.solve(Eigen::VectorXd(mass * (pattern / scale).matrix()));
  return (x.array() * scale - pattern).abs().maxCoeff<Eigen::PropagateNaN>();
}

/// LU, because an M that was stored as one triangle is not symmetric.
void factorize(const Matrix& mass, Factors& factors) {
  // Also because SparseLU never returns from a matrix with hardly any entries.
  for (Eigen::Index column = 0; column < mass.cols(); ++column) {
    if (mass.col(column).nonZeros() == 0) refuse("M is singular: its column {} is zero", column);
  }
  factors.compute(mass);
  if (factors.info() != Eigen::Success) refuse("M is singular");
}

}  // namespace

Reduction reduce_to_local(const GlobalForm& global, const std::function<void(const Entry&)>& take) {
  if (global.f.empty()) return {global.w};

  const Matrix mass = to_eigen(global.mass);
  Factors factors;
  factorize(mass, factors);
  const double error = solve_error(mass, factors);
  if (std::isnan(error) || error > kMaxSolveError) {
    refuse("M is singular or nearly so: a solve with it is off by {:.1e}", error);
  }

  const Matrix h = to_eigen(global.h);
  const auto contact_velocities = [&](const Eigen::VectorXd& impulse) -> Eigen::VectorXd {
    return h.transpose() * Eigen::VectorXd(factors.solve(impulse));
  };

  for (std::uint32_t column = 0; column < h.cols(); ++column) {
    const Eigen::VectorXd response = contact_velocities(h.col(column));
    for (std::uint32_t row = 0; row < response.size(); ++row) {
      if (response[row] != 0) take({row, column, response[row]});
    }
  }
  std::vector<double> q = global.w;
  Eigen::VectorXd::Map(q.data(), h.cols()) +=
      contact_velocities(Eigen::VectorXd::Map(global.f.data(), h.rows()));
  return {q, kSafetyFactor * (error + std::numeric_limits<double>::epsilon())};
}

}  // namespace stiction::io
