#pragma once

// The stages that list the pairs of bodies that may touch within a step. Each body counts its
// pairs, a scan gives it a place in the list, and it writes them there. Unlike an atomic counter,
// that gives the same order on every run.

#include <stiction/kernels/bodies.hpp>

#include "device_boxes/body.hpp"
#include "grid.hpp"

namespace device_boxes {

/// Bounds reach this much further than their body can, since a blow may move it after all.
inline constexpr float kClearance = 0.01F;

/// `a` is the later body, so that the stepper knows the pair again in the next step.
struct Pair {
  int a = 0;
  int b = stiction::kGround;
};

/// What the broad phase knows of a body.
struct Proxy {
  Bounds bounds{};   ///< Of all that it sweeps in a step.
  float travel = 0;  ///< The most that its surface moves in a step.
  bool has_mass = false;
};

HOST_DEVICE inline Proxy proxy_of(const Body& body, Vec3 gravity, float seconds) {
  const bool has_mass = body.mass != 0;
  const Vec3 shift = seconds * (has_mass ? body.velocity + seconds * gravity : body.velocity);
  Vec3 extents = body.half_extents;
  float swing = 0;
  if (body.shape == Shape::box) {
    // However a box turns, it stays within the sphere through its corners.
    const float radius = length(body.half_extents);
    swing = radius * std::fmin(seconds * length(body.angular_velocity), 1.0F);
    const Mat3 axes = axes_of(body.orientation);
    extents = Mat3{abs(axes.x), abs(axes.y), abs(axes.z)} * body.half_extents;
    extents = min(extents + Vec3{swing, swing, swing}, {radius, radius, radius});
  }
  extents = extents + Vec3{kClearance, kClearance, kClearance};
  return {{body.position - extents + min(shift, {}), body.position + extents + max(shift, {})},
          length(shift) + swing,
          has_mass};
}

struct BoundBody {
  const Body* bodies;
  Vec3 gravity;
  float seconds;
  Proxy* proxies;
  std::uint64_t* keys;
  int* bodies_of_keys;

  HOST_DEVICE void operator()(int body) const {
    const Proxy proxy = proxies[body] = proxy_of(bodies[body], gravity, seconds);
    const int level = level_of(proxy.bounds);
    keys[body] = key_of(level, cell_of(proxy.bounds.lower, level));
    bodies_of_keys[body] = body;
  }
};

struct PairSearch {
  const Proxy* proxies;
  Grid grid;

  /// Calls take(pair) for the pairs that this body lists. Those fall to the body on the finer
  /// level, or on one level to the later. Returns the largest travel among the bodies that it met.
  template <class Take>
  HOST_DEVICE float operator()(int body, Take take) const {
    const Proxy own = proxies[body];
    const int own_level = level_of(own.bounds);
    float travel = own.travel;
    if (own.has_mass && own.bounds.lower.y <= 0) take(Pair{body, stiction::kGround});
    grid.for_each_near(own.bounds, own_level, [&](int other, int level) {
      const Proxy& near = proxies[other];
      if (!overlap(own.bounds, near.bounds) || !(own.has_mass || near.has_mass)) return;
      travel = std::fmax(travel, near.travel);
      if (other < body) {
        take(Pair{body, other});
      } else if (level > own_level) {
        take(Pair{other, body});
      }
    });
    return travel;
  }
};

struct CountPairs {
  PairSearch search;
  std::int64_t* counts;
  /// How far each body may move. One that is about to be hit may go as far as what hits it.
  float* reaches;

  HOST_DEVICE void operator()(int body) const {
    std::int64_t count = 0;
    reaches[body] = search(body, [&](Pair /*pair*/) { ++count; });
    counts[body] = count;
  }
};

struct WritePairs {
  PairSearch search;
  const std::int64_t* ends;  ///< The scanned counts.
  std::int64_t capacity;
  Pair* pairs;

  HOST_DEVICE void operator()(int body) const {
    std::int64_t place = body == 0 ? 0 : ends[body - 1];
    search(body, [&](Pair pair) {
      if (place < capacity) pairs[place++] = pair;
    });
  }
};

}  // namespace device_boxes
