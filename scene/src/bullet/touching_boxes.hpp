#pragma once

#include <BulletCollision/NarrowPhaseCollision/btPersistentManifold.h>

namespace stiction::solver {

/// Bullet finds no points between boxes that rounding has parted. A stack that was built to touch
/// would then fall, and lose one such gap in each step, with ever harder impacts. So this gives a
/// new and empty manifold of two boxes the points that they have within a few roundings.
void find_touching_points(btPersistentManifold& manifold);

}  // namespace stiction::solver
