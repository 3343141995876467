#pragma once

// The inverse mass of a body, or of an articulation as its links see it, as a product L Rᵀ of
// factors with as many columns as it has freedoms. In the velocities y with Δv = L y, the mass
// matrix is the identity, and a locked axis is a column of zeros.

#include <cmath>

#include "graph/block_pattern.hpp"
#include "math/bodies/jacobian.hpp"

namespace stiction::kernels::math {

/// The largest of the pivots that are above their least, or -1.
STICTION_HD int largest_pivot(int size, const double* pivots, const double* least) {
  int pivot = -1;
  for (int i = 0; i < size; ++i) {
    if (pivots[i] > least[i] && (pivot < 0 || pivots[i] > pivots[pivot])) pivot = i;
  }
  return pivot;
}

/// Gaussian elimination of a semidefinite matrix on its largest diagonal entries, which for a
/// symmetric one is the pivoted Cholesky factorisation (Higham 1990). Entry (i, k) of a factor is
/// at i * rank + k, and `left` may be `right` if the matrix is symmetric. `rest` is workspace.
template <class Entry, class Interruption>
STICTION_HD void split(int size, int rank, const Entry& entry, double* left, double* right,
                       double* rest, const Interruption& interruption) {
  // A pivot that has lost all but this share of its entry is only rounding.
  constexpr double kDependent = 1e-13;
  double* least = rest + size;
  for (int i = 0; i < size; ++i) {
    rest[i] = entry(i, i);
    least[i] = kDependent * std::abs(rest[i]);
  }
  for (int k = 0; k < rank && !breaks_off(std::int64_t{size} * rank, interruption); ++k) {
    const int pivot = largest_pivot(size, rest, least);
    const double scale = pivot < 0 ? 0 : 1 / std::sqrt(rest[pivot]);
    for (int i = 0; i < size; ++i) {
      double down = pivot < 0 ? 0 : entry(i, pivot);
      double along = pivot < 0 ? 0 : entry(pivot, i);
      for (int j = 0; j < k && pivot >= 0; ++j) {
        down -= left[i * rank + j] * right[pivot * rank + j];
        along -= left[pivot * rank + j] * right[i * rank + j];
      }
      left[i * rank + k] = down * scale;
      right[i * rank + k] = along * scale;
      rest[i] -= left[i * rank + k] * right[i * rank + k];
    }
    if (pivot >= 0) rest[pivot] = 0;
  }
}

/// The 6 × 6 factor of a rigid body.
template <class T>
STICTION_HD void split(const InverseMass<T>& inverse_mass, double* root) {
  const auto entry = [&](int i, int j) -> double {
    return inverse_mass.angular[i == j ? i : i + j + 2];
  };
  std::array<double, 9> angular{};
  std::array<double, 6> rest{};
  split(3, 3, entry, angular.data(), angular.data(), rest.data(), Uninterrupted());
  for (int at = 0; at < 36; ++at) root[at] = 0;
  for (int i = 0; i < 3; ++i) {
    root[7 * i] = std::sqrt(static_cast<double>(inverse_mass.linear[i]));
    for (int k = 0; k < 3; ++k) root[6 * (3 + i) + 3 + k] = angular[3 * i + k];
  }
}

/// The factors of G M⁻¹ Gᵀ, with six rows for each link. The caller gives G and M⁻¹Gᵀ, whose
/// product need not be quite symmetric.
template <class T, class Interruption>
STICTION_HD void split(const BodyForm<T>& form, const Articulation& whole, int rank, double* left,
                       double* right, double* rest, const Interruption& interruption) {
  const int freedoms = whole.freedoms.count;
  const auto part = [](const Twist<T>& twist, int k) -> double {
    return k < 3 ? twist.linear[k] : twist.angular[k - 3];
  };
  const auto entry = [&](int i, int j) {
    const LinkColumn<T>* columns = form.columns + whole.first_column;
    double sum = 0;
    for (int freedom = 0; freedom < freedoms; ++freedom) {
      sum += part(columns[i / 6 * freedoms + freedom].jacobian, i % 6) *
             part(columns[j / 6 * freedoms + freedom].response, j % 6);
    }
    return sum;
  };
  split(6 * whole.links.count, rank, entry, left, right, rest, interruption);
}

}  // namespace stiction::kernels::math
