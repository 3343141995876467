#pragma once

// Sorts items into buckets, by any team, within a kernel whose counts the host does not know. The
// order depends on the keys alone.

#include <cstdint>

#include "exec/atomic.hpp"
#include "exec/buckets.hpp"
#include "exec/prefix_sums.hpp"
#include "math/bisection.hpp"

namespace stiction::kernels {

struct Sorter {
  struct alignas(16) Keyed {
    /// An item whose bucket is negative is left out.
    int bucket = 0;
    /// Items of one bucket go by this, which is not negative, and then by their numbers.
    int minor = 0;
    int item = 0;
    /// How many of its bucket were counted before it.
    int arrival = 0;
  };

  PrefixSums sums{};
  std::array<Keyed*, 2> buffers{};
  /// By digit, and then by piece.
  int* counts = nullptr;

  /// For up to `most` items and buckets. Its `sums` can scan `most` + 1 values too.
  static Sorter allocate(Arena& arena, std::size_t most) {
    const std::size_t counters = (most / kPiece + 1) * kDigits;
    return {PrefixSums::allocate(arena, counters),
            {arena.take<Keyed>(most), arena.take<Keyed>(most)},
            arena.take<int>(counters)};
  }

  /// `key_of(item)` gives a bucket and a minor key. Fills `starts` as in Buckets, and returns the
  /// items in order, until the next call. It ends with a barrier.
  template <class Team, class KeyOf>
  STICTION_HD const Keyed* sort(const Team& team, int* starts, int buckets, int count,
                                const KeyOf& key_of) const {
    team.for_each(buckets + 1, [=](int bucket) { starts[bucket] = 0; });
    // With so few buckets, the threads would queue to count them.
    const bool may_rank = count / kMostRanked <= buckets;
    const auto add = [&](Extent& found, int item) {
      const auto [bucket, minor] = key_of(item);
      const int arrival = bucket >= 0 && may_rank ? fetch_add(starts[bucket], 1) : 0;
      buffers[0][item] = {bucket, minor, item, arrival};
      found.merge({arrival + 1, minor});
    };
    const auto extent = team.template reduce<Extent>(count, add);
    if (may_rank && extent.size <= kMostRanked) return rank(team, starts, buckets, count);
    const Keyed* const sorted = sort_by_digits(team, buckets, count, extent.minor);
    team.for_each(buckets + 1, [=](int bucket) {
      starts[bucket] = math::partition_point(
          0, count, [=](int at) { return sorted[at].bucket >= 0 && sorted[at].bucket < bucket; });
    });
    return sorted;
  }

  /// `bucket_of(item)` may be negative. It ends with a barrier.
  template <class Team, class BucketOf>
  STICTION_HD void fill(const Team& team, const Buckets& filled, int buckets, int count,
                        const BucketOf& bucket_of) const {
    const Keyed* const sorted = sort(team, filled.starts, buckets, count, [&](int item) {
      return std::array{bucket_of(item), 0};
    });
    team.for_each(filled.starts[buckets], [&](int at) { filled.items[at] = sorted[at].item; });
  }

 private:
  /// In a larger bucket, comparing each item with every other costs more than a radix sort.
  static constexpr int kMostRanked = 256;

  static constexpr int kDigitBits = 4;
  static constexpr int kDigits = 1 << kDigitBits;
  static constexpr int kPiece = 16;

  /// The largest size of a bucket, and the largest minor key.
  struct Extent {
    int size = 0;
    int minor = 0;

    STICTION_HD void merge(const Extent& other) {
      *this = {std::max(size, other.size), std::max(minor, other.minor)};
    }
  };

  template <class Team>
  STICTION_HD_RARE const Keyed* rank(const Team& team, int* starts, int buckets, int count) const {
    sums.scan(team, starts, buckets + 1);
    Keyed* const sorted = buffers[0];
    Keyed* const arrived = buffers[1];
    team.for_each(count, [=](int item) {
      const Keyed own = sorted[item];
      if (own.bucket >= 0) arrived[starts[own.bucket] + own.arrival] = own;
    });
    team.for_each(starts[buckets], [=](int index) {
      const Keyed own = arrived[index];
      int place = starts[own.bucket];
      for (int at = place, end = starts[own.bucket + 1]; at < end; ++at) {
        const Keyed other = arrived[at];
        place +=
            (other.minor == own.minor ? other.item < own.item : other.minor < own.minor) ? 1 : 0;
      }
      sorted[place] = own;
    });
    return sorted;
  }

  /// A stable radix sort, in which each thread counts and moves a few consecutive items.
  template <class Team>
  [[nodiscard]] STICTION_HD_RARE const Keyed* sort_by_digits(const Team& team, int buckets,
                                                             int count, int largest_minor) const {
    const auto key_of = [=](const Keyed& own) {
      return (largest_minor + std::uint64_t{1}) * (own.bucket < 0 ? buckets : own.bucket) +
             own.minor;
    };
    const std::uint64_t largest_key = key_of({-1, largest_minor});
    const int pieces = (count + kPiece - 1) / kPiece;
    int* const table = counts;
    int side = 0;
    for (int shift = 0; largest_key >> shift != 0; shift += kDigitBits, side ^= 1) {
      const Keyed* const from = buffers[side];
      Keyed* const to = buffers[side ^ 1];
      const auto visit = [=](int piece, auto use) {
        for (int at = piece * kPiece; at < std::min(piece * kPiece + kPiece, count); ++at) {
          const Keyed own = from[at];
          use(own, static_cast<int>(key_of(own) >> shift & (kDigits - 1)));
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
