#pragma once

// Every constant of a solve in joint space.

namespace stiction::joint_space {

/// Freedoms. An island of more is solved as bodies, whose sparse factors are then cheaper.
inline constexpr int kMostDenseFreedoms = 96;

/// In a time step, large islands get all their iterations while they have this many constraints
/// together. With more they get the same work, but at least the second share of the iterations.
inline constexpr double kConstraintsAtFullEffort = 32;
inline constexpr double kLeastShareOfIterations = 0.1;

/// Steps of the warm Newton method, after which the interior-point method is the better bet.
inline constexpr int kMostWarmSteps = 20;

/// The warm method's σ, as a share of W's diagonal, for each unit of the error. This and the next
/// four took the fewest steps over walking, falling and grasping robots, by a broad optimum.
inline constexpr double kSigmaPerError = 0.03;

/// After a step that leaves less than this share of the residual, that factor falls by as much.
inline constexpr double kGoodStep = 0.1;

/// An error. A start within it is close.
inline constexpr double kCloseStart = 0.1;

/// A step that multiplies the residual by more is halved, at most so many times.
inline constexpr double kMostGrowth = 3;
inline constexpr int kMostHalvings = 8;

/// A contact sticks if its friction is within this share of its bound.
inline constexpr double kSticking = 0.999;

/// A share of W's diagonal. With less, rounding swamps the directions of redundant contacts.
inline constexpr double kLeastSigma = 1e-10;

/// A multiple of W's diagonal that is as good as infinite, and still safe to multiply.
inline constexpr double kStiffestTurn = 1e30;

/// A share of the tolerance, which leaves room for the check to add its terms in another order.
inline constexpr double kMargin = 0.9;

}  // namespace stiction::joint_space
