#pragma once

#include "app/launch.hpp"

namespace stiction::viewer {

/// Opens the window, and returns when the user closes it.
void play(const Launch& launch);

}  // namespace stiction::viewer
