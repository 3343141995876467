#pragma once

#include <compare>
#include <vector>

#include "program/program.hpp"

namespace stiction::programs {

/// Finds the magnitudes that a program's constraints suggest for each x, and then for each row of
/// A x. They follow any change of a row's or a column's units. It keeps its memory.
class NaturalSizes {
 public:
  void find(const Program& program, Values& sizes);

 private:
  /// What one bound says about the logarithm that its component lacks.
  struct Vote {
    int component;
    bool is_mere_limit;  ///< The bound admits 0.
    double shift;

    auto operator<=>(const Vote&) const = default;
  };

  void balance(const Matrix& matrix, Values& logarithms);
  void set_up(const Matrix& matrix);
  void multiply_direction(const Matrix& matrix);
  void find_components(const Matrix& matrix);
  int component_of(int vertex);
  void tie_to_bounds(const Program& program, Values& logarithms);

  Values degree_;
  Values residual_;
  Values direction_;
  Values product_;
  std::vector<int> parents_;
  std::vector<Vote> votes_;
};

}  // namespace stiction::programs
