#pragma once

// What a check sums over the rows and columns of the scaled program, in float64.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "methods/pdhg/update.hpp"
#include "stiction/kernels/internal/program_error.hpp"

namespace stiction::kernels::math {

/// Norms are squared.
struct PdhgSums {
  enum Index : std::uint8_t {
    // Of T(z) as an answer.
    primal_objective,
    objective_terms,  // their magnitudes
    dual_objective,
    row_violation,
    dual_residual,
    // Of the sixteenth power of each line's relative error.
    row_errors,
    column_errors,
    // Of the entries of x̂ and ŷ that exceed their least size: their exponents, and how many.
    x_exponents,
    x_count,
    y_exponents,
    y_count,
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
    // Of the magnitudes of the entries of Δx and Δy, and of the terms of their gains.
    x_move_length,
    x_move_terms,
    y_move_length,
    y_move_terms,
    count,
  };

  std::array<double, count> terms{};

  STICTION_HD double& operator[](Index index) { return terms[index]; }
  STICTION_HD double operator[](Index index) const { return terms[index]; }

  STICTION_HD void merge(const PdhgSums& other) {
    for (int index = 0; index < count; ++index) terms[index] += other.terms[index];
  }
};

STICTION_HD double squared(double value) { return value * value; }

/// ⌊log₂|value|⌋, which costs far less from the bits than from the library.
STICTION_HD int exponent_of(double value) {
  return static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52 & 0x7FF) - 1023;
}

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
  double lower;
  double upper;

  template <class T>
  STICTION_HD NearBounds(const PdhgUnits& units, const PdhgVectors<T>& x, int j)
      : lower(x.lower[j]), upper(x.upper[j]) {
    const double reach = kFarFromX * (units.least_bound + std::abs(x.image[j]));
    if (x.image[j] - lower > reach) lower = -PdhgState::kInfinity;
    if (upper - x.image[j] > reach) upper = PdhgState::kInfinity;
  }
};

/// `product` holds Aᵀŷ, and is left with the reduced cost, unless x̂ is at the bound that bears it.
template <class T>
STICTION_HD void measure_column_image(PdhgSums& sums, const PdhgUnits& units,
                                      const PdhgVectors<T>& x, int j) {
  const double product = x.product[j];
  const double cost = x.cost[j];
  const double image = x.image[j];
  const NearBounds bounds(units, x, j);
  const Pressure reduced_cost(cost - product, bounds.lower, bounds.upper);
  const Pressure ray(-product, bounds.lower, bounds.upper);
  const bool counts = std::abs(image) > units.least_bound;
  sums[PdhgSums::primal_objective] += cost * image;
  sums[PdhgSums::objective_terms] += std::abs(cost * image);
  sums[PdhgSums::dual_objective] += reduced_cost.gain;
  sums[PdhgSums::dual_residual] += squared(reduced_cost.residual);
  sums[PdhgSums::x_exponents] += counts ? exponent_of(image) : 0;
  sums[PdhgSums::x_count] += counts ? 1 : 0;
  sums[PdhgSums::x_travel] += std::abs(image - x.anchor[j]);
  sums[PdhgSums::y_image_gain] += ray.gain;
  sums[PdhgSums::y_image_defect] += squared(ray.residual);
  const bool borne = image == (cost > product ? bounds.lower : bounds.upper);
  x.product[j] = borne ? 0 : static_cast<T>(cost - product);
}

/// `product` holds A x̂, and is left with its distance from the bound that ŷ presses on, or else
/// from the one that it violates.
template <class T>
STICTION_HD void measure_row_image(PdhgSums& sums, const PdhgUnits& units, const PdhgVectors<T>& y,
                                   int i) {
  const double product = y.product[i];
  const double image = y.image[i];
  const auto nearest = clamped<double>(product, y.lower[i], y.upper[i]);
  const Pressure dual(image, y.lower[i], y.upper[i]);
  const bool counts = std::abs(image) > units.least_cost;
  sums[PdhgSums::dual_objective] += dual.gain;
  sums[PdhgSums::row_violation] += squared(product - nearest);
  sums[PdhgSums::y_exponents] += counts ? exponent_of(image) : 0;
  sums[PdhgSums::y_count] += counts ? 1 : 0;
  sums[PdhgSums::y_travel] += std::abs(image - y.anchor[i]);
  sums[PdhgSums::y_image_gain] += dual.gain;
  const double wanted = image == 0 ? nearest : image > 0 ? y.lower[i] : y.upper[i];
  y.product[i] = static_cast<T>(product - wanted);
}

/// The sixteenth power of the relative error, up to 1, of the residual that is left in `product`.
/// `terms` is the line's entry of |A||x̂| or |A|ᵀ|ŷ|. The worst line's error is wanted. The
/// sixteenth root of the sum of these is never less, is at most 2.4 times as much among a million
/// lines, and needs no other kind of reduction.
template <class T>
STICTION_HD double error_power(const PdhgUnits& units, const PdhgVectors<T>& vectors, int k,
                               double terms) {
  const double residual = vectors.product[k];
  if (residual == 0) return 0;
  const bool at_lower = vectors.image[k] == 0 ? residual < 0 : vectors.image[k] > 0;
  const LineScale scale = vectors.cost != nullptr
                              ? LineScale{vectors.cost[k], units.least_cost, terms, units.typical_y}
                              : LineScale{(at_lower ? vectors.lower : vectors.upper)[k],
                                          units.least_bound, terms, units.typical_x};
  return squared(squared(squared(squared(relative_error(residual, scale, kUnresolvedShare)))));
}

STICTION_HD double sixteenth_root(double sum) {
  return std::sqrt(std::sqrt(std::sqrt(std::sqrt(sum))));
}

/// `product` holds AᵀΔy.
template <class T>
STICTION_HD void measure_column_move(PdhgSums& sums, const PdhgUnits& units,
                                     const PdhgVectors<T>& x, int j) {
  const double product = x.product[j];
  const double move = x.move[j];
  const NearBounds bounds(units, x, j);
  const Pressure ray(-product, bounds.lower, bounds.upper);
  sums[PdhgSums::x_move] += squared(move) / x.pace[j];
  sums[PdhgSums::x_move_gain] -= x.cost[j] * move;
  sums[PdhgSums::x_move_defect] += squared(blocked(move, x.lower[j], x.upper[j]));
  sums[PdhgSums::x_move_length] += std::abs(move);
  sums[PdhgSums::x_move_terms] += std::abs(x.cost[j] * move);
  sums[PdhgSums::y_move_gain] += ray.gain;
  sums[PdhgSums::y_move_defect] += squared(ray.residual);
  sums[PdhgSums::y_move_terms] += std::abs(ray.gain);
}

/// `product` holds A Δx.
template <class T>
STICTION_HD void measure_row_move(PdhgSums& sums, const PdhgUnits& /*units*/,
                                  const PdhgVectors<T>& y, int i) {
  const double product = y.product[i];
  const double move = y.move[i];
  const Pressure ray(move, y.lower[i], y.upper[i]);
  sums[PdhgSums::y_move] += squared(move) / y.pace[i];
  sums[PdhgSums::coupling] += move * product;
  sums[PdhgSums::x_move_defect] += squared(blocked(product, y.lower[i], y.upper[i]));
  sums[PdhgSums::y_move_gain] += ray.gain;
  sums[PdhgSums::y_move_defect] += squared(ray.residual);
  sums[PdhgSums::y_move_length] += std::abs(move);
  sums[PdhgSums::y_move_terms] += std::abs(ray.gain);
}

}  // namespace stiction::kernels::math
