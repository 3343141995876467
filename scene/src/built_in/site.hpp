#pragma once

#include "stiction/scene/scene.hpp"

namespace stiction::built_in {

inline constexpr btScalar kGravity = 9.81;

// Bullet finds no contact between faces that rounding has parted. Those whose places are not exact
// in binary start with this overlap, so that they bear a load in the very first step.
inline constexpr btScalar kOverlap = 2e-5;

inline btTransform placed(const btVector3& centre,
                          const btQuaternion& turn = btQuaternion::getIdentity()) {
  return btTransform(turn, centre);
}

inline btQuaternion about_y(btScalar angle) { return {btVector3(0, 1, 0), angle}; }
inline btQuaternion about_z(btScalar angle) { return {btVector3(0, 0, 1), angle}; }

/// The place of item `index` in a row of `count` that is centred on 0.
inline btScalar in_row(int index, int count, btScalar pitch) {
  return static_cast<btScalar>(2 * index - count + 1) / 2 * pitch;
}

/// The length of a row of `count` items.
inline btScalar times(int count, btScalar pitch) { return static_cast<btScalar>(count) * pitch; }

/// Where a scene is built, and to which measure.
struct Site {
  Scene& scene;
  int size;
  btScalar mass_ratio;
  btScalar body_friction;  ///< Bullet multiplies those of two bodies.

  /// The factor on the mass of layer `index`: the last of `size` is the load.
  [[nodiscard]] btScalar load(int index) const { return index == size - 1 ? mass_ratio : 1; }

  [[nodiscard]] btBoxShape& box(btScalar x, btScalar y, btScalar z) const {
    return scene.make<btBoxShape>(btVector3(x, y, z) / 2);
  }

  btRigidBody& add(btCollisionShape& shape, btScalar mass, const btTransform& pose) const {
    btRigidBody& body = scene.add_body(shape, mass, pose);
    body.setFriction(body_friction);
    return body;
  }

  /// A static box with its top at y = 0, and 50 m to spare around a scene of this width.
  void add_ground(btScalar width) const {
    add(box(100 + width, 10, 100 + width), 0, placed({0, -5, 0}));
  }
};

// stacks.cpp
void pile(const Site& site);
void pyramid(const Site& site);
void wall(const Site& site);
void tower(const Site& site);
void incline(const Site& site);
void dominoes(const Site& site);
void card_house(const Site& site);
void arch(const Site& site);
void grains(const Site& site);

// mechanisms.cpp
void pinch(const Site& site);
void chain(const Site& site);
void ragdolls(const Site& site);
void gripper(const Site& site);

// transport.cpp
void bridge(const Site& site);
void vehicle(const Site& site);

}  // namespace stiction::built_in
