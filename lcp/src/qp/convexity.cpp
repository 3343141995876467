#include <algorithm>
#include <cmath>
#include <utility>

#include "linear/scalar_factors.hpp"
#include "messages.hpp"
#include "qp/search.hpp"

namespace stiction::programs {
namespace {

// A singular P that was computed, or read from a file, has eigenvalues this far below 0.
constexpr double kLeastForgivenEigenvalue = 1e-9;
constexpr double kRoundingsInAnEigenvalue = 8;

constexpr const char* kHessianFactors = "the factorisation of hessian";
constexpr const char* kNotConvex =
    "the program is not convex: hessian must be positive semidefinite, but ";

}  // namespace

// With its diagonal scaled to 1, P + εI has a Cholesky factor just if no eigenvalue is below −ε.
bool require_convex(const GivenProgram& program, int threads, const Deadline& deadline) {
  if (!program.is_complete) return false;
  const GivenMatrix& hessian = program.hessian;
  Values diagonal(hessian.rows);
  for (int j = 0; j < hessian.rows; ++j) {
    hessian.for_each_in(j, [&](int k, double value, int) { diagonal[j] += k == j ? value : 0; });
    if (diagonal[j] < 0) reject(kNotConvex, "has ", diagonal[j], " at (", j, ", ", j, ")");
  }
  linear::SparseColumns scaled;
  scaled.reserve(hessian.rows, hessian.entries);
  double widest = 0;
  kernels::cpu::Poller poller(deadline);
  for (int i = 0; i < hessian.rows; ++i) {
    if (poller.stops_after(hessian.length_of(i))) return false;
    double radius = 0;
    hessian.for_each_in(i, [&](int j, double value, int) {
      if (j == i) return;
      const double entry = value / std::sqrt(diagonal[i]) / std::sqrt(diagonal[j]);
      if (std::abs(entry) > 2) {
        reject(kNotConvex, "its ", value, " at (", i, ", ", j, ") outweighs the diagonal");
      }
      scaled.append(j, entry);
      radius += std::abs(entry);
    });
    scaled.end_column();
    widest = std::max(widest, radius);
  }
  if (widest <= 1) return true;  // Gershgorin's discs
  const double slack = (1 + widest) * std::max(kLeastForgivenEigenvalue,
                                               kRoundingsInAnEigenvalue * program.rounding);
  linear::require_room_to_order(static_cast<double>(hessian.entries), kHessianFactors);
  auto matrix = linear::with_symmetric_pattern(std::move(scaled), deadline);
  using Factors = linear::ScalarFactors;
  Factors factors(kHessianFactors, Factors::Kind::symmetric, threads);
  if (!matrix || !factors.analyse(*matrix, deadline)) return false;
  for (int j = 0; j < matrix->size(); ++j) {
    matrix->values[linear::diagonal_place(*matrix, j)] = 1 + slack;
  }
  const Factors::Outcome outcome = factors.factor(*matrix, deadline);
  if (outcome == Factors::Outcome::interrupted) return false;
  for (int j = 0; j < matrix->size(); ++j) {
    require_that(outcome == Factors::Outcome::done && factors.pivot(j) > 0, kNotConvex,
                 "has a negative eigenvalue");
  }
  return true;
}

}  // namespace stiction::programs
