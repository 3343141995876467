#pragma once

// The stages that turn pairs into the stepper's contacts, again by count, scan and write. Each runs
// once for every place in the list of pairs, since only the device knows how many are in use.

#include <stiction/step/elements.hpp>

#include "box_collision.hpp"
#include "broad_phase.hpp"
#include "sphere_collision.hpp"

namespace device_boxes {

/// Bodies that cannot move at all have contacts within this gap.
inline constexpr float kLeastMargin = 1e-3F;

/// Positions are relative to `origin`. Near the shapes, that keeps the digits of their gaps however
/// far out in the world they are.
constexpr Sphere sphere_of(const Body& body, Vec3 origin) {
  return {body.position - origin, body.half_extents.x};
}
constexpr Box box_of(const Body& body, Vec3 origin) {
  return {body.position - origin, axes_of(body.orientation), body.half_extents};
}

/// Its points are relative to the body's position.
HOST_DEVICE inline Manifold collide_with_ground(const Body& body, float margin) {
  const Ground ground{-body.position.y};
  return body.shape == Shape::box ? collide(box_of(body, body.position), ground, margin)
                                  : collide(sphere_of(body, body.position), ground, margin);
}

/// Its points are relative to the position of `a`.
HOST_DEVICE inline Manifold collide(const Body& a, const Body& b, float seconds, float margin) {
  const Vec3 origin = a.position;
  if (a.shape == Shape::sphere) {
    return b.shape == Shape::box ? collide(sphere_of(a, origin), box_of(b, origin), margin)
                                 : collide(sphere_of(a, origin), sphere_of(b, origin), margin);
  }
  if (b.shape == Shape::sphere) {
    return flipped(collide(sphere_of(b, origin), box_of(a, origin), margin));
  }
  const Approach approach{seconds * (a.velocity - b.velocity),
                          inverse_mass(a) / (inverse_mass(a) + inverse_mass(b))};
  return collide(box_of(a, origin), box_of(b, origin), approach, margin);
}

struct CollidePair {
  const Body* bodies;
  const float* reaches;
  const Pair* pairs;
  const std::int64_t* pair_count;
  float seconds;
  Manifold* manifolds;
  std::int64_t* counts;

  HOST_DEVICE void operator()(int pair) const {
    counts[pair] = 0;
    if (pair >= *pair_count) return;
    const auto [a, b] = pairs[pair];
    const float margin = kLeastMargin + reaches[a];
    const Manifold manifold = b == stiction::kGround
                                  ? collide_with_ground(bodies[a], margin)
                                  : collide(bodies[a], bodies[b], seconds, margin + reaches[b]);
    if (manifold.count == 0) return;
    manifolds[pair] = manifold;
    counts[pair] = manifold.count;
  }
};

struct WriteContacts {
  const Body* bodies;
  const Pair* pairs;
  const std::int64_t* pair_count;
  std::int64_t pair_capacity;
  const Manifold* manifolds;
  const std::int64_t* ends;  ///< The scanned counts.
  float friction;
  std::int64_t capacity;
  stiction::StepContact<float>* contacts;
  int* contact_count;

  HOST_DEVICE void operator()(int pair) const {
    // The stepper refuses a negative count, so it never takes a step that lacks some contacts.
    const std::int64_t total = ends[pair_capacity - 1];
    const bool fits = *pair_count <= pair_capacity && total <= capacity;
    if (pair == 0) *contact_count = fits ? static_cast<int>(total) : -1;
    if (!fits) return;

    // With no id, the stepper finds last step's forces by the two bodies and the nearest point.
    const std::int64_t first = pair == 0 ? 0 : ends[pair - 1];
    for (std::int64_t place = first; place < ends[pair]; ++place) {
      const auto [a, b] = pairs[pair];
      const ManifoldPoint& point = manifolds[pair].points[place - first];
      contacts[place] = {.a = a,
                         .b = b,
                         .point = to_array(bodies[a].position + point.position),
                         .normal = to_array(manifolds[pair].normal),
                         .gap = point.gap,
                         .mu = friction};
    }
  }
};

}  // namespace device_boxes
