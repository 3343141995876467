#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "linear/sparse_columns.hpp"
#include "math/residual.hpp"
#include "program/algebra.hpp"

namespace stiction::methods {

using programs::dot;
using programs::norm;
using programs::Values;

using Bounds = kernels::math::RowBounds;

/// Any contact problem as u = W x + q, in float64 and host memory, with values known to be valid.
/// Its constraints are the contacts, of three rows each, and then the bounded rows.
struct System {
  linear::SparseColumns w{};
  Values q{};
  Values mu{};
  std::vector<Bounds> bounds{};

  [[nodiscard]] int rows() const { return static_cast<int>(q.size()); }
  [[nodiscard]] int contacts() const { return static_cast<int>(mu.size()); }
  [[nodiscard]] int constraints() const { return static_cast<int>(mu.size() + bounds.size()); }
  [[nodiscard]] const Bounds& bounds_of(int row) const { return bounds[row - 3 * contacts()]; }

  [[nodiscard]] int width_of(int constraint) const { return constraint < contacts() ? 3 : 1; }
  [[nodiscard]] int first_row_of(int constraint) const {
    return constraint + 2 * std::min(constraint, contacts());
  }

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
};

/// Throws InputError unless a system with so many entries, and reduced copies of it, fit in memory.
void require_room_for_system(double entries);

}  // namespace stiction::methods
