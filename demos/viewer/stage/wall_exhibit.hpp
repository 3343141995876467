#pragma once

#include <memory>

#include "stage/exhibit.hpp"

namespace stiction::viewer {

/// The wall of demos/device_boxes, in that demo's own engine.
std::unique_ptr<Exhibit> make_wall_exhibit(const Options& options);

}  // namespace stiction::viewer
