#pragma once

// The manifolds of boxes, by clipping one face against another (Gregorius, Robust Contact Creation
// for Physics Simulations, 2015). They depend on the present poses alone, and nothing is cached.

#include "manifold.hpp"
#include "polygon.hpp"
#include "separating_axes.hpp"

namespace device_boxes {

/// A share of the thinner box. An axis must separate better by this much to displace a preferred
/// one, so that rounding decides nothing.
inline constexpr float kAxisTolerance = 1e-3F;

/// A share of the thinner box. Faces that overlap by less only meet along an edge or at a corner.
/// A contact there would bear nothing, and would trip a box that slides over a joint.
inline constexpr float kLeastOverlap = 1e-2F;

/// A cosine. Edges that cross with a normal this near to a face's are part of that face's manifold.
inline constexpr float kNearlyFlat = 0.98F;

/// A share of the thinner box: how far past an impact to look for its manifold next. Each stride
/// doubles, so the last look is over half of that box deep.
inline constexpr float kFirstStride = 0.04F;
inline constexpr int kMostLooks = 5;

/// The face of `box` that looks most against z, in a frame with this origin and these axes.
constexpr Polygon incident_face(const Box& box, Vec3 origin, const Mat3& frame) {
  const Vec3 slopes = transpose_times(box.axes, frame.z);
  const int axis = largest_axis(abs(slopes));
  const auto half_edge = [&](int i) {
    return transpose_times(frame, box.half_extents[i % 3] * box.axes[i % 3]);
  };
  const Vec3 centre =
      transpose_times(frame, box.centre - origin) - sign(slopes[axis]) * half_edge(axis);
  const Vec3 u = half_edge(axis + 1);
  const Vec3 v = half_edge(axis + 2);
  return {{centre + u + v, centre - u + v, centre - u - v, centre + u - v}, 4};
}

/// The vertices of a polygon in that frame that are at most `margin` high.
HOST_DEVICE inline Manifold manifold_of(Polygon polygon, Vec3 origin, const Mat3& frame,
                                        float margin, float flatness) {
  for (int i = polygon.count - 1; i >= 0; --i) {
    if (!(polygon.vertices[i].z <= margin)) polygon.remove(i);
  }
  reduce(polygon, Manifold::kMostPoints, flatness);
  Manifold manifold{frame.z, polygon.count};
  for (int i = 0; i < polygon.count; ++i) {
    const Vec3 vertex = polygon.vertices[i];
    manifold.points[i] = {origin + frame * Vec3{vertex.x, vertex.y, vertex.z / 2}, vertex.z};
  }
  return manifold;
}

HOST_DEVICE inline Manifold collide(const Box& box, Ground ground, float margin) {
  const Vec3 origin{box.centre.x, ground.height, box.centre.z};
  const Mat3 frame{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}};
  return manifold_of(incident_face(box, origin, frame), origin, frame, margin, /*flatness=*/0);
}

HOST_DEVICE inline float thickness_of_thinner(const Box& a, const Box& b) {
  return 2 * std::fmin(a.least_half_extent(), b.least_half_extent());
}

/// Of `incident` against that face of `reference` which has this axis and outward normal.
HOST_DEVICE inline Manifold face_manifold(const Box& incident, const Box& reference, int axis,
                                          Vec3 normal, float margin) {
  const int u = (axis + 1) % 3;
  const int v = (axis + 2) % 3;
  const Vec3 origin = reference.centre + reference.half_extents[axis] * normal;
  const Mat3 frame{reference.axes[u], reference.axes[v], normal};
  Polygon polygon = incident_face(incident, origin, frame);
  polygon = clipped(polygon, {1, 0, 0}, reference.half_extents[u]);
  polygon = clipped(polygon, {-1, 0, 0}, reference.half_extents[u]);
  polygon = clipped(polygon, {0, 1, 0}, reference.half_extents[v]);
  polygon = clipped(polygon, {0, -1, 0}, reference.half_extents[v]);

  const float thickness = thickness_of_thinner(incident, reference);
  if (is_narrower(polygon, kLeastOverlap * thickness)) return {};
  return manifold_of(polygon, origin, frame, margin, kAxisTolerance * thickness);
}

// The lines p + s u and q + t v, with c = u·v and r = p − q, are nearest at
//
//   s = (c v·r − u·r) / (1 − c²),   t = v·r + c s.
/// It is empty if the edges end before they cross.
HOST_DEVICE inline Manifold edge_manifold(const Box& a, const Box& b, const SeparatingAxis& axis) {
  const auto middle_of_edge = [](const Box& box, Vec3 along, Vec3 towards) {
    const Vec3 corner = box.support(towards);
    return corner - dot(corner - box.centre, along) * along;
  };
  const Vec3 u = a.axes[axis.of_a];
  const Vec3 v = b.axes[axis.of_b];
  const Vec3 p = middle_of_edge(a, u, -axis.normal);
  const Vec3 q = middle_of_edge(b, v, axis.normal);
  const float c = dot(u, v);
  const float s = (c * dot(v, p - q) - dot(u, p - q)) / (1 - c * c);
  const float t = dot(v, p - q) + c * s;
  if (std::abs(s) > a.half_extents[axis.of_a] || std::abs(t) > b.half_extents[axis.of_b]) return {};
  return single_point(axis.normal, (p + s * u + q + t * v) / 2, axis.separation);
}

/// It prefers a face of `b`, then one of `a`, and then two edges.
HOST_DEVICE inline Manifold box_manifold(const Box& a, const Box& b, const BestAxes& best,
                                         float margin) {
  const float tolerance = kAxisTolerance * thickness_of_thinner(a, b);
  const bool is_of_a = best.face_of_a.separation > best.face_of_b.separation + tolerance;
  const SeparatingAxis face = is_of_a ? best.face_of_a : best.face_of_b;
  if (best.edges.separation > face.separation + tolerance &&
      dot(best.edges.normal, face.normal) < kNearlyFlat) {
    if (const Manifold edges = edge_manifold(a, b, best.edges); edges.count > 0) return edges;
  }
  const Manifold faces = is_of_a ? flipped(face_manifold(b, a, face.of_a, -face.normal, margin))
                                 : face_manifold(a, b, face.of_b, face.normal, margin);
  // A thin box can cut through the rim of another, and leave nothing of its face over that one's.
  const bool cuts_in = best.separation() < -kLeastOverlap * thickness_of_thinner(a, b);
  return faces.count == 0 && cuts_in ? edge_manifold(a, b, best.edges) : faces;
}

/// How `a` moves in a step, as seen from `b`.
struct Approach {
  Vec3 motion{};
  float share_of_a = 0;  ///< Of the two bodies' inverse masses.
};

/// The manifold that two boxes have after this share of their approach, with the gaps that it has
/// now. Its points cannot lie on both boxes yet, so they stay near the lighter, which the impulse
/// turns more.
HOST_DEVICE inline Manifold later_manifold(Box a, const Box& b, const Approach& approach,
                                           float time, float margin) {
  const Vec3 shift = time * approach.motion;
  a.centre = a.centre + shift;
  const BestAxes best = best_axes(a, b);
  if (best.separation() > kAxisTolerance * thickness_of_thinner(a, b)) return {};

  Manifold manifold = box_manifold(a, b, best, margin);
  for (int i = 0; i < manifold.count; ++i) {
    ManifoldPoint& point = manifold.points[i];
    point.position = point.position - approach.share_of_a * shift;
    point.gap += std::fmax(-dot(manifold.normal, shift), 0.0F);
  }
  return manifold;
}

/// A corner that hits a rim overlaps too little for a manifold at first, so this looks ever deeper.
HOST_DEVICE inline Manifold impact_manifold(const Box& a, const Box& b, const Approach& approach,
                                            float margin) {
  float time = time_of_impact(a, b, approach.motion);
  if (!(time > 0)) return {};
  float stride = kFirstStride * thickness_of_thinner(a, b) / length(approach.motion);
  for (int look = 0; look < kMostLooks && time <= 1; ++look) {
    const Manifold manifold = later_manifold(a, b, approach, time, margin);
    if (manifold.count > 0) return manifold;
    time += stride;
    stride *= 2;
  }
  return {};
}

HOST_DEVICE inline Manifold collide(const Box& a, const Box& b, const Approach& approach,
                                    float margin) {
  const BestAxes best = best_axes(a, b);
  if (!(std::abs(best.separation()) < HUGE_VALF) || best.separation() > margin) return {};
  // Boxes that approach at a slant may face each other only when they hit.
  const Manifold manifold = box_manifold(a, b, best, margin);
  return manifold.count > 0 ? manifold : impact_manifold(a, b, approach, margin);
}

}  // namespace device_boxes
