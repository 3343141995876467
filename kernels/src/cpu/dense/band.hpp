#pragma once

// The vector kernels of the `simd` sweep. simd.hpp schedules them.

#include <tuple>
#include <vector>

#include "cpu/range.hpp"
#include "math/dense_laws.hpp"

namespace stiction::kernels::cpu {

/// What the kernels read and write.
template <class T>
struct SweepData {
  DenseProblem<T> problem{};
  /// One for each unit, in the vector of the problem's law.
  std::tuple<std::vector<math::Unilateral<T>>, std::vector<math::Bounded<T>>,
             std::vector<math::Coulomb<T>>>
      laws{};
  T* x = nullptr;
  /// The part of each row's W x that has been gathered for its next visit.
  T* sums = nullptr;
  /// As SolveState::scale.
  double scale = 1;
  /// A column-major sweep then leaves x as it is, and only gathers the sums.
  bool priming = false;
};

template <class T>
struct BandKernels {
  /// Visits the band's rows in order, and returns their squared step. `window` is the band and the
  /// one before it: those columns are still missing from the sums of these rows.
  double (*solve)(const SweepData<T>& data, Range band, Range window);

  /// sums[rows] += W[rows, columns] x[columns], for column-major W. Skips zero impulses.
  void (*add_columns)(const SweepData<T>& data, Range rows, Range columns);

  /// sums[rows] = W[rows, :] x without the columns of `window`, for row-major W.
  void (*sum_rows)(const SweepData<T>& data, Range rows, Range window);
};

/// Those for the problem's law, in the best instruction set that this processor has.
BandKernels<float> band_kernels(const DenseProblem<float>& problem);
BandKernels<double> band_kernels(const DenseProblem<double>& problem);

}  // namespace stiction::kernels::cpu
