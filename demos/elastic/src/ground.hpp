#pragma once

namespace stiction::elastic {

inline constexpr double kGroundReachX = 2.5;
inline constexpr double kGroundReachZ = 1.5;

/// Bumps of a few centimetres about y = 0, with gentle slopes.
double ground_height(double x, double z);

}  // namespace stiction::elastic
