#pragma once

// What tells whether a world behaves. These work on copies of its bodies in host memory.

#include <span>

#include "device_boxes/body.hpp"

namespace device_boxes {

/// Of the bodies that have mass.
struct Energy {
  double total = 0;  ///< Kinetic, and potential from the origin.
  double weight = 0;

  /// The height to which it would lift them all.
  [[nodiscard]] double height() const { return total / weight; }
};

Energy energy_of(std::span<const Body> bodies, Vec3 gravity);

/// The farthest that any body's centre is from where it was. A NaN among them is returned.
double max_travel(std::span<const Body> before, std::span<const Body> after);

}  // namespace device_boxes
