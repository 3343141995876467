#include "rigid/hand.hpp"

#include <BulletDynamics/Featherstone/btMultiBodyDynamicsWorld.h>

#include "rigid/bridge.hpp"

namespace stiction::viewer {
namespace {

constexpr btScalar kAcceleration = 150;  // In m/s², along each axis.
constexpr btScalar kSpinDamping = 0.99;  // Or a body held off its centre would swing for ever.

}  // namespace

Hand::Hand(Scene& scene, btCollisionObject& object, const btVector3& local, btScalar least_mass)
    : scene_(&scene), object_(&object), local_(local), target_(held_point()) {
  const btScalar impulse = btMax(mass_of(object), least_mass) * kAcceleration * Scene::kDefaultStep;
  if (btRigidBody* body = btRigidBody::upcast(&object)) {
    body_joint_ = std::make_unique<btPoint2PointConstraint>(*body, local);
    body_joint_->m_setting.m_impulseClamp = impulse;
    scene.world().addConstraint(body_joint_.get());
    own_damping_ = body->getAngularDamping();
    body->setDamping(body->getLinearDamping(), kSpinDamping);
  } else if (btMultiBodyLinkCollider* link = btMultiBodyLinkCollider::upcast(&object)) {
    link_joint_ = std::make_unique<btMultiBodyPoint2Point>(link->m_multiBody, link->m_link, nullptr,
                                                           local, target_);
    link_joint_->setMaxAppliedImpulse(impulse);
    scene.articulated_world()->addMultiBodyConstraint(link_joint_.get());
  }
}

Hand::~Hand() {
  if (link_joint_) scene_->articulated_world()->removeMultiBodyConstraint(link_joint_.get());
  if (!body_joint_) return;
  scene_->world().removeConstraint(body_joint_.get());
  btRigidBody& body = body_joint_->getRigidBodyA();
  body.setDamping(body.getLinearDamping(), own_damping_);
  body.activate();
}

void Hand::pull(const btVector3& target) {
  target_ = target;
  if (body_joint_) body_joint_->setPivotB(target);
  if (link_joint_) link_joint_->setPivotInB(target);
  object_->activate();
}

}  // namespace stiction::viewer
