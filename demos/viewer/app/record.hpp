#pragma once

#include "app/launch.hpp"

namespace stiction::viewer {

/// Writes the launch's frames as PNG files, without a display.
void record(const Launch& launch);

}  // namespace stiction::viewer
