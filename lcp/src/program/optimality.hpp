#pragma once

#include <span>

#include "program/program.hpp"
#include "stiction/lcp/program_certificate.hpp"

namespace stiction::programs {

/// Measures x and the rows' multipliers y against the optimality conditions. It keeps its memory.
class OptimalityCheck {
 public:
  /// The columns' multipliers follow from x and y, and go to `reduced_costs` unless that is empty.
  Optimality measure(const Program& program, std::span<const double> x, std::span<const double> y,
                     std::span<double> reduced_costs = {});

 private:
  std::vector<long double> gradient_;
};

}  // namespace stiction::programs
