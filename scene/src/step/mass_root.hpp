#pragma once

#include <array>
#include <numeric>

#include "step/problem.hpp"

namespace stiction::step {

/// The six velocities y of a body, with v = L y, in which its mass matrix is the identity.
using Scaled = std::array<double, 6>;

STICTION_HD double product(const Scaled& a, const Scaled& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

inline void add_multiple(Scaled& sum, const Scaled& term, double factor) {
  for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += factor * term[k];
}

STICTION_HD Triple each_times(const Triple& a, const Triple& b) {
  return {a[0] * b[0], a[1] * b[1], a[2] * b[2]};
}

/// Cholesky's factor L of a body's M⁻¹, in which a locked axis is a column of zeros. It does not
/// pivot, since noise would then change it from one step to the next, and spoil kept factors.
class MassRoot {
 public:
  MassRoot() = default;
  STICTION_HD explicit MassRoot(const math::InverseMass<double>& inverse) {
    constexpr double kDependent = 1e-7;
    const std::array<double, 6>& m = inverse.angular;
    std::array<Triple, 3> rest{{{m[0], m[3], m[4]}, {m[3], m[1], m[5]}, {m[4], m[5], m[2]}}};
    for (int k = 0; k < 3; ++k) {
      linear_[k] = std::sqrt(inverse.linear[k]);
      if (!(rest[k][k] > kDependent * m[k])) continue;
      columns_[k] = times(rest[k], 1 / std::sqrt(rest[k][k]));
      for (int i = 0; i < 3; ++i) rest[i] = minus(rest[i], times(columns_[k], columns_[k][i]));
    }
  }

  /// L y
  [[nodiscard]] STICTION_HD Motion motion_of(const Scaled& y) const {
    return {
        each_times(linear_, {y[0], y[1], y[2]}),
        plus(times(columns_[0], y[3]), plus(times(columns_[1], y[4]), times(columns_[2], y[5])))};
  }

  /// Lᵀp
  [[nodiscard]] Scaled scaled_wrench(const Motion& wrench) const {
    const Triple force = each_times(linear_, wrench.linear);
    return {force[0],
            force[1],
            force[2],
            dot(columns_[0], wrench.angular),
            dot(columns_[1], wrench.angular),
            dot(columns_[2], wrench.angular)};
  }

  /// L⁻¹v, as far as the body is free.
  [[nodiscard]] STICTION_HD Scaled scaled_motion(Motion motion) const {
    Scaled y{};
    for (int k = 0; k < 3; ++k) {
      y[k] = linear_[k] > 0 ? motion.linear[k] / linear_[k] : 0;
      y[3 + k] = columns_[k][k] > 0 ? motion.angular[k] / columns_[k][k] : 0;
      motion.angular = minus(motion.angular, times(columns_[k], y[3 + k]));
    }
    return y;
  }

 private:
  Triple linear_{};
  std::array<Triple, 3> columns_{};
};

/// For velocities that are not those of the impulses, the law of step/energy.cpp reads
/// vᵀM (v - v_free) ≤ c. Scaling v by α meets it for
///
///   α = 1 - (vᵀM (v - v_free) - c) / vᵀM v
struct KineticBalance {
  double excess = 0;
  double square = 0;

  static STICTION_HD KineticBalance of(const Body& body, const Motion& velocity) {
    const MassRoot root(body.inverse_mass);
    const Scaled v = root.scaled_motion(velocity);
    return {product(v, root.scaled_motion(minus(velocity, body.free))), product(v, v)};
  }

  STICTION_HD void merge(const KineticBalance& other) {
    *this = {excess + other.excess, square + other.square};
  }

  /// 1 - α
  [[nodiscard]] STICTION_HD double shed_share() const {
    return excess > 0 ? math::smaller(excess / square, 1.0) : 0;
  }
};

/// A velocity less this share of it, except along locked axes.
STICTION_HD Motion shed(const Body& body, const Motion& velocity, double share) {
  const MassRoot root(body.inverse_mass);
  return minus(velocity, times(root.motion_of(root.scaled_motion(velocity)), share));
}

}  // namespace stiction::step
