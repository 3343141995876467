#include "rigid/proportions.hpp"

#include <algorithm>
#include <vector>

#include "rigid/bridge.hpp"

namespace stiction::viewer {
namespace {

constexpr float kEndless = 1e8;  // A plane's bounds are far larger.

/// Those that are finite.
std::vector<Bounds> bounds_of_bodies(const btDynamicsWorld& world, bool moving) {
  std::vector<Bounds> all;
  for (const btCollisionObject* object : objects_of(world)) {
    const Bounds own = bounds_of(*object->getCollisionShape(), object->getWorldTransform());
    if ((mass_of(*object) > 0) == moving && own.radius() < kEndless) all.push_back(own);
  }
  return all;
}

template <class Wanted>
Bounds union_of(const std::vector<Bounds>& all, const Wanted& wanted) {
  Bounds sum;
  for (const Bounds& own : all) {
    if (wanted(own)) sum.include(own);
  }
  return sum;
}

float median_radius(std::vector<Bounds> all) {
  const auto median = all.begin() + std::ssize(all) / 2;
  std::ranges::nth_element(all, median, {}, &Bounds::radius);
  return median->radius();
}

void include_landing(const btDynamicsWorld& world, Bounds& bounds) {
  struct FixedOnly : btCollisionWorld::ClosestRayResultCallback {
    using ClosestRayResultCallback::ClosestRayResultCallback;

    bool needsCollision(btBroadphaseProxy* proxy) const override {
      return mass_of(*static_cast<const btCollisionObject*>(proxy->m_clientObject)) == 0;
    }
  };
  const btVector3 from = to_bullet(bounds.centre());
  const btVector3 to = from - to_bullet(20 * bounds.radius() * up_in(world));
  FixedOnly hit(from, to);
  world.rayTest(from, to, hit);
  if (!hit.hasHit()) return;
  const vec3 landing = to_glm(hit.m_hitPointWorld);
  const vec3 normal = to_glm(hit.m_hitNormalWorld);
  bounds.include(bounds.centre() + normal * glm::dot(landing - bounds.centre(), normal));
}

/// One or two bodies need room to move in.
void widen(Bounds& bounds, float body_radius) {
  const vec3 centre = bounds.centre();
  const vec3 half = (bounds.upper - centre) * std::max(2.5F * body_radius / bounds.radius(), 1.0F);
  bounds = {centre - half, centre + half};
}

/// Where nothing moves, all but the floor.
Bounds bounds_of_still_life(const std::vector<Bounds>& fixed) {
  if (fixed.empty()) return {};
  const float largest = 8 * median_radius(fixed);
  return union_of(fixed, [largest](const Bounds& own) { return own.radius() <= largest; });
}

/// `start` is empty at first.
Bounds bounds_of_interest(const btDynamicsWorld& world, const Bounds& start) {
  const std::vector<Bounds> moving = bounds_of_bodies(world, true);
  const std::vector<Bounds> fixed = bounds_of_bodies(world, false);
  Bounds bounds = union_of(moving, [&](const Bounds& own) {
    return start.empty() || glm::distance(own.centre(), start.centre()) < 20 * start.radius();
  });
  if (bounds.empty()) {
    bounds = start.empty() ? bounds_of_still_life(fixed) : start;
  } else {
    include_landing(world, bounds);
    bounds.include(union_of(fixed, [core = bounds](const Bounds& own) {
      return glm::distance(own.centre(), core.centre()) + own.radius() < 2 * core.radius();
    }));
    widen(bounds, median_radius(moving));
  }
  return !bounds.empty() && bounds.radius() > 0 ? bounds : Framing{}.bounds;
}

}  // namespace

vec3 up_in(const btDynamicsWorld& world) {
  const btVector3 gravity = world.getGravity();
  return gravity.fuzzyZero() ? vec3(0, 1, 0) : to_glm(-gravity.normalized());
}

Proportions proportions_of(const btDynamicsWorld& world) {
  Proportions found{bounds_of_interest(world, {})};
  std::vector<float> sizes;
  double mass = 0;
  for (const btCollisionObject* object : objects_of(world)) {
    if (mass_of(*object) == 0) continue;
    const Bounds own = bounds_of(*object->getCollisionShape(), btTransform::getIdentity());
    const vec3 extent = own.upper - own.lower;
    sizes.push_back(
        std::clamp(extent.x, std::min(extent.y, extent.z), std::max(extent.y, extent.z)));
    mass += mass_of(*object);
  }
  found.body_size = found.bounds.radius() / 10;
  if (sizes.empty()) return found;
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, median);
  if (*median > 0) found.body_size = *median;
  found.body_mass = static_cast<float>(mass / static_cast<double>(sizes.size()));
  return found;
}

Framing framing_of(const btDynamicsWorld& world, const Bounds& start) {
  Framing framing{bounds_of_interest(world, start)};
  // The flatter the scene, the more it is seen from above.
  const vec3 extent = framing.bounds.upper - framing.bounds.lower;
  const float tallness = glm::dot(extent, glm::abs(up_in(world))) / glm::length(extent);
  framing.pitch = glm::mix(0.62F, 0.16F, std::min(tallness / 0.75F, 1.0F));
  return framing;
}

}  // namespace stiction::viewer
