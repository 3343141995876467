#pragma once

#include <algorithm>

#include "stiction/scene/scene.hpp"

namespace stiction::testing {

/// A negative index counts from the end.
inline btCollisionObject& object(Scene& scene, int index) {
  const btCollisionObjectArray& all = scene.world().getCollisionObjectArray();
  return *all[index < 0 ? all.size() + index : index];
}

inline btRigidBody& body_of(Scene& scene, int index) {
  return *btRigidBody::upcast(&object(scene, index));
}

inline btVector3 position(const btCollisionObject& object) {
  return object.getWorldTransform().getOrigin();
}

inline void advance(Scene& scene, int steps) {
  for (int step = 0; step < steps; ++step) scene.step();
}

template <class Visit>
void for_each_point(Scene& scene, const Visit& visit) {
  btDispatcher& dispatcher = *scene.world().getDispatcher();
  for (int i = 0; i < dispatcher.getNumManifolds(); ++i) {
    btPersistentManifold& manifold = *dispatcher.getManifoldByIndexInternal(i);
    for (int k = 0; k < manifold.getNumContacts(); ++k) {
      visit(manifold, manifold.getContactPoint(k));
    }
  }
}

inline int contact_count(Scene& scene) {
  int count = 0;
  for_each_point(scene, [&](const auto& /*manifold*/, const auto& /*point*/) { ++count; });
  return count;
}

inline btScalar deepest_overlap(Scene& scene) {
  btScalar depth = 0;
  for_each_point(scene, [&](const auto& /*manifold*/, const btManifoldPoint& point) {
    depth = std::max(depth, -point.getDistance());
  });
  return depth;
}

}  // namespace stiction::testing
