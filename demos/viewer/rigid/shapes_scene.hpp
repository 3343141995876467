#pragma once

#include "stiction/scene/scene.hpp"

namespace stiction::viewer {

/// `layers` bodies of each of Bullet's common shapes, above a bowl of a heightfield that stands on
/// a plane between two static meshes.
Scene make_shapes_scene(int layers);

}  // namespace stiction::viewer
