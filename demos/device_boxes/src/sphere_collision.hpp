#pragma once

// A sphere meets anything in one point. Each function gives none if the gap exceeds `margin`.

#include "manifold.hpp"
#include "shapes.hpp"

namespace device_boxes {

/// For a sphere whose centre is `distance` from the other surface, along `normal`.
constexpr Manifold sphere_manifold(const Sphere& sphere, Vec3 normal, float distance,
                                   float margin) {
  const float gap = distance - sphere.radius;
  if (!(gap <= margin)) return {};
  return single_point(normal, sphere.centre - (sphere.radius + gap / 2) * normal, gap);
}

constexpr Manifold collide(const Sphere& sphere, Ground ground, float margin) {
  return sphere_manifold(sphere, {0, 1, 0}, sphere.centre.y - ground.height, margin);
}

HOST_DEVICE inline Manifold collide(const Sphere& a, const Sphere& b, float margin) {
  const Vec3 offset = a.centre - b.centre;
  const float distance = length(offset);
  const Vec3 normal = distance > 0 ? offset / distance : Vec3{0, 1, 0};
  return sphere_manifold(a, normal, distance - b.radius, margin);
}

HOST_DEVICE inline Manifold collide(const Sphere& sphere, const Box& box, float margin) {
  const Vec3 centre = transpose_times(box.axes, sphere.centre - box.centre);
  const Vec3 beyond_faces = abs(centre) - box.half_extents;
  const Vec3 offset = sign(centre) * max(beyond_faces, {});
  if (const float distance = length(offset); distance > 0) {
    return sphere_manifold(sphere, box.axes * (offset / distance), distance, margin);
  }
  // A centre within the box leaves by the nearest face.
  const int axis = largest_axis(beyond_faces);
  return sphere_manifold(sphere, sign(centre[axis]) * box.axes[axis], beyond_faces[axis], margin);
}

}  // namespace device_boxes
