#pragma once

// Every constant by which `auto` chooses a form, a device or a method for contacts.
//
// Costs are nominal seconds, on one core of a server of the early 2020s or on a Hopper GPU. They
// follow from counts alone, so that the choices repeat, and they ignore the number of threads,
// which must change no bit.

#include <array>
#include <cstddef>
#include <cstdint>

namespace stiction::policy {

// The form in which a file's W is held.

/// A share of W's 3 × 3 blocks. With this many, a sweep takes the CPU as long in either form.
inline constexpr double kLeastDenseShare = 1.0 / 3;

/// The same share on a GPU that must be used. It waits for each of the many colours of a full W, so
/// it takes the dense form sooner.
inline constexpr double kLeastDenseShareOnGpu = 1.0 / 16;

/// Rows. Whoever names a rung of the ladder expects its order of updates, which colours would
/// change. So the form is dense while that takes no more than 512 MiB.
inline constexpr std::size_t kMostRowsForNamedRung = 8192;

/// Blocks for each contact. Eliminating M gives a mesh or a tray a block of W for every two of its
/// contacts, so W is formed only while it stays in proportion to the file.
inline constexpr double kMostBlocksPerContact = 256;

/// Blocks beyond those. They take 19 MiB, and let a full W of some 650 contacts be formed.
inline constexpr double kSpareBlocks = 1 << 18;

/// The same for whoever asks for what needs a matrix. They take 1.2 GiB.
inline constexpr double kSpareBlocksIfAsked = 1 << 24;

// The device.

/// Bytes of a dense W. While it fits in a core's cache, the GPU gains only microseconds a sweep,
/// and a short solve loses more than that to the upload and the round trips.
inline constexpr double kLargestCpuMatrixBytes = 1 << 20;

/// Constraints of a sparse problem, or of one of bodies. With fewer, the GPU's barriers, transfers
/// and launches cost more than it saves.
inline constexpr std::size_t kFewestGpuConstraints = 4096;

/// Worlds and rows of a dense batch. A core solves a small world while the GPU is still receiving
/// it, and the GPU needs many at once.
inline constexpr std::size_t kFewestGpuWorlds = 512;
inline constexpr std::size_t kFewestGpuBatchRows = 32'768;

// What each method costs.

/// Seconds, for a call and for each unit of its work.
struct Cost {
  double fixed = 0;
  double each = 0;

  [[nodiscard]] constexpr double of(double units) const { return fixed + each * units; }
};

/// A sweep, by the bytes of a dense W. These and the next are on the slow side, so that the first
/// run of sweeps is short rather than long.
inline constexpr Cost kReferenceDenseSweep{1e-7, 1e-9};
inline constexpr Cost kDenseSweep{1e-6, 1e-10};
inline constexpr Cost kDenseSweepOnGpu{5e-6, 5e-12};
/// What the chain of dependent rows adds to that, by the row: in one launch, and in many.
inline constexpr Cost kFusedChain{0, 3e-8};
inline constexpr Cost kLaunchedChain{1e-3, 5e-6};

/// A sweep, by the blocks of a sparse W, of which a contact's own update is worth this many.
inline constexpr Cost kSparseSweep{1e-6, 5e-9};
inline constexpr Cost kSparseSweepOnGpu{1e-3, 1e-10};
inline constexpr double kBlocksPerUpdate = 10;

/// A sweep, by the constraints between bodies.
inline constexpr Cost kBodySweep{1e-6, 5e-8};
inline constexpr Cost kBodySweepOnGpu{1e-4, 5e-10};
/// A sweep reads each column of a link from memory.
inline constexpr double kSecondsPerLinkColumn = 7e-9;

/// The factor by which those guesses for a GPU are on the slow side.
inline constexpr double kCautionOnGpu = 5;

/// A gradient step, by the numbers that its product reads, of which a row's update is worth this
/// many.
inline constexpr Cost kGradientStep{0, 5e-10};
inline constexpr Cost kGradientStepOnGpu{5e-6, 3e-12};
inline constexpr double kNumbersPerRow = 20;
/// Numbers, in J and M⁻¹Jᵀ, for a row between bodies.
inline constexpr double kNumbersPerBodyRow = 24;

/// A gradient step on a file's own M and H, by their entries.
inline constexpr Cost kMatrixFreeStep{2e-6, 1e-8};

/// An iteration of a method that factorises, by the constraints of its island. The next three are
/// what it adds for each entry of its matrix, each entry of one factor, and each multiplication.
inline constexpr Cost kIteration{1e-6, 2e-7};
inline constexpr double kCostOfEntry = 2e-9;
inline constexpr double kCostOfFactorEntry = 5e-9;
inline constexpr double kCostOfMultiplication = 6e-11;
/// Seconds, for a multiplication in the assembly of an articulation's wide block.
inline constexpr double kCostOfAssembly = 3e-10;
/// Where a GPU factorises: by the steps of its longest chain, for a factorisation and two solves,
/// and for each multiplication. The rest stays with the host, which is taken to have so many
/// threads.
inline constexpr Cost kChainOnGpu{2e-4, 2e-5};
inline constexpr double kCostOfMultiplicationOnGpu = 1.5e-13;
inline constexpr double kThreadsBesideGpu = 8;

// When to leave a method.

/// Iterations. The first ones say little about the rate.
inline constexpr double kFewestSteps = 32;

/// A method keeps a problem that it is on course to finish within this many more iterations, or for
/// less than the cost of this many factorisations.
inline constexpr double kStepsWorthWaitingFor = 150;
inline constexpr double kFactorisationsPerSolve = 12;

/// A wrong forecast wastes a factorisation. So it may cost this many times what the sweeps have so
/// far, and no more than these seconds beyond that.
inline constexpr double kPausePerSpent = 4;
inline constexpr double kBriefPause = 0.05;

/// A GPU takes thousands of gradient steps in the time of one. So there the pause is at most these
/// seconds, and the steps go first for as long as this many factorisations would take.
inline constexpr double kBriefPauseOnGpu = 0.003;
inline constexpr double kFactorisationsPerRound = 20;

/// Sweeps. Where no factorisation is that cheap after the first number, gradient steps take over if
/// the second are still due.
inline constexpr double kSweepsBeforeGradient = 200;
inline constexpr double kSweepsWorthMomentum = 1000;

/// Seconds, for each constraint when the host lists the open islands. It does so only once the
/// iterations have cost the second number times as much.
inline constexpr double kCostOfListing = 5e-9;
inline constexpr double kSpentPerListing = 4;

/// The share of the error that a sweep leaves. Momentum would slow down a sweep that leaves less.
inline constexpr double kLeastRateForAcceleration = 0.9;

/// Sweeps, and constraints. The first few sweeps do not show the rate, and a smaller problem is
/// soon factorised.
inline constexpr double kSweepsBeforeAcceleration = 16;
inline constexpr int kFewestAcceleratedConstraints = 4096;

/// A factor on the sweeps. With momentum the error does not fall steadily, so two forecasts are at
/// least as far apart as two checks of plain sweeps.
inline constexpr double kForecastSpacing = 1.5;

/// A factor on the tolerance, and the sweeps with momentum that an error within it gets before
/// gradient steps. A heap's last digits wait for a few grains to settle, which defies a forecast.
inline constexpr double kNearTolerance = 100;
inline constexpr double kSweepsWhenNear = 10'000;

/// Steps. Momentum takes hundreds to build up.
inline constexpr std::int64_t kFewestGradientSteps = 1000;

/// A share of the iterations. The rest stay for any factorisation that the limit can pay for.
inline constexpr double kMostShareOfGradient = 0.8;

// The methods that factorise.

/// They may cost this many times what `max_iterations` sweeps would.
inline constexpr double kBudgetInSweepLimits = 10;

/// A share of an iteration's cost. Where the multiplications for a matrix take this much, ADMM
/// gets a brief turn first, since it factorises only once. On bodies that turn cost more than it
/// won.
inline constexpr double kLeastFactorShareForAdmm = 0.3;

/// Sweeps. A wedge on which the factorisations diverge may slide, and Gauss-Seidel then often soon
/// finds how.
inline constexpr std::int64_t kSweepsForWedge = 500;

/// Iterations of ADMM that do not halve the error, in each round of an island's solve.
inline constexpr std::array kAdmmPatience{12, 60, 300, 1500};

/// Rows. Pivoting is exact and needs no convexity, so it goes first where it is cheap.
inline constexpr int kMostRowsPivotedFirst = 64;

// A queued solve, whose course nobody sees.

/// Sweeps. They cost about as much as the factorisations of an island that one block of a GPU
/// holds.
inline constexpr std::int64_t kQueuedSweeps = 256;

/// Iterations. A lower limit is a budget of sweeps, which is to keep its cost.
inline constexpr std::int64_t kLeastLimitForQueuedFactorisation = 1000;

/// Of a world of bodies, and of one with a matrix. A larger one would seldom fit in that block, and
/// keeps its sweeps.
inline constexpr std::size_t kMostQueuedConstraints = 200;
inline constexpr std::size_t kMostQueuedMatrixRows = 128;

}  // namespace stiction::policy
