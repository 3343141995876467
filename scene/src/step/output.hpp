#pragma once

#include <vector>

#include "step/island_builder.hpp"

namespace stiction::step {

/// Fills the arrays that are not empty, all of which are in host memory.
template <class T>
void write_output(const Problem& problem, const Input<T>& input, const IslandBuilder& places,
                  const StepOutput<T>& output);

/// The result refers to `reports`.
StepResult summarise(const Problem& problem, std::vector<IslandReport>& reports);

}  // namespace stiction::step
