#include "rigid/energy.hpp"

#include <vector>

#include "rigid/bridge.hpp"

namespace stiction::viewer {
namespace {

/// The spin is in the principal axes.
double kinetic_energy(btScalar mass, const btVector3& inertia, const btVector3& velocity,
                      const btVector3& spin) {
  return (mass * velocity.length2() + spin.dot(inertia * spin)) / 2;
}

double energy_of_body(const btRigidBody& body) {
  const btTransform& pose = body.getWorldTransform();
  return kinetic_energy(body.getMass(), body.getLocalInertia(), body.getLinearVelocity(),
                        body.getAngularVelocity() * pose.getBasis()) -
         body.getMass() * body.getGravity().dot(pose.getOrigin());
}

double energy_of_link(const btMultiBodyLinkCollider& link, const btVector3& gravity) {
  const btMultiBody& whole = *link.m_multiBody;
  // Each is in its link's own axes, and the base comes first.
  std::vector<btVector3> spins(whole.getNumLinks() + 1);
  std::vector<btVector3> velocities(spins.size());
  whole.compTreeLinkVelocities(spins.data(), velocities.data());
  const int index = link.m_link;
  return kinetic_energy(mass_of(link),
                        index < 0 ? whole.getBaseInertia() : whole.getLinkInertia(index),
                        velocities[index + 1], spins[index + 1]) -
         mass_of(link) * gravity.dot(link.getWorldTransform().getOrigin());
}

}  // namespace

double energy_of(const btDynamicsWorld& world) {
  double energy = 0;
  for (const btCollisionObject* object : objects_of(world)) {
    if (mass_of(*object) == 0) continue;
    const btRigidBody* body = btRigidBody::upcast(object);
    energy += body != nullptr
                  ? energy_of_body(*body)
                  : energy_of_link(*btMultiBodyLinkCollider::upcast(object), world.getGravity());
  }
  return energy;
}

}  // namespace stiction::viewer
