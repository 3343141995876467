#pragma once

#include "step/memory.hpp"

namespace stiction::step {

/// Once its groups are posed: sums up what an island asks for, and completes its model.
void survey(const StepMemory& memory, Problem& problem, Island& island);

}  // namespace stiction::step
