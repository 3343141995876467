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
STICTION_HD std::array<double, 2> bounds_of(const DenseProblem<T>& problem, const T* x, int row) {
  if (problem.law == Law::unilateral) return {0, std::numeric_limits<double>::infinity()};
  std::array<double, 2> bounds{problem.lower[row], problem.upper[row]};
  if (problem.scaled_by != nullptr && problem.scaled_by[row] >= 0) {
    for (double& bound : bounds) {
      if (std::isfinite(bound)) bound *= std::abs(x[problem.scaled_by[row]]);
    }
  }
  return bounds;
}

/// Adds one row or contact to a certificate. `product(row)` gives an entry of W x in float64.
template <class T, class Product>
STICTION_HD void certify_unit(Certificate& certificate, const DenseProblem<T>& problem,
                              const Course& course, const T* x, Product product, int unit) {
  const int count = rows_per_unit(problem.law);
  const int first = unit * count;
  std::array<double, 3> u{};
  for (int k = 0; k < 3 && k < count; ++k) {
    const double sum = product(first + k);
    if (course.checks == 0) {
      const Fault fault = find_fault(problem, x, sum, first + k);
      certificate.note(fault);
      if (fault.kind != Fault::Kind::none) return;
    }
    u[k] = sum + problem.q[first + k];
    certificate.q.add(problem.q[first + k]);
  }

  const double rho = impulse_scale(problem.at(first, first), course.goal.measure);
  if (problem.law == Law::coulomb) {
    const std::array<double, 3> r{x[first], x[first + 1], x[first + 2]};
    for (const double term : coulomb_residual(r, u, problem.mu[unit], rho)) {
      certificate.residual.add(term);
    }
  } else {
    const auto [lower, upper] = bounds_of(problem, x, first);
    certificate.residual.add(bounded_residual(x[first], u[0], lower, upper, rho));
  }
}

}  // namespace stiction::kernels::math
