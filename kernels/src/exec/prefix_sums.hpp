#pragma once

#include <array>

#include "exec/arena.hpp"

namespace stiction::kernels {

/// An exclusive scan by any team, within a kernel whose counts the host does not know.
struct PrefixSums {
  static constexpr int kRadix = 16;
  static constexpr int kMostLevels = 10;

  /// The sums of each kRadix values, then of each kRadix of those, and so on.
  int* partials = nullptr;

  static PrefixSums allocate(Arena& arena, std::size_t most) {
    return {arena.take<int>(most / (kRadix - 1) + kMostLevels)};
  }

  /// Replaces each value by the sum of those before it, and returns the total. A barrier must have
  /// come since the values were written, and it ends with one.
  template <class Team>
  STICTION_HD_RARE int scan(const Team& team, int* values, int count) const {
    if (count == 0) return 0;
    std::array<int*, kMostLevels> arrays{values};
    std::array<int, kMostLevels> counts{count};
    int top = 0;
    for (int* next = partials; top == 0 || counts[top] > 1; next += counts[top]) {
      const int* const below = arrays[top];
      const int end = counts[top++];
      arrays[top] = next;
      counts[top] = (end + kRadix - 1) / kRadix;
      team.for_each(counts[top], [=](int piece) {
        int sum = 0;
        for (const int own : load(below, piece, end)) sum += own;
        next[piece] = sum;
      });
    }
    const int total = *arrays[top];
    for (int level = top; level > 0; --level) {
      const int* const firsts = level == top ? nullptr : arrays[level];
      int* const below = arrays[level - 1];
      const int end = counts[level - 1];
      team.for_each(counts[level], [=](int piece) {
        int sum = firsts == nullptr ? 0 : firsts[piece];
        const std::array<int, kRadix> own = load(below, piece, end);
        for (int k = 0; k < kRadix; sum += own[k++]) {
          if (piece * kRadix + k < end) below[piece * kRadix + k] = sum;
        }
      });
    }
    return total;
  }

  /// Numbers the indices that are kept, in their order, and returns how many there are. `places`
  /// has room for `count` + 1, and an index is kept if the next one's place is higher.
  template <class Team, class Keeps>
  STICTION_HD int number(const Team& team, int count, int* places, const Keeps& keeps) const {
    team.for_each(count + 1, [&](int index) { places[index] = index < count && keeps(index); });
    return scan(team, places, count + 1);
  }

 private:
  /// All at once, since a GPU would wait for each load that followed a store.
  static STICTION_HD std::array<int, kRadix> load(const int* values, int piece, int end) {
    std::array<int, kRadix> own{};
    for (int k = 0; k < kRadix; ++k) {
      own[k] = piece * kRadix + k < end ? values[piece * kRadix + k] : 0;
    }
    return own;
  }
};

}  // namespace stiction::kernels
