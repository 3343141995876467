// A vector of neighbouring entries of one row. simd.cpp includes this for each instruction set.

template <int kMostLanes>
struct Lanes {
  using Tag = hn::CappedTag<double, kMostLanes>;
  using Vec = hn::Vec<Tag>;
  static constexpr Tag kTag{};
  static constexpr int kCount = hn::MaxLanes(kTag);

  static HWY_INLINE Vec zero() { return hn::Zero(kTag); }
  static HWY_INLINE Vec all(double value) { return hn::Set(kTag, value); }
  static HWY_INLINE Vec load(const double* from) { return hn::LoadU(kTag, from); }
  static HWY_INLINE void store(Vec v, double* to) { hn::StoreU(v, kTag, to); }
  static HWY_INLINE double sum(Vec v) { return hn::GetLane(hn::SumOfLanes(kTag, v)); }

  /// One lane's value in all of them.
  static HWY_INLINE Vec broadcast(Vec v, int lane) {
    if constexpr (kCount == 1) {
      return v;
    } else {
      const auto lanes = hn::Set(hn::RebindToSigned<Tag>(), lane);
      return hn::TableLookupLanes(v, hn::IndicesFromVec(kTag, lanes));
    }
  }

  /// Puts zeros in the other lanes.
  static HWY_INLINE Vec after(int lane, Vec v) {
    return hn::IfThenZeroElse(hn::FirstN(kTag, lane + 1), v);
  }

  /// Puts one lane of `from` into `v`.
  static HWY_INLINE Vec with_lane(int lane, Vec from, Vec v) {
    return hn::IfThenElse(hn::Eq(hn::Iota(kTag, 0), all(lane)), from, v);
  }

  /// Of kCount vectors. Each round exchanges the blocks beside the diagonal of one size.
  static HWY_INLINE void transpose([[maybe_unused]] Vec* rows) {
    if constexpr (kCount > 1) {
      const hn::RebindToSigned<Tag> integers;
      HWY_UNROLL(3)
      for (int size = 1; size < kCount; size *= 2) {
        const auto bit = hn::Set(integers, size);
        const auto partners = hn::IndicesFromVec(kTag, hn::Xor(hn::Iota(integers, 0), bit));
        const auto is_later = hn::RebindMask(kTag, hn::TestBit(hn::Iota(integers, 0), bit));
        HWY_UNROLL(8)
        for (int i = 0; i < kCount; ++i) {
          if ((i & size) != 0) continue;
          const Vec upper = rows[i];
          const Vec lower = rows[i + size];
          rows[i] = hn::IfThenElse(is_later, hn::TableLookupLanes(lower, partners), upper);
          rows[i + size] = hn::IfThenElse(is_later, lower, hn::TableLookupLanes(upper, partners));
        }
      }
    }
  }

  /// The first column of the vector that holds this one.
  static constexpr int start_of(int column) { return column & -kCount; }
};

using Wide = Lanes<kRowGrain>;
using Narrow = Lanes<1>;

template <int kValue>
using Constant = std::integral_constant<int, kValue>;

/// The rows that stay in the first cache while their columns are taken in turn.
constexpr int kCachedRows = 8 * kTileRows;

/// Calls `work(Constant<rows>, first_row)` for tiles that cover the rows.
template <class Work>
HWY_INLINE void for_each_tile(Range rows, const Work& work) {
  int row = rows.begin;
  for (; row + kTileRows <= rows.end; row += kTileRows) work(Constant<kTileRows>(), row);
  if (row + kTileRows / 2 <= rows.end) {
    work(Constant<kTileRows / 2>(), row);
    row += kTileRows / 2;
  }
  for (; row < rows.end; ++row) work(Constant<1>(), row);
}
