#pragma once

// Every constant of the warm Newton method, of a time step in joint space, and of a batch.

#include <cstddef>
#include <type_traits>

#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels::joint {

/// The most bounded rows that one contact may scale: one for spinning, and two for rolling.
inline constexpr int kMostScaledRows = 3;

/// A mass matrix that was assembled in float differs from its transpose by a few roundings.
inline constexpr double kMostAsymmetry = 1e-5;

/// No velocity or target may be larger. M's diagonal, and the largest entry of J unless it is 0,
/// must also be above its inverse. Neither W nor q can then leave the range of float64.
inline constexpr double kWidestScale = 1e80;

STICTION_HD bool is_fair_scale(double size) {
  return size >= 1 / kWidestScale && size <= kWidestScale;
}

// The warm Newton method.

/// Its steps, after which the interior-point method is the better bet.
inline constexpr int kMostWarmSteps = 20;

/// Its σ, as a share of W's diagonal, for each unit of the error. This and the next four took the
/// fewest steps over walking, falling and grasping robots, by a broad optimum.
inline constexpr double kSigmaPerError = 0.03;

/// After a step that leaves less than this share of the residual, that factor falls by as much.
inline constexpr double kGoodStep = 0.1;

/// An error. A start within it is close.
inline constexpr double kCloseStart = 0.1;

/// A step that multiplies the residual by more is halved, at most so many times.
inline constexpr double kMostGrowth = 3;
inline constexpr int kMostHalvings = 8;

/// So many steps without a new best iterate suggest a cycle of states. More damping and a longer
/// reach break about a third of those.
inline constexpr int kStepsOfCycle = 2;
inline constexpr double kSigmaAfterCycle = 3;
inline constexpr double kMostGrowthAfterCycle = 10;

/// A contact slides if its friction has reached this share of its bound.
inline constexpr double kSliding = 0.999;

/// A share of W's diagonal. With less, the rounding of factors in this precision swamps the
/// directions of redundant contacts.
template <class Real>
inline constexpr double kLeastSigma = std::is_same_v<Real, float> ? 1e-4 : 1e-10;

/// A multiple of W's diagonal that is as good as infinite, and still safe to multiply.
inline constexpr double kStiffestTurn = 1e30;

/// A share of the tolerance, which leaves room for the check to add its terms in another order.
inline constexpr double kMargin = 0.9;

// A time step. Lengths are shares of a constraint's size.

/// A share of W's diagonal: the compliance about the last step's impulses. A load that changes by
/// the weight of what it moves then compresses a contact by this share of g h².
inline constexpr double kGiveOfDiagonal = 1e-6;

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

// A batch.

/// The most iterations of an island in a time step at a budget of 1. A batch takes as long as its
/// slowest world, and among thousands some world always needs all that it may have.
inline constexpr double kIterationsInBatch = 60;

/// Bytes, for all the workers that have room for a world at its full capacity.
inline constexpr std::size_t kMostSlotBytes = 256 << 20;

/// With more slots, of which most are idle, the arrays that have an entry for each stay out of a
/// GPU's shared memory.
inline constexpr int kMostNearSlots = 128;

/// Steps with factors in float, after which a world goes on in float64.
inline constexpr int kMostStepsInFloat = 16;

/// Steps of the warm method in float64, for a world that has had those.
inline constexpr int kMostStepsAfterFloat = 6;

/// How often the warm method may go on after a check that it had expected to pass, and the factor
/// on its goal each time.
inline constexpr int kMostRechecks = 3;
inline constexpr double kSharpening = 0.25;

/// Roundings of its diagonal entry. A smaller pivot of M, in any order of the freedoms, is noise.
inline constexpr double kLeastPivot = 100;

/// A solve with M is refined, at most so often, until it adds this share of the tolerance to the
/// error.
inline constexpr int kMostRefinements = 8;
inline constexpr double kShareOfRefinement = 1e-3;

/// How far a check supposes that loads may magnify the error of a solve with M.
inline constexpr double kRoomForLoads = 1e3;

// A derivative.

/// A share of a constraint's mobility. A row with less compliance counts as rigid, so a loss cannot
/// ask how it shares its load with redundant ones.
inline constexpr double kRigid = 1e-8;

/// Shares of a constraint's size. A row that others replace so nearly is redundant. Rigid rows must
/// allow for a closed loop's drift, and soft or cleaned ones only for rounding.
inline constexpr double kRankOfRigid = 1e-5;
inline constexpr double kRankOfSoft = 1e-9;
inline constexpr double kRankOfClean = 1e-12;

/// The largest share of a row that may be removed as drift, however a loop magnifies that.
inline constexpr double kMostGatheredDrift = 3e-2;

/// A smaller pivot of a loop waits for a better one from the stairs below.
inline constexpr double kFirmPivot = 1e-2;

/// How far drift may take a free motion from those that the stairs allow. It counts for less in
/// freedoms that move, where a poor choice of the loose ones can magnify it.
inline constexpr double kMostSway = 1e-2;
inline constexpr double kGaugeOfMoving = 0.1;

/// The freedoms of two bodies, and how many stairs may be put off for each freedom of the world.
/// These bound the work on trials.
inline constexpr int kWidestTrial = 12;
inline constexpr int kTrialsOfFreedom = 8;

/// A share of W's diagonal, which no load or narrow support can magnify above rounding.
inline constexpr double kLeastCompliance = 1e-60;

/// The square of a smaller entry could underflow.
inline constexpr double kTiniest = 1e-140;

/// A share that the rounding of a few dozen steps in float64 may reach.
inline constexpr double kRounding = 1e-13;

/// What is left of a row so many times as stiff as the pivot's is noise if it is small for that
/// row, but above this share of the pivot.
inline constexpr double kStiffer = 30;
inline constexpr double kShareOfPivot = 0.01;

/// A row with a larger entry may have been scaled. Its entries below the second share of the
/// largest may be drift, and do not tell.
inline constexpr double kLongLever = 2;
inline constexpr double kDriftOfRow = kRankOfRigid;

/// How far a pivot's terms may exceed it. With more, it is mostly their rounding.
inline constexpr double kMostCancellation = 1e13;

/// The most rounds of refinement, and the share of error at which one is the last.
inline constexpr int kMostAdjointSolves = 5;
template <class T>
inline constexpr double kRefined = std::is_same_v<T, float> ? 1e-7 : 1e-9;

/// If the last round has changed more than this share, the refinement has failed.
inline constexpr double kSettled = 1e-4;

}  // namespace stiction::kernels::joint
