#pragma once

// Every constant of the MuJoCo step. Lengths are shares of a geom's or a joint's size.

namespace stiction::mujoco {

/// A contact or limit is listed if it would close within this many steps at its present speed.
inline constexpr double kStepsAhead = 1.5;

/// A share of the size that is added to that distance, for what the step's forces add to the speed.
inline constexpr double kReachOfContact = 0.005;
inline constexpr double kReachOfLimit = 0.01;

/// A share of the size. Geoms that would overlap by less as they pass only graze each other.
inline constexpr double kGraze = 2e-4;

/// Distances that are measured along their paths. Geoms that are not yet seen to pass will meet.
inline constexpr int kMostProbes = 16;

/// A share of the size. A contact that has moved further over its geom is another one.
inline constexpr double kSameContact = 0.25;

/// The drift of one step foretells that of the next if it has changed by no more than the first
/// share of itself, or the second of the size. Anything else was an impact, or a jump of a mocap
/// body.
inline constexpr double kSteadyDrift = 0.5;
inline constexpr double kSmallJump = 1e-3;

/// A correction of up to this share of the velocities hardly changes their drift.
inline constexpr double kSlightCorrection = 0.1;

/// An equality's drift turns with its bodies. A forecast that lagged would pull them forwards, and
/// add energy. With this multiple of its last change it leads instead, at any steady rate.
inline constexpr double kLeadOfEquality = 1.5;

}  // namespace stiction::mujoco
