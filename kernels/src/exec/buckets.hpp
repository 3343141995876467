#pragma once

// Sorting into buckets and reducing each, by any team. The order of every sum is fixed, and no
// bucket is so large that one thread has to walk it.

#include <bit>
#include <cstdint>

#include "exec/prefix_sums.hpp"
#include "stiction/kernels/bodies.hpp"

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

/// A stable radix sort, in which each thread counts and moves a few consecutive items.
struct Sorter {
  struct Keyed {
    std::uint64_t key = 0;
    int item = 0;
  };

  static constexpr int kDigitBits = 4;
  static constexpr int kDigits = 1 << kDigitBits;
  static constexpr int kPiece = 16;

  PrefixSums sums{};
  std::array<Keyed*, 2> buffers{};
  /// By digit, and then by piece.
  int* counts = nullptr;

  /// Its `sums` can scan `most` + 1 values too.
  static Sorter allocate(Arena& arena, std::size_t most) {
    const std::size_t counters = (most / kPiece + 1) * kDigits;
    return {PrefixSums::allocate(arena, counters),
            {arena.take<Keyed>(most), arena.take<Keyed>(most)},
            arena.take<int>(counters)};
  }

  /// The items below `count` by their keys, until the next call. It ends with a barrier.
  template <class Team, class KeyOf>
  STICTION_HD const Keyed* sort(const Team& team, int count, std::uint64_t largest_key,
                                const KeyOf& key_of) const {
    team.for_each(count, [&](int item) {
      buffers[0][item] = {static_cast<std::uint64_t>(key_of(item)), item};
    });
    return sort_first_buffer(team, count, largest_key);
  }

  /// An item whose key is negative is in no bucket. It ends with a barrier.
  template <class Team, class KeyOf>
  STICTION_HD void fill(const Team& team, const Buckets& filled, int buckets, int count,
                        const KeyOf& key_of) const {
    const Keyed* const sorted = sort(team, count, buckets, [&](int item) {
      const int key = key_of(item);
      return key < 0 ? buckets : key;
    });
    team.distribute(count, [&](int at) { filled.items[at] = sorted[at].item; });
    team.for_each(buckets + 1, [&](int bucket) {
      int low = 0;
      for (int high = count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (sorted[middle].key < static_cast<std::uint64_t>(bucket)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      filled.starts[bucket] = low;
    });
  }

 private:
  template <class Team>
  STICTION_HD_RARE const Keyed* sort_first_buffer(const Team& team, int count,
                                                  std::uint64_t largest_key) const {
    const int pieces = (count + kPiece - 1) / kPiece;
    int* const table = counts;
    int side = 0;
    for (int shift = 0; largest_key >> shift != 0; shift += kDigitBits, side ^= 1) {
      const Keyed* const from = buffers[side];
      Keyed* const to = buffers[side ^ 1];
      const auto visit = [=](int piece, auto use) {
        for (int at = piece * kPiece; at < std::min(piece * kPiece + kPiece, count); ++at) {
          const Keyed own = from[at];
          use(own, static_cast<int>(own.key >> shift & (kDigits - 1)));
        }
      };
      team.for_each(pieces, [=](int piece) {
        std::array<int, kDigits> own{};
        visit(piece, [&](const Keyed& /*keyed*/, int digit) { ++own[digit]; });
        for (int digit = 0; digit < kDigits; ++digit) table[digit * pieces + piece] = own[digit];
      });
      sums.scan(team, table, kDigits * pieces);
      team.for_each(pieces, [=](int piece) {
        std::array<int, kDigits> next{};
        for (int digit = 0; digit < kDigits; ++digit) next[digit] = table[digit * pieces + piece];
        visit(piece, [&](const Keyed& keyed, int digit) { to[next[digit]++] = keyed; });
      });
    }
    return buffers[side];
  }
};

}  // namespace stiction::kernels
