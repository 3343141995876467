#pragma once

#include <cstdint>
#include <limits>

#include "math/bisection.hpp"
#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels::math {

/// The index of `value` in an ascending array that holds it.
STICTION_HD int index_in(const int* values, int count, int value) {
  return partition_point(0, count - 1, [=](int at) { return values[at] < value; });
}

/// For work that nothing breaks off, such as a GPU's.
struct Uninterrupted {
  static STICTION_HD bool has_passed() { return false; }
};

/// Whether to leave out work on so many entries. Only much is worth a look at the clock.
template <class Interruption>
STICTION_HD bool breaks_off(std::int64_t entries, const Interruption& interruption) {
  constexpr int kWorthALook = 512;
  return entries > kWorthALook && interruption.has_passed();
}

/// The pattern of a square matrix of dense blocks. It is symmetric, and has every diagonal block.
/// The values lie block after block, and each block row by row.
struct BlockPattern {
  int nodes = 0;
  int* widths = nullptr;
  /// These two have one more entry than there are nodes.
  int* first_rows = nullptr;
  int* starts = nullptr;
  /// Of each block: its column, and its first value. The end of the values follows.
  int* neighbours = nullptr;
  std::int64_t* offsets = nullptr;

  [[nodiscard]] STICTION_HD int rows() const { return first_rows[nodes]; }
  [[nodiscard]] STICTION_HD int blocks() const { return starts[nodes]; }
  [[nodiscard]] STICTION_HD std::int64_t values() const { return offsets[blocks()]; }

  [[nodiscard]] STICTION_HD std::int64_t offset_of(int row, int column) const {
    if (starts[row + 1] - starts[row] == nodes) return offsets[starts[row] + column];
    return offsets[starts[row] +
                   index_in(neighbours + starts[row], starts[row + 1] - starts[row], column)];
  }

  /// Makes the rest from `nodes` and `widths`, on one thread. `for_each_edge(visit)` calls
  /// `visit(a, b)` in any order, and may repeat an edge. Returns false if it does not fit, or is
  /// interrupted.
  template <class Memory, class ForEachEdge, class Interruption>
  [[nodiscard]] STICTION_HD bool build(Memory& memory, const ForEachEdge& for_each_edge,
                                       const Interruption& interruption) {
    int* ends = nullptr;
    int* last_seen = nullptr;
    for (int** array : {&first_rows, &starts, &ends, &last_seen}) memory.provide(*array, nodes + 1);
    if (!memory.fits()) return false;

    // Each node first lists its neighbours as they come, and itself.
    std::int64_t listed = nodes;
    for (int node = 0; node < nodes; ++node) ends[node] = 1;
    for_each_edge([&](int a, int b) {
      listed += 2;
      if (listed > kMostListed) return;
      ++ends[a];
      ++ends[b];
    });
    if (listed > kMostListed || interruption.has_passed()) return false;
    int* lists = nullptr;
    memory.provide(lists, listed);
    if (!memory.fits()) return false;
    for (int node = 0, first = 0; node < nodes; ++node) {
      const int count = ends[node];
      lists[first] = node;
      ends[node] = first + 1;
      first += count;
    }
    for_each_edge([&](int a, int b) {
      lists[ends[a]++] = b;
      lists[ends[b]++] = a;
    });
    if (interruption.has_passed()) return false;
    if (!transpose(memory, lists, ends, last_seen, interruption)) return false;

    first_rows[0] = 0;
    offsets[0] = 0;
    for (int node = 0; node < nodes; ++node) {
      if (breaks_off(starts[node + 1] - starts[node], interruption)) return false;
      first_rows[node + 1] = first_rows[node] + widths[node];
      for (int at = starts[node]; at < starts[node + 1]; ++at) {
        offsets[at + 1] = offsets[at] + std::int64_t{widths[node]} * widths[neighbours[at]];
      }
    }
    return true;
  }

 private:
  static constexpr int kMostListed = std::numeric_limits<int>::max();

  /// The transpose of the lists is the same pattern, in order, and with repeats side by side.
  template <class Memory, class Interruption>
  [[nodiscard]] STICTION_HD bool transpose(Memory& memory, const int* lists, const int* ends,
                                           int* last_seen, const Interruption& interruption) {
    const auto for_each_block = [&](auto visit) {
      for (int node = 0; node < nodes; ++node) last_seen[node] = -1;
      for (int column = nodes - 1; column >= 0; --column) {
        const int first = column > 0 ? ends[column - 1] : 0;
        if (breaks_off(ends[column] - first, interruption)) return;
        for (int at = first; at < ends[column]; ++at) {
          if (last_seen[lists[at]] != column) visit(lists[at], column);
          last_seen[lists[at]] = column;
        }
      }
    };
    for (int node = 0; node <= nodes; ++node) starts[node] = 0;
    for_each_block([&](int row, int /*column*/) { ++starts[row]; });
    for (int node = 0; node < nodes; ++node) starts[node + 1] += starts[node];
    memory.provide(neighbours, blocks());
    memory.provide(offsets, blocks() + 1);
    if (!memory.fits()) return false;
    for_each_block([&](int row, int column) { neighbours[--starts[row]] = column; });
    return !interruption.has_passed();
  }
};

}  // namespace stiction::kernels::math
