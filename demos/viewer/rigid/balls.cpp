#include "rigid/balls.hpp"

#include <algorithm>

#include "rigid/bridge.hpp"

namespace stiction::viewer {
namespace {

constexpr std::size_t kMostBalls = 24;
constexpr float kSecondsOfFlight = 0.5;

}  // namespace

float Balls::radius() const {
  const float scene = proportions_.bounds.radius();
  return std::clamp(proportions_.body_size / 2, scene / 20, scene / 6);
}

btRigidBody& Balls::add(Scene& scene) {
  const float scale = std::max(2 * radius() / proportions_.body_size, 1.0F);
  const float mass = 3 * proportions_.body_mass * scale * scale;
  btRigidBody& ball =
      scene.add_body(scene.make<btSphereShape>(radius()), mass, btTransform::getIdentity());
  ball.setDamping(0, 0.5);  // So that it comes to rest.
  ball.setCcdMotionThreshold(radius());
  ball.setCcdSweptSphereRadius(radius() / 2);
  balls_.push_back(&ball);
  return ball;
}

// x(T) = x₀ + v T + g T² / 2
btRigidBody& Balls::throw_at(Scene& scene, const vec3& from, const vec3& to) {
  if (balls_.size() < kMostBalls) add(scene);
  btRigidBody& ball = *balls_[thrown_++ % kMostBalls];
  const float range = std::min(glm::distance(from, to), 1.5F * proportions_.bounds.radius());
  const vec3 flight = range * glm::normalize(to - from);
  ball.setCenterOfMassTransform(btTransform(btQuaternion::getIdentity(), to_bullet(to - flight)));
  ball.setLinearVelocity(to_bullet(flight / kSecondsOfFlight) -
                         scene.world().getGravity() * kSecondsOfFlight / 2);
  ball.setAngularVelocity({0, 0, 0});
  return ball;
}

}  // namespace stiction::viewer
