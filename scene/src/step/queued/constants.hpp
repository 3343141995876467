#pragma once

// The constants that only a queued step has. Its work is counted in Krylov steps, each of which
// costs about as much as four sweeps.

namespace stiction::step::queued {

/// Contacts. No group reaches twice this length, since one thread takes it.
inline constexpr int kGroupGrain = 32;

/// Contacts. If the sweeps leave no more than these unsolved, their islands get up to so many
/// steps of the interior-point method. One block of a GPU holds such an island.
inline constexpr int kMostFactorised = 200;
inline constexpr int kMostFactorisations = 40;

/// A body that stands still is let go within this many contacts of a fast one.
inline constexpr int kReachOfImpact = 12;

/// A share of its normal impulses: the imbalance that it may take up beside bodies that move. One
/// that has lost its support has more.
inline constexpr double kHeldImbalance = 0.5;

/// A share of the world's contacts. Small islands with fewer together are not balanced.
inline constexpr double kLeastBalancedShare = 0.1;

/// The work that a world may spend on structures at rest: what it starts with, which is also the
/// most that it can save, and what each step adds.
inline constexpr double kMostSavedWork = 2000;
inline constexpr double kSavedWork = 8;

/// The most of that which a step takes, unless a structure is new.
inline constexpr double kMostWarmWork = 250;

/// Steps. The wait after a warm solve that has failed starts at the first, and doubles up to the
/// second, so that a heap which never comes to rest makes few long frames.
inline constexpr int kFirstWait = 8;
inline constexpr int kLongestWait = 512;

/// The work that a step may spend on structures in motion. With under the second, sweeps do as
/// well.
inline constexpr double kSettlingWork = 400;
inline constexpr double kLeastSettlingWork = 200;

/// Newton steps that were not jammed. After fewer, the velocities are not to be trusted.
inline constexpr int kFewestSettlingSteps = 4;

/// Contacts, on a GPU and on the CPU. Each of those Newton steps passes over the whole world, so a
/// larger one gets less work in proportion.
inline constexpr double kSettledOnGpu = 30'000;
inline constexpr double kSettledOnCpu = 3000;

/// Steps. A structure that has been shaken loose may bear no load for so long.
inline constexpr int kUnloadedSteps = 30;

/// With less, Newton's method would not get far enough to help.
inline constexpr double kLeastWork = 100;

/// What the rest of a Newton step costs, and a trial of its line search.
inline constexpr double kWorkOfNewtonStep = 12;
inline constexpr double kWorkOfTrial = 0.5;

/// The factor by which a Newton step's linear solve lowers its error, and its most Krylov steps.
inline constexpr double kKrylovReduction = 0.03;
inline constexpr int kMostKrylovSteps = 200;

/// A share of a body's unbalanced impulse. A contact that is that far from sticking has half its
/// stiffness in a Newton step. From a third of this to three times it, walls and piles at mass
/// ratios to 1,000 take about as many steps.
inline constexpr double kDamping = 0.03;

/// A line search ends after so many trials.
inline constexpr int kMostTrials = 24;

/// Newton's method gives up after so many steps in a row of which it could take only this share.
/// Many contacts are then opening and closing, and the island is not at rest after all.
inline constexpr int kMostJams = 6;
inline constexpr double kJammedShare = 1e-3;

/// A share of a body's largest inverse mass or inertia, which stands in for that of a locked axis.
inline constexpr double kLockedMobility = 1e-12;

}  // namespace stiction::step::queued
