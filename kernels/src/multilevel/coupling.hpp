#pragma once

// M + JᵀG J as a sum of couplings. Each is a spring between two rigid nodes, or between one and the
// ground, which resists their relative twist d at its point with the wrench K d. A manifold is one,
// and so is a body's mass. Springs between two rigid groups of nodes add up to one again.

#include <array>
#include <bit>

#include "math/scalar.hpp"

namespace stiction::kernels::multilevel {

using Triple = Vector3<double>;
using Motion = Twist<double>;
using Six = std::array<double, 6>;

/// A twist as it is seen from a point that lies `arm` further on.
STICTION_HD Motion twist_at(const Motion& twist, const Triple& arm) {
  return {math::plus(twist.linear, math::cross(twist.angular, arm)), twist.angular};
}

/// A wrench that acts at `arm`, about the origin of that arm.
STICTION_HD Motion wrench_from(const Motion& wrench, const Triple& arm) {
  return {wrench.linear, math::plus(wrench.angular, math::cross(arm, wrench.linear))};
}

/// A symmetric 6 × 6 matrix, by the rows of its lower triangle.
struct Stiffness {
  std::array<double, 21> entries{};

  static STICTION_HD int place(int i, int j) {
    return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
  }

  /// K += weight r rᵀ
  STICTION_HD void add(double weight, const Motion& row) {
    const auto r = std::bit_cast<Six>(row);
    for (int i = 0; i < 6; ++i) {
      for (int j = 0; j <= i; ++j) entries[place(i, j)] += weight * r[i] * r[j];
    }
  }

  STICTION_HD void add(const Stiffness& other) {
    for (std::size_t k = 0; k < entries.size(); ++k) entries[k] += other.entries[k];
  }

  [[nodiscard]] STICTION_HD Motion times(const Motion& twist) const {
    const auto v = std::bit_cast<Six>(twist);
    Six product{};
    for (int i = 0; i < 6; ++i) {
      for (int j = 0; j < 6; ++j) product[i] += entries[place(i, j)] * v[j];
    }
    return std::bit_cast<Motion>(product);
  }

  /// The same spring, acting at `arm`, about the origin of that arm.
  [[nodiscard]] STICTION_HD Stiffness shifted(const Triple& arm) const {
    Stiffness moved;
    for (int j = 0; j < 6; ++j) {
      Six unit{};
      unit[j] = 1;
      const auto column =
          std::bit_cast<Six>(wrench_from(times(twist_at(std::bit_cast<Motion>(unit), arm)), arm));
      for (int i = j; i < 6; ++i) moved.entries[place(i, j)] = column[i];
    }
    return moved;
  }

  /// How firmly it resists a shift.
  [[nodiscard]] STICTION_HD double strength() const {
    return entries[place(0, 0)] + entries[place(1, 1)] + entries[place(2, 2)];
  }

  /// For a matrix that is positive definite. A freedom whose pivot is not positive gets zeros.
  [[nodiscard]] STICTION_HD Stiffness inverse() const {
    Stiffness swept = *this;
    for (int k = 0; k < 6; ++k) {
      const Stiffness before = swept;
      const auto at = [&](int i, int j) { return before.entries[place(i, j)]; };
      for (int i = 0; i < 6; ++i) {
        for (int j = 0; j <= i; ++j) swept.entries[place(i, j)] = sweep(at, k, i, j);
      }
    }
    for (double& entry : swept.entries) entry = -entry;
    return swept;
  }

  /// Entry (i, j) after the symmetric sweep operator on pivot k. Sweeping all of A gives -A⁻¹.
  template <class At>
  static STICTION_HD double sweep(const At& at, int k, int i, int j) {
    const double inverse = at(k, k) > 0 ? 1 / at(k, k) : 0;
    if (i == k) return j == k ? -inverse : at(k, j) * inverse;
    return j == k ? at(k, i) * inverse : at(i, j) - at(k, i) * at(k, j) * inverse;
  }
};

struct alignas(16) Coupling {
  /// The second may be kGround. If the first is, the coupling counts for nothing.
  std::array<int, 2> nodes{kGround, kGround};
  Triple point{};
  Stiffness stiffness{};
};

}  // namespace stiction::kernels::multilevel
