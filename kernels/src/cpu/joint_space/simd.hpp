#pragma once

// Dense kernels for matrices that usually have a few dozen rows, where packing would cost more than
// the arithmetic.

#include <cstddef>
#include <span>

#include "cpu/joint_space/work_meter.hpp"
#include "joint_space/gain_row.hpp"

namespace stiction::kernels::cpu::joint_space {

/// Doubles. Rows are padded to a multiple of the widest vector, so that no loop has a remainder.
inline constexpr int kPadding = 8;

inline int padded(int count) { return (count + kPadding - 1) / kPadding * kPadding; }

/// A matrix by rows, whose stride is padded.
struct Rows {
  double* data = nullptr;
  int stride = 0;

  [[nodiscard]] double* operator[](int row) const { return data + std::ptrdiff_t{row} * stride; }
};

using GainRow = joint::GainRow<double>;

struct Kernels {
  /// Turns [M | B] into [L | L⁻ᵀB], where M = LᵀL and L is lower triangular. M has `size` rows, of
  /// which the lower triangle is read, and B starts at padded(size). L's diagonal is stored
  /// inverted. Returns the row whose pivot is not positive, or -1.
  int (*whiten)(Rows augmented, int size, WorkMeter& meter);
  /// out = Σ weights[i] rows[i], over the whole stride.
  void (*combine)(Rows rows, int count, const double* weights, double* out);
  /// Factorises I + YᵀG Y, of `size` rows, with partial pivoting. `factors` has room for twice the
  /// stride in rows, and `scratch` for a row for each of G's. Returns false if it is singular.
  bool (*factor)(Rows y, std::span<const GainRow> gain, int size, Rows scratch, Rows factors,
                 int* pivots, WorkMeter& meter);
  /// x ← (I + YᵀG Y)⁻¹ x
  void (*solve)(Rows factors, int size, const int* pivots, double* x);
};

/// Returns the kernels for the processor's best instruction set.
Kernels dense_kernels();

}  // namespace stiction::kernels::cpu::joint_space
