#pragma once

#include <memory>

#include "stage/exhibit.hpp"

namespace stiction::viewer {

/// A Bullet world, under Bullet's solver if the options say so, and otherwise under ours.
std::unique_ptr<Exhibit> make_rigid_exhibit(const Options& options);

}  // namespace stiction::viewer
