#pragma once

#include <memory>

#include "stage/exhibit.hpp"

namespace stiction::viewer {

/// The elastic pad. Until the pointer takes its plate, it presses and drags by itself.
std::unique_ptr<Exhibit> make_pad_exhibit(const Options& options);

}  // namespace stiction::viewer
