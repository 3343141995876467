#pragma once

// The launches behind the CUDA sparse sweeper. Each only queues work on the device's stream.

#include <array>
#include <cstdint>

#include "exec/grid_partials.hpp"
#include "exec/versioned_slot.hpp"
#include "operators/sparse.hpp"
#include "stiction/kernels/device.hpp"

namespace stiction::kernels::cuda {

// Each step can be undone, so no two contacts tie. Without the scrambling, each link of a chain
// would wait for the one before.
STICTION_HD std::uint32_t colouring_priority(int contact) {
  constexpr std::uint32_t kGoldenRatio = 0x9E37'79B1;
  const std::uint32_t once = static_cast<std::uint32_t>(contact) * kGoldenRatio;
  return (once ^ once >> 15) * kGoldenRatio;
}

/// A contact and its blocks, so that one load finds both.
struct alignas(16) RowVisit {
  int contact = 0;
  math::Blocks blocks{};
};

/// Numbers of rows. Some lanes of a warp take a short row, and a whole thread block a long one.
struct RowCounts {
  int short_rows = 0;
  int long_rows = 0;

  [[nodiscard]] STICTION_HD int total() const { return short_rows + long_rows; }
};

/// What the colouring knows of one contact.
struct Vertex {
  int first_reader = 0;
  int readers = 0;  // the rows that read it and choose before it, but that it does not read
  int place = 0;    // among the short or the long rows of its colour
};

struct ColouringTotals {
  int readers = 0;
  int colours = 0;
  RowCounts rows{};
};

/// Each array has an entry for each contact, but `readers` has one for each block.
struct RowColouring {
  Vertex* vertices = nullptr;
  int* readers = nullptr;
  /// The contacts in the order in which they choose.
  int* queue = nullptr;
  int* colours = nullptr;
  /// The rows up to and including each colour.
  RowCounts* ends = nullptr;
  /// Short rows by colour from the front, and long rows by colour from the back.
  RowVisit* order = nullptr;
  ColouringTotals* totals = nullptr;
};

/// Fills `colouring.queue`.
void queue_by_priority(Arena& arena, const RowColouring& colouring, int contacts);

/// A contact's impulse, with the number of sweeps that it has had in a launch; see
/// dataflow_sweep.cuh.
template <class T>
using ImpulseSlot = VersionedSlot<std::array<T, 3>, 16>;

/// A started solve, all of it in device memory.
template <class T>
struct SparseSolve {
  SparseProblem<T> problem{};
  math::Islands islands{};
  RowColouring colouring{};
  T* x = nullptr;
  /// For even sweeps, and then for odd ones.
  ImpulseSlot<T>* slots = nullptr;
  math::Coulomb<T>* laws = nullptr;
  /// Of each contact, and summed in the caller's order, since that within a colour is not fixed.
  double* squared_steps = nullptr;
  double* products = nullptr;
  SolveState* state = nullptr;
  GridPartials* partials = nullptr;
  int thread_blocks = 1;

  [[nodiscard]] STICTION_HD ImpulseSlot<T>& slot(int contact, std::uint32_t sweep) const {
    return slots[static_cast<int>(sweep % 2) * problem.contacts + contact];
  }
};

template <class T>
struct SparseGrid {
  /// As many as fill a multiprocessor's registers, since fewer blocks make a quicker barrier.
  static constexpr int kThreads = 4096 / sizeof(T);

  /// Validates and colours.
  static void start(const Device& device, const SparseSolve<T>& solve,
                    const StopCriteria& criteria);
  static void check(const Device& device, const SparseSolve<T>& solve, Sweeper::When when);
  /// Queues up to `sweeps` sweeps, which all run in one kernel.
  static void run(const Device& device, const SparseSolve<T>& solve, std::int64_t sweeps);
  /// One sweep, with a launch for each of the first `colours` and one for the rest. It does nothing
  /// if a check is due.
  static void sweep_per_colour(const Device& device, const SparseSolve<T>& solve, int colours);
};

}  // namespace stiction::kernels::cuda
