#pragma once

// Every constant of a solve in joint space.

namespace stiction::joint_space {

/// Freedoms. An island of more is solved as bodies, whose sparse factors are then cheaper.
inline constexpr int kMostDenseFreedoms = 128;

/// Steps of the warm Newton method, after which the interior-point method is the better bet.
inline constexpr int kMostWarmSteps = 12;

/// A share of W's diagonal. With less, rounding swamps the directions of redundant contacts.
inline constexpr double kLeastSigma = 1e-10;

/// A multiple of W's diagonal that is as good as infinite, and still safe to multiply.
inline constexpr double kStiffestTurn = 1e30;

/// A share of the tolerance, which leaves room for the check to add its terms in another order.
inline constexpr double kMargin = 0.9;

}  // namespace stiction::joint_space
