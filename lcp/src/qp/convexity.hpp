#pragma once

#include "program/given_program.hpp"

namespace stiction::programs {

/// Throws InputError unless P is positive semidefinite, as far as its precision tells.
void require_convex(const GivenProgram& program);

}  // namespace stiction::programs
