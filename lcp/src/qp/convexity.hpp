#pragma once

#include "program/program.hpp"

namespace stiction::programs {

/// Throws InputError unless P is positive semidefinite, as far as its precision tells.
void require_convex(const Program& program);

}  // namespace stiction::programs
