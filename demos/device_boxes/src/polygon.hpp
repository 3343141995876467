#pragma once

// A face of one box, seen in the frame of a face of another: x and y lie in that face, and z is
// the height above it.

#include <array>

#include "device_boxes/math.hpp"

namespace device_boxes {

/// It is convex.
struct Polygon {
  /// Each of four cuts adds at most one to a rectangle's.
  static constexpr int kMostVertices = 8;

  std::array<Vec3, kMostVertices> vertices{};
  int count = 0;

  /// Rounding could make a cut add two, and then the last is left out.
  constexpr void add(Vec3 vertex) {
    if (count < kMostVertices) vertices[count++] = vertex;
  }

  constexpr void remove(int index) {
    --count;
    for (int i = index; i < count; ++i) vertices[i] = vertices[i + 1];
  }

  [[nodiscard]] constexpr Vec3 before(int i) const { return vertices[i == 0 ? count - 1 : i - 1]; }
  [[nodiscard]] constexpr Vec3 after(int i) const { return vertices[i + 1 == count ? 0 : i + 1]; }
};

/// The part with direction·p ≤ limit, by Sutherland and Hodgman's method.
constexpr Polygon clipped(const Polygon& polygon, Vec3 direction, float limit) {
  Polygon inside;
  for (int i = 0; i < polygon.count; ++i) {
    const Vec3 from = polygon.vertices[i];
    const Vec3 to = polygon.after(i);
    const float from_beyond = dot(direction, from) - limit;
    const float to_beyond = dot(direction, to) - limit;
    if (from_beyond <= 0) inside.add(from);
    if ((from_beyond <= 0) != (to_beyond <= 0)) {
      inside.add(from + from_beyond / (from_beyond - to_beyond) * (to - from));
    }
  }
  return inside;
}

/// Whether, seen from above, it is a strip or a speck less than about `width` across. A long strip
/// has the area width × perimeter / 2.
HOST_DEVICE inline bool is_narrower(const Polygon& polygon, float width) {
  float twice_area = 0;
  float perimeter = 0;
  for (int i = 0; i < polygon.count; ++i) {
    const Vec3 edge = polygon.after(i) - polygon.vertices[i];
    twice_area += cross(polygon.vertices[i] - polygon.vertices[0], edge).z;
    perimeter += length({edge.x, edge.y, 0});
  }
  return std::abs(twice_area) <= width * perimeter;
}

/// Removes the vertices that span the least area with their neighbours, until `most` are left.
/// Those that rounding adds to two aligned faces span none, so the true corners stay from step to
/// step. So does a vertex that is lower than both its neighbours by more than `flatness`.
HOST_DEVICE inline void reduce(Polygon& polygon, int most, float flatness) {
  while (polygon.count > most) {
    int least = 0;
    float least_area = HUGE_VALF;
    for (int i = 0; i < polygon.count; ++i) {
      const Vec3 back = polygon.before(i) - polygon.vertices[i];
      const Vec3 ahead = polygon.after(i) - polygon.vertices[i];
      const bool is_lowest = back.z > flatness && ahead.z > flatness;
      const float area = std::abs(cross(back, ahead).z);
      if (is_lowest || area >= least_area) continue;
      least = i;
      least_area = area;
    }
    polygon.remove(least);
  }
}

}  // namespace device_boxes
