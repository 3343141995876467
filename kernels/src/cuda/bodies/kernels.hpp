#pragma once

// The launches behind the CUDA body sweeper. Each only queues work on the device's stream.

#include <array>
#include <cstdint>

#include "exec/grid_partials.hpp"
#include "exec/versioned_slot.hpp"
#include "math/bodies/hub_jacobi.hpp"
#include "math/bodies/momentum.hpp"

namespace stiction::kernels::cuda {

/// The label of a constraint that starts no group. It sorts after every colour.
inline constexpr std::uint8_t kNoGroup = 127;
inline constexpr int kLabelBits = 7;

/// What the groups at one block know of each other while they choose colours.
struct ColourClaims {
  math::ColourSet taken = 0;
  /// The highest bid, in even and in odd rounds.
  std::array<unsigned long long, 2> bids{};
  math::Degrees degrees{};
};

/// A group in its place in the sweep.
struct alignas(16) SweepTask {
  math::ConstraintGroup group{};
  int first_quad = 0;
  unsigned stride : 6 = 1;
  // How many groups have a turn at each block before this one, and in a whole sweep.
  unsigned before_a : 6 = 0;
  unsigned before_b : 6 = 0;
  unsigned turns_a : 7 = 0;
  unsigned turns_b : 7 = 0;

  [[nodiscard]] STICTION_HD math::ConstraintOffset offset() const {
    return {first_quad, static_cast<int>(stride)};
  }
};

/// Where each colour begins among the sorted groups, and where the last ends.
using ColourStarts = std::array<int, math::kColourCount + 1>;

/// Whether any groups follow the true colours.
STICTION_HD bool has_rest(const ColourStarts& starts) {
  return starts[math::kOverflowColour] < starts[math::kColourCount];
}

/// What packing finds out about all worlds.
struct PackingTotals {
  int quads_taken = 0;
  /// Some row reads the impulse of a contact.
  bool anchored = false;
};

struct Colouring {
  ColourClaims* claims = nullptr;  // for each body
  // For each constraint: the group that it starts, and that group's colour.
  math::ConstraintGroup* groups = nullptr;
  std::uint8_t* labels = nullptr;
  // By colour, and then in the caller's order: each group's first constraint, and its task.
  int* sorted = nullptr;
  SweepTask* tasks = nullptr;
  PackingTotals* totals = nullptr;
};

/// A body's velocity on its way from one group to the next; see dataflow_sweep.cuh.
template <class T>
using VelocitySlot = VersionedSlot<Twist<T>, 16>;

/// The sum of the hubs' wrenches on one body; see hub_jacobi.cuh.
struct alignas(16) WrenchSum {
  std::array<unsigned long long, 6> sums{};
  /// One more than the largest biased exponent among the linear and the angular terms.
  std::array<unsigned, 2> exponents{};
};

/// The sums in an island's α, in units that follow the largest energy of one group.
struct EnergySum {
  math::HubEnergies<unsigned long long> units{};
  double largest = 0;
};

/// What sweeps with momentum remember; see math/bodies/momentum.hpp. Both arrays start as zeros.
template <class T>
struct Momentum {
  math::Aligned<math::ImpulseHistory<T>>* histories = nullptr;
  math::Aligned<Twist<T>>* velocities_before = nullptr;
  /// How many sweeps went without it.
  std::int64_t plain_sweeps = 0;

  [[nodiscard]] STICTION_HD bool is_on() const { return histories != nullptr; }
};

/// A started solve of one world by the whole card, all of it in device memory.
template <class T>
struct GridSolve {
  math::BodyData<T> arrays{};
  Colouring colouring{};
  int* indices = nullptr;  // 0, 1, 2, …
  std::uint8_t* sorted_labels = nullptr;
  ColourStarts* starts = nullptr;
  VelocitySlot<T>* slots = nullptr;
  WrenchSum* wrench_sums = nullptr;
  EnergySum* energy_sums = nullptr;  // at each island's root
  SolveState* state = nullptr;
  GridPartials* partials = nullptr;
  /// For the variant with many launches: each thread's share of the running sweep's step.
  double* squared_steps = nullptr;
  Momentum<T> momentum{};
  int blocks = 1;
};

template <class T>
struct BodyGrid {
  /// As many as fill a multiprocessor's registers, since fewer blocks make a quicker barrier.
  static constexpr int kThreads = 2048 / sizeof(T);

  /// Validates and colours.
  static void start(const Device& device, const GridSolve<T>& solve, const StopCriteria& criteria);
  /// Finds the colours among the sorted labels, and packs the groups in that order.
  static void pack(const Device& device, const GridSolve<T>& solve);
  static void check(const Device& device, const GridSolve<T>& solve, Sweeper::When when);
  /// Up to `sweeps` sweeps in one launch.
  static void sweep(const Device& device, const GridSolve<T>& solve, std::int64_t sweeps);
  /// One sweep with a launch for each of the first `colours`. It does nothing if a check is due.
  static void sweep_per_colour(const Device& device, const GridSolve<T>& solve, int colours);
};

/// Fills `colouring.sorted` and `sorted_labels` from the first `count` indices and labels.
void sort_groups(Arena& arena, const Colouring& colouring, const int* indices,
                 std::uint8_t* sorted_labels, int count);

/// A solve of many worlds, each by a warp or a part of one.
template <class T>
struct WorldsSolve {
  math::BodyData<T> arrays{};
  Colouring colouring{};
  math::Reach* earlier = nullptr;  // for each world: of those before it
  Result* results = nullptr;
};

template <class T>
void solve_worlds(const Device& device, const WorldsSolve<T>& solve, const StopCriteria& criteria);

}  // namespace stiction::kernels::cuda
