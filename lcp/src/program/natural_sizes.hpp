#pragma once

#include "program/program.hpp"

namespace stiction::programs {

/// Finds the magnitudes that a program's constraints suggest for each x, and then for each row of
/// A x. They follow any change of a row's or a column's units. It keeps its memory.
class NaturalSizes {
 public:
  void find(const Program& program, Values& sizes);

 private:
  void set_up(const Program& program);
  void multiply_direction(const Matrix& matrix);

  Values degree_;
  Values residual_;
  Values direction_;
  Values product_;
};

}  // namespace stiction::programs
