#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "linear/sparse_columns.hpp"
#include "math/residual.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction::methods {

using Values = std::vector<double>;

using Bounds = kernels::math::RowBounds;
using kernels::math::project_on_cone;

/// Any contact problem as u = W x + q, in float64 and host memory, with values known to be valid.
/// Its constraints are the contacts, of three rows each, and then the bounded rows.
struct System {
  linear::SparseColumns w{};
  Values q{};
  Values mu{};
  std::vector<Bounds> bounds{};
  /// Of each constraint: the part of its residual that the caller's precision accounts for.
  Values rounding{};

  [[nodiscard]] int rows() const { return static_cast<int>(q.size()); }
  [[nodiscard]] int contacts() const { return static_cast<int>(mu.size()); }
  [[nodiscard]] int constraints() const { return static_cast<int>(mu.size() + bounds.size()); }
  [[nodiscard]] int first_bounded_row() const { return 3 * contacts(); }
  [[nodiscard]] const Bounds& bounds_of(int row) const { return bounds[row - first_bounded_row()]; }

  [[nodiscard]] int width_of(int constraint) const { return constraint < contacts() ? 3 : 1; }
  [[nodiscard]] int first_row_of(int constraint) const {
    return constraint + 2 * std::min(constraint, contacts());
  }
  [[nodiscard]] int constraint_of(int row) const {
    return row < first_bounded_row() ? row / 3 : row - 2 * contacts();
  }

  /// Whether this is an LCP: no contacts, and every row between 0 and infinity.
  [[nodiscard]] bool is_lcp() const;

  /// u = W x + q
  void velocities(std::span<const double> x, Values& u) const {
    u = q;
    w.add_product(x, u);
  }

  /// The first diagonal entry of each constraint, or 1 where that is not positive.
  [[nodiscard]] Values impulse_scales() const;

  /// ‖F(x)‖ of one constraint, where `u` holds the velocities of `x`.
  [[nodiscard]] double residual(int constraint, std::span<const double> x,
                                std::span<const double> u, double rho) const;

  /// ‖F(0)‖ of one constraint.
  [[nodiscard]] double need(int constraint, double rho) const;

  /// Sets the bounded rows of `x` to those of `z`, within the bounds that `x` then implies.
  void clamp_bounded_rows(std::span<const double> z, std::span<double> x) const;
};

/// A system in units in which the largest need and the first diagonal entry of each constraint are
/// near 1, so that the methods can have constants. The factors are powers of two, and round
/// nothing.
class ScaledSystem : public System {
 public:
  ScaledSystem(System given, const Settings& settings);

  [[nodiscard]] Values from_given_units(Values x) const;
  [[nodiscard]] Values to_given_units(Values x) const;

  /// The error that the check will find, but for rounding. `u` holds the velocities of `x`.
  [[nodiscard]] double error(std::span<const double> x, std::span<const double> u) const;

  /// About what the rounding of W x + q alone adds to the error of `x`.
  [[nodiscard]] double rounding_error(std::span<const double> x) const;

  [[nodiscard]] const Values& diagonal() const { return diagonal_; }

  /// Whether W equals its transpose, but for rounding.
  [[nodiscard]] bool symmetric() const { return symmetric_; }

 private:
  Values diagonal_;
  Values impulse_unit_;
  // Of each constraint.
  Values velocity_unit_;  ///< Over the divisor of the error.
  Values rho_;            ///< That of the error measure, in these units.
  ErrorMeasure measure_;
  bool symmetric_;
};

/// The length of a contact's tangent part. Scaled values need no guard against overflow.
inline double length(double a, double b) { return std::sqrt(a * a + b * b); }

inline double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

inline double norm(std::span<const double> a) { return std::sqrt(dot(a, a)); }

inline double distance(std::span<const double> a, std::span<const double> b) {
  const auto square_of_gap = [](double x, double y) { return (x - y) * (x - y); };
  return std::sqrt(
      std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(), square_of_gap));
}

}  // namespace stiction::methods
