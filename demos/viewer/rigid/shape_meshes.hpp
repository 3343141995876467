#pragma once

#include <btBulletCollisionCommon.h>

#include "render/draw_list.hpp"

namespace stiction::viewer {

/// For a shape that is no scaled copy of a standard model: a hull, a multi-sphere, any triangle
/// mesh or a heightfield. It has no triangles if the shape has no surface.
Model model_of_shape(const btCollisionShape& shape);

}  // namespace stiction::viewer
