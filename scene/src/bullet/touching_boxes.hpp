#pragma once

#include <BulletCollision/NarrowPhaseCollision/btPersistentManifold.h>

namespace stiction::solver {

/// Bullet finds no points between boxes until they overlap. A stack that was built with gaps, if
/// only of rounding, would then fall and lose one gap in each step, with ever harder impacts. So
/// this gives a new and empty manifold of two boxes the points that they have within a few
/// roundings, or within its breaking threshold if one is above the other.
void find_touching_points(btPersistentManifold& manifold);

}  // namespace stiction::solver
