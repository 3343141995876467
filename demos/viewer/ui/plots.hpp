#pragma once

#include "stage/snapshot.hpp"

namespace stiction::viewer {

/// That of a side's title and curves.
Colour colour_of_side(const Snapshot& snapshot, int side);

/// Solver time, error, penetration and energy, in what is left of the current ImGui window.
void show_plots(const Snapshot& snapshot);

}  // namespace stiction::viewer
