#pragma once

// Curtis and Reid, "On the automatic scaling of matrices for Gaussian elimination" (1972). The
// logarithms γ of the columns' sizes and ρ of the rows' minimise
//
//   Σ (log|aᵢⱼ| + γⱼ − ρᵢ)².
//
// The normal equations are those of a graph with a vertex for each column and then each row, and an
// edge for each entry. They leave one constant open in each of its components.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "deadline.hpp"
#include "program/given_matrix.hpp"

namespace stiction::programs {

struct CurtisReidSettings {
  /// Each takes two passes over the matrix.
  int most_steps;
  /// The fit ends once no logarithm is out of balance by more than this.
  double tolerance;
  /// The part of the entries' size that the rows take at first, which sets the open constants. With
  /// 1, multiplying a row by a constant changes that row's size alone, at every step.
  double row_share;
};

/// Finds γ and then ρ. Past the deadline they mean nothing.
void fit_curtis_reid(const GivenMatrix& matrix, const CurtisReidSettings& settings, Scratch scratch,
                     const Deadline& deadline, std::span<double> logarithms);

/// Gives each vertex the one that stands for its component.
void find_components(const GivenMatrix& matrix, std::span<std::uint32_t> roots,
                     const Deadline& deadline);

/// The product of two such sizes is finite and not 0.
inline double size_from_logarithm(double logarithm) {
  constexpr double kLargestLogarithm = 300;
  return std::exp(std::clamp(logarithm, -kLargestLogarithm, kLargestLogarithm));
}

}  // namespace stiction::programs
