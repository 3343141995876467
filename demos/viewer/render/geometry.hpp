#pragma once

#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>
#include <glm/mat4x4.hpp>
#include <limits>

namespace stiction::viewer {

using glm::mat3;
using glm::mat4;
using glm::vec2;
using glm::vec3;
using glm::vec4;

struct Ray {
  vec3 origin{0};
  vec3 direction{0, 0, -1};  ///< Of length 1.

  [[nodiscard]] vec3 at(float distance) const { return origin + distance * direction; }
};

/// A box along the world's axes, which starts empty.
struct Bounds {
  vec3 lower{std::numeric_limits<float>::infinity()};
  vec3 upper{-std::numeric_limits<float>::infinity()};

  void include(const vec3& point) {
    lower = glm::min(lower, point);
    upper = glm::max(upper, point);
  }
  void include(const Bounds& other) {
    lower = glm::min(lower, other.lower);
    upper = glm::max(upper, other.upper);
  }

  [[nodiscard]] bool empty() const { return lower.x > upper.x; }
  [[nodiscard]] vec3 centre() const { return (lower + upper) / 2.0F; }
  [[nodiscard]] float radius() const { return glm::distance(lower, upper) / 2; }
};

/// Pixels of the window, from its top left corner.
struct Rectangle {
  vec2 corner{0};
  vec2 size{1};

  [[nodiscard]] bool contains(const vec2& point) const {
    const vec2 within = point - corner;
    return within.x >= 0 && within.y >= 0 && within.x < size.x && within.y < size.y;
  }
  [[nodiscard]] float aspect() const { return size.x / size.y; }
};

/// A rotation that takes y to the unit vector `axis`, and x as near to x as it can.
inline mat3 axes_along(const vec3& axis) {
  const vec3 hint = std::abs(axis.x) < 0.999F ? vec3(1, 0, 0) : vec3(0, -axis.x, 0);
  const vec3 z = glm::normalize(glm::cross(hint, axis));
  return {glm::cross(axis, z), axis, z};
}

inline mat3 scaling(const vec3& factors) {
  return {factors.x, 0, 0, 0, factors.y, 0, 0, 0, factors.z};
}

}  // namespace stiction::viewer
