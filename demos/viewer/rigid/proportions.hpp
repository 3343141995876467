#pragma once

#include <btBulletDynamicsCommon.h>

#include "render/camera.hpp"

namespace stiction::viewer {

/// The measures of a scene, by which cameras, marks, balls and the pointer's strength are sized.
struct Proportions {
  Bounds bounds{};
  float body_size = 1;  ///< The median of the moving bodies' middle extents.
  float body_mass = 1;  ///< Their mean.
};

/// Against gravity, or y without any.
vec3 up_in(const btDynamicsWorld& world);

Proportions proportions_of(const btDynamicsWorld& world);

/// Takes in the moving bodies that have not strayed far from `start`, what they will land on, and
/// fixed bodies of a like size.
Framing framing_of(const btDynamicsWorld& world, const Bounds& start);

}  // namespace stiction::viewer
