#pragma once

#include <BulletCollision/CollisionDispatch/btCollisionObject.h>
#include <BulletCollision/CollisionShapes/btCollisionShape.h>
#include <BulletCollision/NarrowPhaseCollision/btPersistentManifold.h>

#include "bullet/algebra.hpp"

namespace stiction::solver {

/// Bullet knows a point again by its place on body A. When a small B slides fast over a large A,
/// the points all look new, evict one another, and leave B to tip over a missing corner. So this
/// moves each touching point over A to where B will take it. `slip(at)` is B's velocity relative to
/// A.
template <class Slip>
void carry_sliding_points(btPersistentManifold& manifold, Real time_step, const Slip& slip) {
  // In a point's flags. Bullet clears it when it finds the point again, and otherwise the point is
  // carried no further.
  constexpr int kCarried = 1 << 30;
  const Real reach = manifold.getContactBreakingThreshold() / 2;
  const auto travel = [&](const btManifoldPoint& point) {
    const btVector3 whole = slip(point.m_positionWorldOnB) * time_step;
    return whole - point.m_normalWorldOnB * point.m_normalWorldOnB.dot(whole);
  };
  if (manifold.getNumContacts() < 2 ||
      !(travel(manifold.getContactPoint(0)).length2() > reach * reach)) {
    return;
  }
  const btCollisionObject& a = *manifold.getBody0();
  const btCollisionObject& b = *manifold.getBody1();
  if (a.getCollisionShape()->getAngularMotionDisc() <=
      b.getCollisionShape()->getAngularMotionDisc()) {
    return;
  }
  for (int index = 0; index < manifold.getNumContacts(); ++index) {
    btManifoldPoint& point = manifold.getContactPoint(index);
    const bool stays =
        (point.m_contactPointFlags & (kCarried | BT_CONTACT_FLAG_FRICTION_ANCHOR)) != 0;
    if (stays || point.getDistance() > 0) continue;
    point.m_localPointA += travel(point) * a.getWorldTransform().getBasis();
    point.m_contactPointFlags |= kCarried;
  }
}

}  // namespace stiction::solver
