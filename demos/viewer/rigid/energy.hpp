#pragma once

#include <btBulletDynamicsCommon.h>

namespace stiction::viewer {

/// The bodies' kinetic energy plus their potential energy in gravity, which is 0 at the origin. It
/// is in joules, and leaves out what springs hold.
double energy_of(const btDynamicsWorld& world);

}  // namespace stiction::viewer
