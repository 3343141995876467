#pragma once

#include <cstddef>
#include <cstdint>

#include "exec/grid_partials.hpp"
#include "exec/versioned_slot.hpp"
#include "methods/pdhg/measure.hpp"
#include "pdhg/slices.hpp"
#include "stiction/kernels/device.hpp"

namespace stiction::kernels::cuda {

/// One word holds the whole value, since a second load would slow a large halo by a fifth.
template <class T>
using PdhgSlot = VersionedSlot<T, 2 * sizeof(T)>;

/// The rows or the columns of a program, in device memory.
template <class T>
struct PdhgSide {
  math::PdhgVectors<T> vectors{};
  int lines = 0;
  /// Every lower bound is 0 and every upper one infinite, so neither need be read.
  bool nonnegative = false;

  const LineSlice* slices = nullptr;
  int slice_count = 0;
  const int* indices = nullptr;
  const T* values = nullptr;
  /// The sum of each slice that is a piece of a line.
  PdhgSlot<T>* pieces = nullptr;

  // Only for an exchange of halos. Block b has the slices from cuts[b], and its halo lists the
  // other side's lines that they read. `indices` then point into the halo.
  PdhgSlot<T>* slots = nullptr;
  const int* cuts = nullptr;
  const int* halo_starts = nullptr;
  const int* halo = nullptr;
  /// Where in shared memory the halo's values begin.
  int halo_offset = 0;
};

/// What a launch leaves for the host, and for the next launch.
struct PdhgReport {
  PdhgState state{};
  std::uint32_t turn = 0;
  bool begun = false;
  /// A thread gave up a wait, so the vectors mean nothing.
  int expired = 0;
};

template <class T>
struct PdhgSolve {
  PdhgSide<T> x{};
  PdhgSide<T> y{};
  GridPartials* partials = nullptr;
  PdhgReport* report = nullptr;

  bool by_halos = false;
  int blocks = 1;
  std::size_t shared_bytes = 0;
};

/// What a card holds at once.
struct PdhgResidency {
  int halo_blocks = 0;
  int streaming_blocks = 0;
  std::size_t halo_bytes = 0;
};

template <class T>
struct PdhgGrid {
  static constexpr int kLanes = 32;
  static constexpr int kWarps = 16;

  static PdhgResidency residency(const Device& device);

  /// Queues up to `iterations` iterations after `last`, with their checks, as one kernel.
  static void run(const Device& device, const PdhgSolve<T>& solve, const PdhgReport& last,
                  std::int64_t iterations);
};

/// Each queues a kernel on the current card.
template <class T>
struct PdhgPacking {
  static void scatter(const Device& device, const Placement<T>* placements, int count,
                      PdhgSlots<T> columns, PdhgSlots<T> rows);

  /// For a side whose halos have been found for so many blocks. The padding's negative indices
  /// become 0, and with `by_halos` the others come to point into the halos.
  static void settle_indices(const Device& device, const PdhgSide<T>& side, int* indices,
                             int blocks, bool by_halos);
};

}  // namespace stiction::kernels::cuda
