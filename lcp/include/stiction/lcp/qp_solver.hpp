#pragma once

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/result.hpp"
#include "stiction/lcp/program.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction {

/// Solves convex quadratic and linear programs, given in float or double, by a primal-dual
/// interior-point method. It computes in float64 on the CPU: arrays in device memory go through the
/// host, and `Result::backend` is `cpu`.
template <class T>
class QpSolver {
 public:
  /// Of the settings, it reads the tolerance, the limits, the stop token and the callback. The
  /// method must be `automatic` or `interior_point`.
  explicit QpSolver(const Device& device = Device::best(), Settings settings = {});

  /// Changes take effect with the next solve.
  [[nodiscard]] Settings& settings() { return settings_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }

  /// Needs no starting point, and reads none. Short of the tolerance, `solution` gets the best
  /// iterate, which is finite and within x's bounds.
  ///
  /// Throws InputError, and leaves `solution` untouched, for bad input, a P that is not symmetric
  /// or not positive semidefinite, and a factorisation that would not fit in memory.
  Result solve(const QuadraticProgram<T>& program, const ProgramSolution<T>& solution);
  Result solve(const LinearProgram<T>& program, const ProgramSolution<T>& solution);

 private:
  Device device_;
  Settings settings_;
};

extern template class QpSolver<float>;
extern template class QpSolver<double>;

}  // namespace stiction
