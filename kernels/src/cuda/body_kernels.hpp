#pragma once

// The launches behind the CUDA body sweeper. Each only queues work on the device's stream.

#include <array>
#include <cstddef>
#include <cstdint>

#include "math/body_faults.hpp"
#include "math/body_runs.hpp"
#include "math/certificate.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels::cuda {

/// The label of a constraint that starts no run. It sorts after every colour.
inline constexpr std::uint8_t kNoRun = 127;
inline constexpr int kLabelBits = 7;

/// What the runs at one body know of each other while they choose colours.
struct Ballot {
  math::ColourSet taken = 0;
  /// The highest bid, in even and in odd rounds.
  std::array<unsigned long long, 2> bids{};
};

/// Where each colour begins among the sorted runs, and where the last ends.
using ColourStarts = std::array<int, math::kColourCount + 1>;

struct Colouring {
  Ballot* ballots = nullptr;       // for each body
  std::uint8_t* labels = nullptr;  // for each constraint: the colour of the run that it starts
  math::Run* runs = nullptr;       // for each constraint: that run
  math::Run* sorted = nullptr;     // by colour, and then in the caller's order
};

/// A started solve of one world by the whole card, all of it in device memory.
template <class T>
struct GridSolve {
  math::BodyState<T> arrays{};
  Colouring colouring{};
  std::uint8_t* sorted_labels = nullptr;
  ColourStarts* starts = nullptr;
  Course* course = nullptr;
  /// Room for two values from each block, for reductions.
  math::Certificate* partials = nullptr;
  /// For the variant with many launches: each thread's share of the running sweep's step.
  double* squared_steps = nullptr;
  int blocks = 1;
};

template <class T>
struct BodyGrid {
  /// As many as fill a multiprocessor's registers, since fewer blocks make a quicker barrier.
  static constexpr int kThreads = 2048 / sizeof(T);

  /// Validates, packs and colours.
  static void start(const Device& device, const GridSolve<T>& solve, const Goal& goal);
  /// Finds the colours among the sorted labels.
  static void index_colours(const Device& device, const GridSolve<T>& solve);
  static void check(const Device& device, const GridSolve<T>& solve, Sweeper::When when);
  /// Up to `sweeps` sweeps in one launch.
  static void run(const Device& device, const GridSolve<T>& solve, std::int64_t sweeps);
  /// One sweep with a launch for each of the first `colours`. It does nothing if a check is due.
  static void sweep_per_colour(const Device& device, const GridSolve<T>& solve, int colours);
  static void report(const Device& device, const GridSolve<T>& solve, Result* result);
};

/// Fills `colouring.sorted` and `sorted_labels` from the first `count` runs and labels.
void sort_runs(const Device& device, const Colouring& colouring, std::uint8_t* sorted_labels,
               int count, Vector<std::byte>& scratch);

/// A solve of many worlds, each by a warp or a part of one.
template <class T>
struct WorldsSolve {
  math::BodyState<T> arrays{};
  Colouring colouring{};
  math::Reach* earlier = nullptr;  // for each world: of those before it
  Result* results = nullptr;
};

template <class T>
void solve_worlds(const Device& device, const WorldsSolve<T>& solve, const Goal& goal);

}  // namespace stiction::kernels::cuda
