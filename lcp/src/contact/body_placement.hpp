#pragma once

#include <cstddef>

#include "contact/placement.hpp"

namespace stiction {

struct BodyShape {
  std::size_t constraints = 0;
  bool batch = false;
  bool touches_device = false;
};

/// As place_dense.
Placement place_bodies(const Device& device, Variant variant, const BodyShape& shape);

}  // namespace stiction
