#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "math/certificate.hpp"
#include "math/residual.hpp"
#include "stiction/kernels/internal/dense.hpp"

namespace stiction::kernels::math {

STICTION_HD int rows_per_unit(Law law) { return law == Law::coulomb ? 3 : 1; }

/// The first bad value that belongs to a row. `product` is its entry of W x: every entry of W went
/// into that, zero impulse or not, so a finite product vouches for the whole row.
template <class T>
STICTION_HD Fault find_fault(const DenseProblem<T>& problem, const T* x, double product, int row) {
  using Kind = Fault::Kind;
  if (!std::isfinite(product)) {
    for (int column = 0; column < problem.rows; ++column) {
      if (!std::isfinite(problem.at(row, column))) return {Kind::matrix, row, column};
    }
  }
  if (!std::isfinite(problem.q[row])) return {Kind::q, row};
  if (problem.law == Law::coulomb) {
    const T mu = problem.mu[row / 3];
    if (!(mu >= 0 && std::isfinite(mu))) return {Kind::mu, row / 3};
  }
  if (problem.law == Law::bounded) {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    const T lower = problem.lower[row];
    const T upper = problem.upper[row];
    if (!(lower <= upper && lower < kInfinity && upper > -kInfinity)) return {Kind::bounds, row};
    const int link = problem.scaled_by != nullptr ? problem.scaled_by[row] : -1;
    if (link < -1 || link >= problem.rows || link == row) return {Kind::scaled_by, row};
  }
  return std::isfinite(x[row]) ? Fault{} : Fault{Kind::impulse, row};
}

template <class T>
STICTION_HD ErrorTerms<double> dense_row_error(const DenseProblem<T>& problem, const T* x, int row,
                                               double w, ErrorMeasure measure) {
  ScaledBounds bounds{0, std::numeric_limits<double>::infinity()};
  const int link = problem.scaled_by != nullptr ? problem.scaled_by[row] : -1;
  if (problem.law == Law::bounded) bounds = {problem.lower[row], problem.upper[row], link >= 0};
  return row_error(x[row], w, problem.q[row], bounds, link >= 0 ? x[link] : 0, problem.at(row, row),
                   measure);
}

/// Adds one row or contact to a certificate. `product(row)` gives an entry of W x in float64.
template <class T, class Product>
STICTION_HD void certify_unit(Certificate& certificate, const DenseProblem<T>& problem,
                              const Course& course, const T* x, Product product, int unit) {
  const int count = rows_per_unit(problem.law);
  const int first = unit * count;
  Vector3<double> r{};
  Vector3<double> u{};
  Vector3<double> q{};
  for (int k = 0; k < 3 && k < count; ++k) {
    const double sum = product(first + k);
    if (course.checks == 0) {
      const Fault fault = find_fault(problem, x, sum, first + k);
      certificate.note(fault);
      if (fault.kind != Fault::Kind::none) return;
    }
    r[k] = x[first + k];
    q[k] = problem.q[first + k];
    u[k] = sum + q[k];
  }

  const ErrorMeasure measure = course.goal.measure;
  const double diagonal = problem.at(first, first);
  ErrorTerms<double> terms = problem.law == Law::coulomb
                                 ? contact_error(r, u, q, problem.mu[unit], diagonal, measure)
                                 : dense_row_error(problem, x, first, u[0], measure);
  terms.rounding = larger(terms.rounding, kRoundingOfTerms<T> * largest_magnitude(q));
  certificate.add(terms);
  certificate.largest_diagonal = larger(diagonal, certificate.largest_diagonal);
}

}  // namespace stiction::kernels::math
