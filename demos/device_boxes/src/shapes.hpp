#pragma once

#include "device_boxes/math.hpp"

namespace device_boxes {

struct Sphere {
  Vec3 centre{};
  float radius = 0;
};

struct Box {
  Vec3 centre{};
  Mat3 axes{};
  Vec3 half_extents{};

  /// Half the length of its shadow on a line with this unit direction.
  [[nodiscard]] constexpr float radius_along(Vec3 direction) const {
    return dot(half_extents, abs(transpose_times(axes, direction)));
  }

  /// Its corner that lies farthest in this direction.
  [[nodiscard]] constexpr Vec3 support(Vec3 direction) const {
    return centre + axes * (sign(transpose_times(axes, direction)) * half_extents);
  }

  [[nodiscard]] constexpr float least_half_extent() const {
    return half_extents[largest_axis(-half_extents)];
  }
};

/// The solid below y = height.
struct Ground {
  float height = 0;
};

}  // namespace device_boxes
