#pragma once

#include "deadline.hpp"
#include "program/constraints.hpp"

namespace stiction::programs {

/// Finds the magnitudes that constraints suggest for each x, and then for each row of A x. They
/// follow any change of a row's or a column's units. Past the deadline they mean nothing.
void find_natural_sizes(const Constraints& constraints, Scratch scratch, const Deadline& deadline,
                        Values& sizes);

Values natural_sizes(const Program& program);

}  // namespace stiction::programs
