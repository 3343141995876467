#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <vector>

#include "stiction/scene/built_in.hpp"
#include "stiction/scene/stability.hpp"

namespace stiction::testing {

/// How close a margin is to its exact value, in degrees.
inline constexpr double kMarginError = 0.01;

inline double atan_degrees(double slope) { return btDegrees(btAtan(static_cast<btScalar>(slope))); }

inline btTransform at(const btVector3& centre, const btVector3& axis = {0, 1, 0},
                      btScalar degrees = 0) {
  return btTransform(btQuaternion(axis, btRadians(degrees)), centre);
}

inline std::vector<int> bodies_in(const std::vector<BodyMotion>& motions) {
  std::vector<int> bodies;
  bodies.reserve(motions.size());
  for (const BodyMotion& motion : motions) bodies.push_back(motion.body);
  return bodies;
}

/// A scene to build in, with one coefficient of friction throughout.
struct Yard {
  btScalar friction = 0.5;
  Scene scene{};

  btRigidBody& add(btCollisionShape& shape, const btTransform& pose, btScalar mass = 1) {
    btRigidBody& body = scene.add_body(shape, mass, pose);
    body.setFriction(btSqrt(friction));
    return body;
  }

  btRigidBody& box(const btVector3& size, const btTransform& pose, btScalar mass = 1) {
    return add(scene.make<btBoxShape>(size / 2), pose, mass);
  }

  /// Its top is at y = 0.
  btRigidBody& ground() { return box({100, 1, 100}, at({0, -0.5, 0}), 0); }

  [[nodiscard]] Stability judge(const StabilitySettings& settings = {}) const {
    return check_stability(scene.world(), settings, Device::cpu(1));
  }

  [[nodiscard]] Verdict verdict(std::optional<double> gap = {}) const {
    return judge({.gap = gap, .find_margin = false, .find_forces = false}).verdict;
  }

  /// NaN if there is none.
  [[nodiscard]] double margin(const std::optional<btVector3>& towards = {}) const {
    const TiltMargin none{.degrees = std::numeric_limits<double>::quiet_NaN()};
    return judge({.find_forces = false, .towards = towards}).margin.value_or(none).degrees;
  }
};

}  // namespace stiction::testing
