#pragma once

// Every constant of a time step in joint space. Lengths are shares of a constraint's size.

namespace stiction::joint_step {

/// A share of W's diagonal: the compliance about the last step's impulses. A load that changes by
/// the weight of what it moves then compresses a contact by this share of g h².
inline constexpr double kGive = 1e-6;

/// The same for the solve that removes overlaps, whose targets may contradict each other.
inline constexpr double kGiveOfCorrection = 1e-4;

/// A share of the size. Gaps and overlaps within it are noise, and count as closed.
inline constexpr double kSlop = 5e-5;

/// A step removes all of an overlap up to this share of the size, and of a deeper one that much or
/// the second share of its depth.
inline constexpr double kRecovery = 0.01;
inline constexpr double kDeepRecovery = 0.05;

/// Radians, or shares of the largest size if that is more. Near a singular pose a small correction
/// of a row would move the joints further than J can foresee.
inline constexpr double kMostJointCorrection = 0.1;

/// The error that the removal of overlaps should reach. What it misses is left to the next step.
inline constexpr double kToleranceOfCorrection = 1e-4;

/// A share of the tolerance. A start that was left at the tolerance itself would creep at that
/// speed.
inline constexpr double kShareOfStart = 0.01;

/// The most iterations of one island at a budget of 1, and of the removal of its overlaps.
inline constexpr double kIterations = 300;
inline constexpr double kIterationsOfCorrection = 40;

}  // namespace stiction::joint_step
