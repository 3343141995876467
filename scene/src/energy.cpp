#include "stiction/scene/energy.hpp"

#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>

#include <vector>

namespace stiction {
namespace {

struct MovingBody {
  double mass = 0;
  btVector3 velocity;
  /// These two are in its principal axes.
  btVector3 inertia;
  btVector3 spin;
  btVector3 gravity;
};

MovingBody moving(const btRigidBody& body) {
  return {body.getMass(), body.getLinearVelocity(), body.getLocalInertia(),
          body.getAngularVelocity() * body.getWorldTransform().getBasis(), body.getGravity()};
}

MovingBody moving(const btMultiBodyLinkCollider& link, const btVector3& gravity) {
  const btMultiBody& whole = *link.m_multiBody;
  // Each is in its link's own axes, and the base comes first.
  std::vector<btVector3> spins(whole.getNumLinks() + 1);
  std::vector<btVector3> velocities(spins.size());
  whole.compTreeLinkVelocities(spins.data(), velocities.data());
  const int index = link.m_link;
  return {index < 0 ? whole.getBaseMass() : whole.getLinkMass(index), velocities[index + 1],
          index < 0 ? whole.getBaseInertia() : whole.getLinkInertia(index), spins[index + 1],
          gravity};
}

}  // namespace

WorldEnergy energy_of(const btDynamicsWorld& world) {
  WorldEnergy energy;
  const btCollisionObjectArray& objects = world.getCollisionObjectArray();
  for (int index = 0; index < objects.size(); ++index) {
    const btCollisionObject& object = *objects[index];
    const btRigidBody* rigid = btRigidBody::upcast(&object);
    const btMultiBodyLinkCollider* link = btMultiBodyLinkCollider::upcast(&object);
    if (object.isStaticOrKinematicObject() || (rigid == nullptr && link == nullptr)) continue;
    const auto [mass, velocity, inertia, spin, gravity] =
        rigid != nullptr ? moving(*rigid) : moving(*link, world.getGravity());
    const btVector3& position = object.getWorldTransform().getOrigin();
    energy.total +=
        mass * (velocity.length2() / 2.0 - gravity.dot(position)) + spin.dot(inertia * spin) / 2.0;
    energy.weight += mass * gravity.length();
  }
  return energy;
}

}  // namespace stiction
