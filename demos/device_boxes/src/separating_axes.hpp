#pragma once

// Two boxes are apart just if their shadows on some line are, and it suffices to try the normals of
// their faces and the cross products of their edges (Gottschalk, Lin and Manocha, OBBTree, 1996).

#include "shapes.hpp"

namespace device_boxes {

/// Edges at an angle with a smaller sine give no axis, since rounding would choose its direction.
inline constexpr float kParallelEdges = 0.02F;

inline constexpr int kNoAxis = -1;

struct SeparatingAxis {
  Vec3 normal{};                  ///< From `b` towards `a`.
  float separation = -HUGE_VALF;  ///< Negative if the shadows overlap.
  /// The boxes' own axes that it comes from: one of them for a face, and both for two edges.
  int of_a = kNoAxis;
  int of_b = kNoAxis;
};

template <class Visit>
HOST_DEVICE void for_each_axis(const Box& a, const Box& b, Visit visit) {
  const auto measure = [&](Vec3 direction, int of_a, int of_b) {
    const float distance = dot(a.centre - b.centre, direction);
    const float radii = a.radius_along(direction) + b.radius_along(direction);
    visit(SeparatingAxis{sign(distance) * direction, std::abs(distance) - radii, of_a, of_b});
  };
  for (int i = 0; i < 3; ++i) {
    measure(a.axes[i], i, kNoAxis);
    measure(b.axes[i], kNoAxis, i);
    for (int j = 0; j < 3; ++j) {
      const Vec3 across = cross(a.axes[i], b.axes[j]);
      if (const float sine = length(across); sine > kParallelEdges) measure(across / sine, i, j);
    }
  }
}

/// The axis of each kind that separates best.
struct BestAxes {
  SeparatingAxis face_of_a{};
  SeparatingAxis face_of_b{};
  SeparatingAxis edges{};

  [[nodiscard]] HOST_DEVICE float separation() const {
    return std::fmax(std::fmax(face_of_a.separation, face_of_b.separation), edges.separation);
  }
};

HOST_DEVICE inline BestAxes best_axes(const Box& a, const Box& b) {
  BestAxes best;
  for_each_axis(a, b, [&](const SeparatingAxis& axis) {
    SeparatingAxis& of_kind = axis.of_b == kNoAxis   ? best.face_of_a
                              : axis.of_a == kNoAxis ? best.face_of_b
                                                     : best.edges;
    if (axis.separation > of_kind.separation) of_kind = axis;
  });
  return best;
}

/// The share of `motion` that `a` must make until every axis that separates it from `b` has closed.
/// They touch then, unless another axis has opened.
HOST_DEVICE inline float time_of_impact(const Box& a, const Box& b, Vec3 motion) {
  float latest = 0;
  for_each_axis(a, b, [&](const SeparatingAxis& axis) {
    if (axis.separation <= 0) return;
    const float approach = -dot(axis.normal, motion);
    latest = std::fmax(latest, approach > 0 ? axis.separation / approach : HUGE_VALF);
  });
  return latest;
}

}  // namespace device_boxes
