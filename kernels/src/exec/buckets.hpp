#pragma once

// Reductions over buckets of items, by any team. The order of every sum is fixed, and no
// bucket is so large that one thread has to walk it.

#include <algorithm>
#include <array>
#include <bit>

#include "exec/arena.hpp"

namespace stiction::kernels {

/// The items of each bucket, in ascending order.
struct Buckets {
  /// One more than there are buckets.
  int* starts = nullptr;
  int* items = nullptr;

  static Buckets allocate(Arena& arena, std::size_t buckets, std::size_t most_items) {
    return {arena.take<int>(buckets + 1), arena.take<int>(most_items)};
  }

  [[nodiscard]] STICTION_HD int size_of(int bucket) const {
    return starts[bucket + 1] - starts[bucket];
  }

  /// Sums `term(item)`, which is made of doubles, over each bucket that is `wanted`, and calls
  /// `take(value, bucket, sum)`. It returns as Team::accumulate does.
  template <class Value, class Team, class Wanted, class Term, class Take>
  // NOLINTNEXTLINE(modernize-use-nodiscard): most passes gather Nothing.
  STICTION_HD Value sum(const Team& team, int buckets, Wanted wanted, Term term, Take take) const {
    using Sum = decltype(term(0));
    using Numbers = std::array<double, sizeof(Sum) / sizeof(double)>;
    const int* const firsts = starts;
    const int* const all = items;
    const auto part = [=](int bucket, int rank, int size) {
      Numbers total{};
      for (int at = firsts[bucket] + rank; at < firsts[bucket + 1]; at += size) {
        const auto own = std::bit_cast<Numbers>(term(all[at]));
        for (std::size_t k = 0; k < own.size(); ++k) total[k] += own[k];
      }
      return total;
    };
    return team.template accumulate_sums<Value>(
        {buckets, std::max(firsts[buckets] / std::max(buckets, 1), 1)},
        [=](int bucket) { return wanted(bucket) ? firsts[bucket + 1] - firsts[bucket] : -1; }, part,
        [=](Value& value, int bucket, const Numbers& total) {
          take(value, bucket, std::bit_cast<Sum>(total));
        });
  }

  static constexpr int kTile = 8;

  /// The values that `reduce` needs room for.
  static std::size_t tiles_for(std::size_t most_items) { return most_items / (kTile - 1) + 1; }

  /// Calls `add(value, item)` for each item, and `take(bucket, value)` with the merged values of
  /// each bucket. It ends with a barrier.
  ///
  /// Aligned tiles of kTile, kTile², … places are merged first, whichever buckets they span. A
  /// bucket then takes the few largest tiles that lie within it.
  template <class Team, class Value, class Add, class Take>
  STICTION_HD void reduce(const Team& team, int buckets, Value* tiles, Add add, Take take) const {
    const int count = starts[buckets];
    const Value* below = nullptr;
    Value* level = tiles;
    for (int size = count / kTile; size > 0; size /= kTile) {
      team.for_each(size, [&](int tile) {
        Value value{};
        for (int at = tile * kTile; at < (tile + 1) * kTile; ++at) {
          below == nullptr ? add(value, items[at]) : value.merge(below[at]);
        }
        level[tile] = value;
      });
      below = level;
      level += size;
    }
    team.for_each(buckets, [&](int bucket) {
      Value value{};
      for (int at = starts[bucket], end = starts[bucket + 1]; at < end;) {
        int span = 1;
        const Value* own = tiles;
        while (span <= (end - at) / kTile && at % (span * kTile) == 0) {
          if (span > 1) own += count / span;
          span *= kTile;
        }
        span == 1 ? add(value, items[at]) : value.merge(own[at / span]);
        at += span;
      }
      take(bucket, value);
    });
  }
};

}  // namespace stiction::kernels
