#pragma once

// The float64 checks of an answer to a program: an optimum, or a ray that proves there is none.

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "deadline.hpp"
#include "program/natural_sizes.hpp"
#include "stiction/lcp/program_certificate.hpp"

namespace stiction::programs {

/// Measures x and the rows' multipliers y against the optimality conditions. The columns'
/// multipliers follow from those, and go to `reduced_costs` unless that is empty.
Optimality measure_optimality(const GivenProgram& program, std::span<const double> x,
                              std::span<const double> y, std::span<double> reduced_costs = {});

/// Whether some row or column passes only because float64 cannot resolve its terms.
bool passes_by_rounding(const GivenProgram& program, std::span<const double> x,
                        std::span<const double> y, double tolerance);

/// Residuals over their lines' own bounds, costs or least sizes. The check forgives them among
/// large terms that cancel, though a contradiction or a ray may lie there.
struct BareResiduals {
  double violation = 0;  ///< Of a row's bounds.
  double slope = 0;      ///< A reduced cost that presses on no bound.
};
BareResiduals bare_residuals(const GivenProgram& program, std::span<const double> x,
                             std::span<const double> y);

/// A solver should ask at least this of a ray, however loose its tolerance. A feasible program
/// whose x is merely large has rays with small errors too.
inline constexpr double kRayTolerance = 1e-8;

enum class Ray : std::uint8_t {
  /// Multipliers of the rows, which show that no x meets the constraints.
  infeasibility,
  /// A direction of x. It shows that the dual has no solution, which means `unbounded` only if some
  /// x meets the constraints.
  descent,
};

/// Checks rays against one program, which must outlive it. The first check prepares for
/// the others, at the cost of some tens of products with A.
class RayCheck {
 public:
  RayCheck(const GivenProgram& program, Ray kind) : program_(&program), kind_(kind) {}

  /// To be called once the program has changed. The memory is kept. Past the deadline, checks fail.
  void reset(const Deadline& deadline) {
    deadline_ = deadline;
    sizes_.clear();
  }

  /// A change of kind needs a new preparation, in the same memory.
  RayCheck& for_kind(Ray kind) {
    if (std::exchange(kind_, kind) != kind) sizes_.clear();
    return *this;
  }

  /// Zeroes multipliers of the wrong sign, or entries that run into a bound, and scales the ray by
  /// a power of two to a largest entry near 1.
  void normalise(std::span<double> ray) const;

  /// Measures a normalised ray, as infeasibility_error and unboundedness_error do.
  [[nodiscard]] double error(std::span<const double> ray);

  /// Whether a normalised ray is within the tolerance, and not just for the size of the solutions.
  [[nodiscard]] bool certifies(std::span<const double> ray, double tolerance);

 private:
  [[nodiscard]] Constraints constraints() const;
  [[nodiscard]] bool prepare();
  [[nodiscard]] double farkas_error(std::span<const double> y);
  [[nodiscard]] bool drop_rows_of_uncancelled_columns();

  const GivenProgram* program_;
  Ray kind_;
  Deadline deadline_;
  Matrix stacked_;  ///< For the dual of a program that has a P.
  Values sizes_;
  std::vector<bool> dropped_;      ///< The multipliers of these rows count as 0.
  std::vector<bool> uncancelled_;  ///< The terms of these columns fail to cancel.
};

}  // namespace stiction::programs
