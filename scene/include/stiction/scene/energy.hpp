#pragma once

#include <btBulletDynamicsCommon.h>

namespace stiction {

/// Of the rigid bodies and links that can move.
struct WorldEnergy {
  /// Kinetic, and potential in gravity from the origin.
  double total = 0;
  double weight = 0;

  /// The height to which it would lift them all.
  [[nodiscard]] double height() const { return total / weight; }
};

WorldEnergy energy_of(const btDynamicsWorld& world);

}  // namespace stiction
