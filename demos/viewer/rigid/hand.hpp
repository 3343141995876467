#pragma once

#include <BulletDynamics/Featherstone/btMultiBodyPoint2Point.h>

#include <memory>

#include "stiction/scene/scene.hpp"

namespace stiction::viewer {

/// Holds a point of a moving body or link for as long as it lives, by a joint of limited strength.
class Hand {
 public:
  /// It is strong enough for a body of `least_mass`, and for its own.
  Hand(Scene& scene, btCollisionObject& object, const btVector3& local, btScalar least_mass);
  Hand(const Hand&) = delete;
  Hand& operator=(const Hand&) = delete;
  ~Hand();

  void pull(const btVector3& target);

  [[nodiscard]] const btCollisionObject& object() const { return *object_; }
  [[nodiscard]] btVector3 held_point() const { return object_->getWorldTransform()(local_); }
  [[nodiscard]] const btVector3& target() const { return target_; }

 private:
  Scene* scene_;
  btCollisionObject* object_;
  btVector3 local_;
  btVector3 target_;
  btScalar own_damping_ = 0;
  std::unique_ptr<btPoint2PointConstraint> body_joint_;
  std::unique_ptr<btMultiBodyPoint2Point> link_joint_;
};

}  // namespace stiction::viewer
