#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "program/algebra.hpp"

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

  [[nodiscard]] Matrix transposed() const {
    Matrix turned{rows(), std::vector<int>(columns + 1), indices, values};
    for (const int j : indices) ++turned.starts[j];
    std::partial_sum(turned.starts.begin(), turned.starts.end(), turned.starts.begin());
    // Each row fills from its end, which leaves its start where it belongs.
    for (int i = rows() - 1; i >= 0; --i) {
      for (int k = starts[i]; k < starts[i + 1]; ++k) {
        const int place = --turned.starts[indices[k]];
        turned.indices[place] = i;
        turned.values[place] = values[k];
      }
    }
    return turned;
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
