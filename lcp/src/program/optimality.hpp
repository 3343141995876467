#pragma once

#include <span>

#include "program/given_program.hpp"
#include "stiction/lcp/program_certificate.hpp"

namespace stiction::programs {

/// Measures x and the rows' multipliers y against the optimality conditions. The columns'
/// multipliers follow from those, and go to `reduced_costs` unless that is empty.
Optimality measure_optimality(const GivenProgram& program, std::span<const double> x,
                              std::span<const double> y, std::span<double> reduced_costs = {});

}  // namespace stiction::programs
