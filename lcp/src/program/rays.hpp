#pragma once

#include <span>

#include "program/natural_sizes.hpp"
#include "program/program.hpp"

namespace stiction::programs {

/// A solver should ask at least this of a ray, however loose its tolerance. A feasible program
/// whose x is merely large has rays with small errors too.
inline constexpr double kRayTolerance = 1e-8;

/// Checks rays against one program, which must outlive it. The first check of each kind prepares
/// for the others, at the cost of some tens of products with A.
class RayCheck {
 public:
  explicit RayCheck(const Program& program) : program_(&program) {}

  /// To be called once the program has changed. The memory is kept.
  void forget() {
    sizes_.clear();
    dual_sizes_.clear();
  }

  /// As stiction::infeasibility_error. Multipliers of the wrong sign count as 0.
  [[nodiscard]] double infeasibility_error(std::span<const double> y);

  /// As stiction::unboundedness_error. Entries that run into a bound count as 0. It shows that the
  /// dual has no solution, which means `unbounded` only if some x meets the constraints.
  [[nodiscard]] double unboundedness_error(std::span<const double> direction);

 private:
  [[nodiscard]] double farkas_error(const Program& program, const Values& sizes);
  void make_dual();

  const Program* program_;
  NaturalSizes natural_sizes_;
  Values sizes_;
  Matrix transpose_;
  Program dual_;
  Values dual_sizes_;
  Values ray_;
  std::vector<long double> pressures_;
  Values terms_;
};

/// Zeroes what counts as 0 in a ray, and scales it by a power of two to a largest entry near 1.
void tidy_infeasibility_ray(const Program& program, std::span<double> y);
void tidy_unboundedness_ray(const Program& program, std::span<double> direction);

}  // namespace stiction::programs
