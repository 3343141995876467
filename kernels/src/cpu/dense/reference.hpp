#pragma once

#include "math/dense_laws.hpp"

namespace stiction::kernels::cpu {

/// One sweep of projected Gauss-Seidel, as plainly as it can be written. It defines what every
/// other variant computes. Returns the sweep's squared step.
template <class L, class T>
double reference_sweep(const DenseProblem<T>& problem, T* x, const SolveState& state) {
  const T zero = math::zero_diagonal<T>(state);
  double squared_step = 0;
  for (int row = 0; row < problem.rows; row += L::kRows) {
    typename L::Rows product{};
    for (int k = 0; k < L::kRows; ++k) {
      for (int column = 0; column < problem.rows; ++column) {
        product[k] += problem.at(row + k, column) * x[column];
      }
    }
    squared_step += math::update_unit(L::load(problem, row, zero), product, x, row, state.scale);
  }
  return squared_step;
}

}  // namespace stiction::kernels::cpu
