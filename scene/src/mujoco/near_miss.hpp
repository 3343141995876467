#pragma once

// A contact that is still open keeps its geoms on either side of a plane for the whole step. That
// would deflect a ball that flies past an edge, and trip a box at each seam of a floor. So the
// geoms are first moved along their paths, to see whether they meet at all.

#include "mujoco/body_motion.hpp"

namespace stiction::mujoco {

/// Whether an open contact, which closes at the speed `approach`, has geoms that only pass or graze
/// each other. `size` is that of the smaller. The data is left as it was.
bool is_near_miss(const mjModel& m, mjData& d, const BodyMotion& motion, const mjContact& contact,
                  double approach, double size);

}  // namespace stiction::mujoco
