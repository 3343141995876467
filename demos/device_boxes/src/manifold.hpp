#pragma once

#include <array>

#include "device_boxes/math.hpp"

namespace device_boxes {

struct ManifoldPoint {
  Vec3 position{};  ///< Halfway between the two surfaces.
  float gap = 0;    ///< Negative for an overlap.
};

/// Where two shapes touch, or may touch within a step. A point with a positive gap is speculative:
/// the stepper lets the bodies close that gap, and no more.
struct Manifold {
  static constexpr int kMostPoints = 4;

  Vec3 normal{};  ///< From the second shape towards the first.
  int count = 0;
  std::array<ManifoldPoint, kMostPoints> points{};
};

constexpr Manifold single_point(Vec3 normal, Vec3 position, float gap) {
  return {normal, 1, {{{position, gap}}}};
}

/// The same with its shapes in the other order.
constexpr Manifold flipped(Manifold manifold) {
  manifold.normal = -manifold.normal;
  return manifold;
}

}  // namespace device_boxes
