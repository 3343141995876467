#pragma once

#include <btBulletDynamicsCommon.h>

namespace stiction::frontend {

/// Calls `visit(manifold, point)` for every contact of the last step.
template <class Visit>
void for_each_point(btCollisionWorld& world, const Visit& visit) {
  btDispatcher& dispatcher = *world.getDispatcher();
  for (int i = 0; i < dispatcher.getNumManifolds(); ++i) {
    const btPersistentManifold& manifold = *dispatcher.getManifoldByIndexInternal(i);
    for (int k = 0; k < manifold.getNumContacts(); ++k) {
      visit(manifold, manifold.getContactPoint(k));
    }
  }
}

/// On the manifold's first body.
inline btVector3 impulse_at(const btManifoldPoint& point) {
  return point.m_normalWorldOnB * point.m_appliedImpulse +
         point.m_lateralFrictionDir1 * point.m_appliedImpulseLateral1 +
         point.m_lateralFrictionDir2 * point.m_appliedImpulseLateral2;
}

}  // namespace stiction::frontend
