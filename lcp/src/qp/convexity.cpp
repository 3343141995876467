#include <algorithm>
#include <cmath>

#include "messages.hpp"
#include "qp/kkt_system.hpp"
#include "qp/search.hpp"

namespace stiction::programs {
namespace {

// A singular P that was computed, or read from a file, has eigenvalues this far below 0.
constexpr double kLeastForgivenEigenvalue = 1e-9;
constexpr double kRoundingsInAnEigenvalue = 8;

constexpr const char* kNotConvex =
    "the program is not convex: hessian must be positive semidefinite, but ";

}  // namespace

// With its diagonal scaled to 1, P + εI has a Cholesky factor just if no eigenvalue is below −ε.
void require_convex(const GivenProgram& program) {
  const Matrix hessian = copy_of(program.hessian);
  const Values diagonal = hessian.diagonal();
  for (int j = 0; j < hessian.rows(); ++j) {
    if (diagonal[j] < 0) reject(kNotConvex, "has ", diagonal[j], " at (", j, ", ", j, ")");
  }
  linear::SparseColumns scaled;
  double widest = 0;
  for (int i = 0; i < hessian.rows(); ++i) {
    double radius = 0;
    for (int k = hessian.starts[i]; k < hessian.starts[i + 1]; ++k) {
      const int j = hessian.indices[k];
      if (j == i) continue;
      const double entry = hessian.values[k] / std::sqrt(diagonal[i]) / std::sqrt(diagonal[j]);
      if (std::abs(entry) > 2) {
        reject(kNotConvex, "its ", hessian.values[k], " at (", i, ", ", j,
               ") outweighs the diagonal");
      }
      scaled.append(j, entry);
      radius += std::abs(entry);
    }
    scaled.end_column();
    widest = std::max(widest, radius);
  }
  if (widest <= 1) return;  // Gershgorin's discs
  const double slack = (1 + widest) * std::max(kLeastForgivenEigenvalue,
                                               kRoundingsInAnEigenvalue * program.rounding);
  linear::QuasiDefinite factors(scaled, checked_order(scaled, "the factorisation of hessian"));
  require_that(factors.factor(Values(diagonal.size(), 1 + slack)), kNotConvex,
               "has a negative eigenvalue");
}

}  // namespace stiction::programs
