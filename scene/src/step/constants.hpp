#pragma once

// The tuning of a time step. Lengths are shares of the bodies' size, and speeds are shares of an
// island's need, so that no unit is assumed.

#include "joint_space/constants.hpp"

namespace stiction::step {

// The model.

/// A share of the size. Doubling a constraint's load compresses it by this much. A tower buckles
/// elastically at about √(0.4/kGive) cubes.
inline constexpr double kGive = 1e-6;

/// Gaps and overlaps within the slop and so many roundings of the position are noise, and drive no
/// force.
using kernels::joint::kSlop;
inline constexpr double kRoundingsInSlop = 2;

/// A contact that bounces is this much stiffer, or each bounce would lose the give's speed.
inline constexpr double kBounceStiffening = 100;

/// The share of a soft contact's sag that a step's correction removes.
inline constexpr double kSagRecovery = 0.2;

/// An impact meets constraints that are this much stiffer than its impulse asks for.
inline constexpr double kImpactStiffening = 10;

/// A constraint that cannot be met yields at this many times the impulse that would give the whole
/// island its need. That grips a body at a friction of 0.1.
inline constexpr double kYieldLoad = 3;

/// While an island yields, its conflict is measured with impulses of up to this many times that.
inline constexpr double kProbingLoad = 30;
/// A share of the need: the least conflict that this reckons with.
inline constexpr double kProbingSpeed = 0.1;

/// A loop of joints counts as jammed once its load has passed the one at which it yields by this
/// many.
inline constexpr double kJammingLoad = 2;

/// The inertia that a body gets for each unit by which h²K exceeds its own. A chain's fastest mode
/// would be stable with a quarter, but whips are not.
inline constexpr double kInertiaPerLack = 2;

/// The share of its turning that the added inertia keeps from step to step.
inline constexpr double kAddedInertiaMemory = 0.9;

/// The share of a joint's load that its geometric stiffness keeps from step to step, since a chain
/// that has gone slack is soon taut again.
inline constexpr double kTensionMemory = 0.9;

/// A share of the size. A joint with Baumgarte's correction may open this far as its bodies turn.
/// That takes at least the second share of it for the square of a step's angle.
inline constexpr double kOpenJoint = 0.02;
inline constexpr double kSlowTurn = 0.1;

/// A share of an island's kinetic energy. The correction of drift lags behind the loss that it
/// makes up for, and so may run up this much debt.
inline constexpr double kEnergyMargin = 0.02;

/// A share of the size. A joint's error that jumps by more was set by the engine.
inline constexpr double kLeastCommand = 0.25;

/// Steps. Once the correction of drift has added energy, it moves the bodies instead for this long.
inline constexpr int kWithholdingSteps = 30;

/// A projection takes constraints for this many times as firm as their island is heavy, and
/// turns no body by more radians than it can foresee.
inline constexpr double kProjectionStiffness = 1e3;
inline constexpr double kMostProjectedTurn = 0.2;

/// Shares of the size. A correction that misses a joint, or a contact of a structure that stands,
/// by less is left as it is.
inline constexpr double kClosedJoint = 2e-3;
inline constexpr double kClosedContact = 6e-4;

/// With fixed sweeps, a step undoes this share of the creep of a contact whose friction is within
/// the second share of its bound.
inline constexpr double kCreepRecovery = 0.2;
inline constexpr double kSticking = 0.99;

/// A line search ends once the slope has fallen to this share.
inline constexpr double kFlatSlope = 0.1;

// The memory.

/// A share of the size. A point that has moved less is the same one.
inline constexpr double kSamePoint = 2e-3;

/// A cosine. Rows come and go with limits and motors, and one that has turned further is another.
inline constexpr double kSameRow = 0.9;

/// The share that is kept of a load that is in doubt. It is Bullet's for every load.
inline constexpr double kDoubtfulWarmStart = 0.85;

/// The share that is kept of a heavy load that sweeps alone have failed to bear. More would build
/// up under it, and throw the light bodies that slip out.
inline constexpr double kCrushingWarmStart = 0.5;

/// The share that is kept of a load that may be growing without bound, which then levels off.
inline constexpr double kOverloadedWarmStart = 0.98;

/// A share of the size. Bodies that part by this much in a step have had an impact.
inline constexpr double kLeastParting = 5e-4;

/// An error. Beyond it, correcting a joint's drift would feed a sway rather than end it.
inline constexpr double kGlaringError = 0.03;

// Rest.

/// A share of the need. An island is calm while no constraint is off by more before the forces act.
inline constexpr double kCalm = 0.02;

/// Shares of the tolerated speed. A solved island that is slower than the first stands still, and
/// its forces are balanced to the second so that it gets there.
inline constexpr double kStandstill = 0.1;
inline constexpr double kBalance = 0.03;

/// A share of a body's load. A calm island that is balanced to this stays as it is, though the
/// budget has left it unsolved.
inline constexpr double kRoughBalance = 0.03;

// The budget. Costs are nominal seconds, as in lcp/src/policy/constants.hpp. Ten iterations of
// Bullet's solver cost about 0.5 µs for each contact, and a row counts as a third of one.

/// Seconds, for a step and for each contact.
struct Allowance {
  double fixed = 0;
  double each = 0;

  [[nodiscard]] constexpr double of(double contacts) const { return fixed + each * contacts; }
};

inline constexpr Allowance kForSweeps{8e-6, 1.2e-7};

/// For factorising whatever the sweeps leave unsolved, and for islands where that shows.
inline constexpr Allowance kForAnyIsland{6e-5, 0};
inline constexpr Allowance kForHardIslands{6e-4, 1.6e-6};

/// For each of the first contacts of an island with a mass ratio, which sweeps cannot hold at all.
inline constexpr double kForHeavyLoad = 2e-5;
inline constexpr double kMostHeavyContacts = 64;

/// For each contact: the credit of a structure that starts at rest, which it counts as for so many
/// steps, and what a calm step may add to it.
inline constexpr double kMostCredit = 1e-4;
inline constexpr int kColdSteps = 10;
inline constexpr double kSavings = 1e-6;

/// A structure of more contacts borrows only while it is no faster than this many steps of its
/// forces would make it.
inline constexpr double kMostBorrowingInMotion = 1000;
inline constexpr double kStirred = 2;

/// From these on, sweeps are of little use: the ratio of an island's masses, and the load on one of
/// its constraints in the weights of its own bodies.
inline constexpr double kHardMassRatio = 30;
inline constexpr double kHardLoad = 12;
/// The same in a jointed island that sweeps have not failed yet. A ragdoll in a heap stays below
/// it.
inline constexpr double kHardLoadInJoints = 40;

/// A sweep of one contact: on vector lanes, without them, and on a GPU.
inline constexpr double kSweepCost = 8e-9;
inline constexpr double kScalarSweepCost = 4e-8;
inline constexpr double kSweepCostOnGpu = 1.6e-9;

/// The budget's sweeps are at most this many times the least.
inline constexpr int kMostSweepFactor = 100;

/// Sweeps. Up to this many cost less than the checks that could end them early.
inline constexpr int kMostUncheckedSweeps = 50;

/// Sweeps. A user's limit that is lower leaves no room for a factorisation.
inline constexpr int kFewestSweepsForFactorising = 250;

/// For one contact: preparing to factorise, the least that an iteration costs, and an iteration
/// with kept factors. That one adds the last for each entry of a factor.
inline constexpr double kSetUpCost = 6e-7;
inline constexpr double kLeastIterationCost = 4e-7;
inline constexpr double kPrimalIterationCost = 8e-8;
inline constexpr double kSubstitutionCost = 1e-9;

/// For one contact: ordering the bodies' matrix, and filling it.
inline constexpr double kAnalysisCost = 2e-7;
inline constexpr double kAssemblyCost = 1.5e-7;

/// Constraints. A larger island of contacts counts as a structure, and tries sweeps first.
inline constexpr int kLargestMachine = 32;

/// In factorisations: what a turn with kept factors may cost.
inline constexpr int kKeptFactorsTurn = 4;

/// From a warm start, Newton's method on the impulses seldom succeeds after more iterations.
inline constexpr int kDualIterations = 6;

/// A structure of more constraints in motion needs fewer factorisations by Newton's method on the
/// impulses.
inline constexpr int kMostPrimalConstraints = 2048;

/// The augmented Lagrangian starts with this share of a constraint's mobility for its softness, and
/// keeps the second share of it at each update of the multipliers.
inline constexpr double kFirstSoftness = 0.1;
inline constexpr double kHardening = 0.2;

/// Iterations of Newton's method from a warm start, and the fewest and the most from a cold one.
inline constexpr int kWarmIterations = 12;
inline constexpr int kFewestColdIterations = 12;
inline constexpr int kMostColdIterations = 100;

/// Iterations that do not halve an error that is not glaring. A large structure that starts untidy
/// then keeps the rest of its credit for the steps in which it settles.
inline constexpr int kCrawlingIterations = 4;

/// Steps. An island whose factorisations have failed waits this long, unless it is hard.
inline constexpr int kWaitAfterFailure = 8;

/// Steps. A hard island that nothing has solved for this long no longer counts on its factors.
inline constexpr int kMostUnsolvedSteps = 60;

}  // namespace stiction::step
