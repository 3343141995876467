#pragma once

#include <memory>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/result.hpp"
#include "stiction/lcp/program.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction {

/// The default settings, but with room for the millions of cheap iterations that PDHG may need.
inline Settings lp_settings(double tolerance = Settings{}.tolerance) {
  return {.tolerance = tolerance, .max_iterations = 100'000'000};
}

/// Solves linear programs by restarted PDHG, on the CPU or a GPU. With Method::automatic, a small
/// program in host memory that PDHG does not finish soon goes to the interior-point method.
///
/// T is the precision in which the iteration begins, whatever that of the data. A run in float that
/// stalls above the tolerance goes on in double.
///
/// A solver owns its workspace: PDHG allocates nothing on a repeat solve. One solver serves one
/// thread at a time.
template <class T>
class LpSolver {
 public:
  explicit LpSolver(const Device& device = Device::best(), Settings settings = lp_settings());
  LpSolver(LpSolver&& other) noexcept;
  LpSolver& operator=(LpSolver&& other) noexcept;
  ~LpSolver();

  /// Changes take effect with the next solve.
  [[nodiscard]] Settings& settings();
  [[nodiscard]] const Settings& settings() const;

  /// `solution` holds the warm start on entry (x and duals; zeros for none) and the answer on
  /// return. Short of the tolerance, that is the best iterate checked, and it is always finite.
  /// `unbounded` is given only for a program that has a point within the tolerance of feasible.
  ///
  /// Presolve and the float64 check run on the host, so arrays in device memory are copied there.
  /// Bad input throws InputError and leaves `solution` untouched.
  Result solve(const LinearProgram<double>& program, const ProgramSolution<double>& solution);
  Result solve(const LinearProgram<float>& program, const ProgramSolution<float>& solution);

 private:
  class Workspace;
  std::unique_ptr<Workspace> workspace_;
};

extern template class LpSolver<float>;
extern template class LpSolver<double>;

}  // namespace stiction
