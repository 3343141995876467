#pragma once

#include "block.hpp"

namespace stiction::elastic {

/// Where the script has the grip: it comes down in the first second, and then drags to and fro.
Triple scripted_grip(double time);

/// The velocity for one step from `grip` towards the allowed place nearest to `target`.
Triple grip_velocity(const Triple& grip, const Triple& target);

}  // namespace stiction::elastic
