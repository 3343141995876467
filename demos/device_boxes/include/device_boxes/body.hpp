#pragma once

// Units are metres, kilograms and seconds. The ground is the plane y = 0, and y is up.

#include <cstdint>

#include "device_boxes/math.hpp"

namespace device_boxes {

enum class Shape : std::uint8_t { box, sphere };

struct Body {
  Shape shape = Shape::box;
  Vec3 half_extents{};  ///< For a sphere, all three are its radius.
  float mass = 0;       ///< With 0, nothing changes the body's velocity.
  Vec3 position{};
  Quaternion orientation{};
  Vec3 velocity{};
  Vec3 angular_velocity{};  ///< In world axes.

  constexpr bool operator==(const Body&) const = default;
};

constexpr Body make_box(Vec3 half_extents, float mass, Vec3 position) {
  return {Shape::box, half_extents, mass, position};
}

constexpr Body make_sphere(float radius, float mass, Vec3 position) {
  return {Shape::sphere, {radius, radius, radius}, mass, position};
}

constexpr float inverse_mass(const Body& body) { return body.mass == 0 ? 0 : 1 / body.mass; }

/// The moments of inertia about the body's own axes, for each unit of its mass.
constexpr Vec3 unit_inertia(const Body& body) {
  const Vec3 squares = body.half_extents * body.half_extents;
  if (body.shape == Shape::sphere) return 0.4F * squares;
  return Vec3{squares.y + squares.z, squares.z + squares.x, squares.x + squares.y} / 3;
}

}  // namespace device_boxes
