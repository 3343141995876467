#pragma once

#include <span>
#include <utility>
#include <vector>

#include "linear/transpose.hpp"
#include "program/algebra.hpp"
#include "stiction/kernels/internal/pages.hpp"

namespace stiction::programs {

/// A matrix by compressed rows. The columns of a row ascend, and no entry is 0.
struct Matrix {
  int columns = 0;
  std::vector<int> starts{0};
  std::vector<int> indices{};
  Values values{};

  /// A square matrix without entries.
  static Matrix zero(int size) { return {size, std::vector<int>(size + 1)}; }

  [[nodiscard]] int rows() const { return static_cast<int>(starts.size()) - 1; }
  [[nodiscard]] int entries() const { return starts.back(); }
  [[nodiscard]] int length_of(int row) const { return starts[row + 1] - starts[row]; }

  void reserve(std::size_t count) { kernels::cpu::reserve_huge_pages(count, indices, values); }

  void append(int column, double value) {
    indices.push_back(column);
    values.push_back(value);
  }

  void end_row() { starts.push_back(static_cast<int>(indices.size())); }

  /// y += factor A x
  void add_product(std::span<const double> x, std::span<double> y, double factor = 1) const {
    for (int i = 0; i < rows(); ++i) {
      double sum = 0;
      for (int k = starts[i]; k < starts[i + 1]; ++k) sum += values[k] * x[indices[k]];
      y[i] += factor * sum;
    }
  }

  /// x −= Aᵀ y
  void subtract_transposed_product(std::span<const double> y, std::span<double> x) const {
    for (int i = 0; i < rows(); ++i) {
      const double weight = y[i];
      for (int k = starts[i]; k < starts[i + 1]; ++k) x[indices[k]] -= values[k] * weight;
    }
  }

  [[nodiscard]] Values diagonal() const {
    Values found(rows());
    for (int i = 0; i < rows(); ++i) {
      for (int k = starts[i]; k < starts[i + 1]; ++k) {
        if (indices[k] == i) found[i] = values[k];
      }
    }
    return found;
  }

  /// The result has no entries if the poller stops.
  [[nodiscard]] Matrix transposed(kernels::cpu::Poller& poller) const {
    linear::Lines turned = linear::transpose(starts, indices, values, columns, &poller);
    return {rows(), std::move(turned.starts), std::move(turned.indices), std::move(turned.values)};
  }
};

/// A program in float64 that owns its arrays. Each has its full size, and a missing bound is
/// infinite.
struct Program {
  Matrix hessian{};  ///< Exactly symmetric. That of a linear program has no entries.
  Matrix matrix{};
  Values cost{};
  Values row_lower{};
  Values row_upper{};
  Values lower{};
  Values upper{};
  double offset = 0;

  [[nodiscard]] int rows() const { return matrix.rows(); }
  [[nodiscard]] int columns() const { return matrix.columns; }
};

}  // namespace stiction::programs
