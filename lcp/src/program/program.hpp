#pragma once

#include <limits>
#include <span>
#include <vector>

namespace stiction::programs {

using Values = std::vector<double>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A matrix by compressed rows. The columns of a row ascend, and no entry is 0.
struct Matrix {
  int columns = 0;
  std::vector<int> starts{0};
  std::vector<int> indices{};
  Values values{};

  [[nodiscard]] int rows() const { return static_cast<int>(starts.size()) - 1; }
  [[nodiscard]] int entries() const { return starts.back(); }

  void append(int column, double value) {
    indices.push_back(column);
    values.push_back(value);
  }

  void end_row() { starts.push_back(static_cast<int>(indices.size())); }

  /// y += factor A x
  void add_product(std::span<const double> x, std::span<double> y, double factor = 1) const;

  /// x += factor Aᵀ y
  void add_transposed_product(std::span<const double> y, std::span<double> x,
                              double factor = 1) const;

  /// Becomes the transpose of another matrix, in the memory that it has.
  void assign_transpose(const Matrix& other);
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

bool all_finite(std::span<const double> values);

}  // namespace stiction::programs
