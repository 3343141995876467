#pragma once

// What a check sums over the rows and columns of the scaled program, in float64.

#include <array>
#include <cmath>

#include "math/pdhg_update.hpp"

namespace stiction::kernels::math {

/// Norms are squared.
struct PdhgSums {
  enum Index : std::uint8_t {
    // Of T(z) as an answer. The last two are in the caller's units, but for the two overall scales.
    primal_objective,
    dual_objective,
    row_violation,
    dual_residual,
    // Of |T(z) − z₀|, not squared.
    x_travel,
    y_travel,
    // Of (Δx, Δy) = T(z) − z.
    x_move,
    y_move,
    coupling,  // ΔyᵀA Δx
    // Of Δx, Δy and ŷ as rays: what each gains, and by how much it leaves its cone.
    x_move_gain,
    x_move_defect,
    y_move_gain,
    y_move_defect,
    y_image_gain,
    y_image_defect,
    count,
  };

  std::array<double, count> terms{};

  STICTION_HD double& operator[](Index index) { return terms[index]; }
  STICTION_HD double operator[](Index index) const { return terms[index]; }

  void merge(const PdhgSums& other) {
    for (int index = 0; index < count; ++index) terms[index] += other.terms[index];
  }
};

STICTION_HD double squared(double value) { return value * value; }

/// A multiplier adds its product with the bound that it presses on to the dual objective. Where
/// that bound is infinite, it is a residual.
struct Pressure {
  double gain;
  double residual;

  STICTION_HD Pressure(double multiplier, double lower, double upper) {
    const double bound = multiplier > 0 ? lower : upper;
    gain = std::isfinite(bound) ? bound * multiplier : 0;
    residual = std::isfinite(bound) ? 0 : multiplier;
  }
};

/// The part of a direction that runs into a finite bound.
STICTION_HD double blocked(double direction, double lower, double upper) {
  return std::isfinite(direction > 0 ? upper : lower) ? direction : 0;
}

/// A column's bounds. As in the host's check, one that lies very far from x̂ bears no multiplier,
/// whose rounding it would turn into a gap.
struct NearBounds {
  static constexpr double kFar = 1e6;
  double lower;
  double upper;

  template <class T>
  STICTION_HD NearBounds(const PdhgVectors<T>& x, int j) : lower(x.lower[j]), upper(x.upper[j]) {
    const double reach = kFar * (x.overall_scale * x.unit[j] + std::abs(x.image[j]));
    if (x.image[j] - lower > reach) lower = -PdhgCourse::kInfinity;
    if (upper - x.image[j] > reach) upper = PdhgCourse::kInfinity;
  }
};

/// `product` holds Aᵀŷ.
template <class T>
STICTION_HD void measure_column_image(PdhgSums& sums, const PdhgVectors<T>& x, int j) {
  const double product = x.product[j];
  const double cost = x.cost[j];
  const double image = x.image[j];
  const NearBounds bounds(x, j);
  const Pressure reduced_cost(cost - product, bounds.lower, bounds.upper);
  const Pressure ray(-product, bounds.lower, bounds.upper);
  sums[PdhgSums::primal_objective] += cost * image;
  sums[PdhgSums::dual_objective] += reduced_cost.gain;
  sums[PdhgSums::dual_residual] += squared(reduced_cost.residual * x.unit[j]);
  sums[PdhgSums::x_travel] += std::abs(image - x.anchor[j]);
  sums[PdhgSums::y_image_gain] += ray.gain;
  sums[PdhgSums::y_image_defect] += squared(ray.residual);
}

/// `product` holds A x̂.
template <class T>
STICTION_HD void measure_row_image(PdhgSums& sums, const PdhgVectors<T>& y, int i) {
  const double product = y.product[i];
  const double image = y.image[i];
  const double violation = product - clamped<double>(product, y.lower[i], y.upper[i]);
  const Pressure dual(image, y.lower[i], y.upper[i]);
  sums[PdhgSums::dual_objective] += dual.gain;
  sums[PdhgSums::row_violation] += squared(violation * y.unit[i]);
  sums[PdhgSums::y_travel] += std::abs(image - y.anchor[i]);
  sums[PdhgSums::y_image_gain] += dual.gain;
}

/// `product` holds AᵀΔy.
template <class T>
STICTION_HD void measure_column_move(PdhgSums& sums, const PdhgVectors<T>& x, int j) {
  const double product = x.product[j];
  const double move = x.move[j];
  const NearBounds bounds(x, j);
  const Pressure ray(-product, bounds.lower, bounds.upper);
  sums[PdhgSums::x_move] += squared(move) / x.pace[j];
  sums[PdhgSums::x_move_gain] -= x.cost[j] * move;
  sums[PdhgSums::x_move_defect] += squared(blocked(move, x.lower[j], x.upper[j]));
  sums[PdhgSums::y_move_gain] += ray.gain;
  sums[PdhgSums::y_move_defect] += squared(ray.residual);
}

/// `product` holds A Δx.
template <class T>
STICTION_HD void measure_row_move(PdhgSums& sums, const PdhgVectors<T>& y, int i) {
  const double product = y.product[i];
  const double move = y.move[i];
  const Pressure ray(move, y.lower[i], y.upper[i]);
  sums[PdhgSums::y_move] += squared(move) / y.pace[i];
  sums[PdhgSums::coupling] += move * product;
  sums[PdhgSums::x_move_defect] += squared(blocked(product, y.lower[i], y.upper[i]));
  sums[PdhgSums::y_move_gain] += ray.gain;
  sums[PdhgSums::y_move_defect] += squared(ray.residual);
}

}  // namespace stiction::kernels::math
