#pragma once

// Between Bullet's types and the renderer's.

#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>
#include <btBulletDynamicsCommon.h>

#include <span>

#include "render/geometry.hpp"

namespace stiction::viewer {

inline vec3 to_glm(const btVector3& v) { return {v.x(), v.y(), v.z()}; }
inline btVector3 to_bullet(const vec3& v) { return {v.x, v.y, v.z}; }

inline mat3 to_glm(const btMatrix3x3& m) {
  return {to_glm(m.getColumn(0)), to_glm(m.getColumn(1)), to_glm(m.getColumn(2))};
}

inline std::span<btCollisionObject* const> objects_of(const btCollisionWorld& world) {
  const btCollisionObjectArray& objects = world.getCollisionObjectArray();
  return {objects.size() > 0 ? &objects[0] : nullptr, static_cast<std::size_t>(objects.size())};
}

/// 0 for what no force moves.
inline btScalar mass_of(const btCollisionObject& object) {
  if (object.isStaticOrKinematicObject()) return 0;
  if (const btRigidBody* body = btRigidBody::upcast(&object)) return body->getMass();
  const btMultiBodyLinkCollider* link = btMultiBodyLinkCollider::upcast(&object);
  if (link == nullptr) return 0;
  const btMultiBody& whole = *link->m_multiBody;
  return link->m_link < 0 ? whole.getBaseMass() : whole.getLinkMass(link->m_link);
}

inline Bounds bounds_of(const btCollisionShape& shape, const btTransform& pose) {
  btVector3 lower;
  btVector3 upper;
  shape.getAabb(pose, lower, upper);
  return {to_glm(lower), to_glm(upper)};
}

}  // namespace stiction::viewer
