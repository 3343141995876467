// Moves records, one for each lane, into and out of a structure of vectors. Each instruction set
// includes this file in its own namespace, after wide.inl.
//
// The records are read 16 bytes at a time and transposed, which takes a quarter of the
// instructions of a copy number by number.

/// The first field of each lane's record.
template <class V, class T>
using Records = std::array<T*, V::kLanes>;

template <class T>
constexpr int kPerBlock = 16 / sizeof(T);

#if HWY_TARGET != HWY_SCALAR

/// Each 16-byte block of the vector comes from the record of its first lane.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_blocks(D d, const T* const* records, int field) {
  if constexpr (hn::MaxLanes(D()) == kPerBlock<T>) {
    return hn::LoadU(d, *records + field);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, records + hn::MaxLanes(half), field),
                       load_blocks(half, records, field));
  }
}

template <class D, class T>
HWY_INLINE void store_blocks(D d, hn::Vec<D> blocks, T* const* records, int field) {
  if constexpr (hn::MaxLanes(D()) == kPerBlock<T>) {
    hn::StoreU(blocks, d, *records + field);
  } else {
    const hn::Half<D> half;
    store_blocks(half, hn::LowerHalf(half, blocks), records, field);
    store_blocks(half, hn::UpperHalf(half, blocks), records + hn::MaxLanes(half), field);
  }
}

/// Transposes within each 16-byte block, by one or two perfect shuffles.
template <class D, std::size_t kRows>
HWY_INLINE void transpose_blocks(D d, std::array<hn::Vec<D>, kRows>& rows) {
  for (std::size_t round = 1; round < kRows; round *= 2) {
    const std::array<hn::Vec<D>, kRows> before = rows;
    for (std::size_t k = 0; k < kRows / 2; ++k) {
      rows[2 * k] = hn::InterleaveLower(d, before[k], before[k + kRows / 2]);
      rows[2 * k + 1] = hn::InterleaveUpper(d, before[k], before[k + kRows / 2]);
    }
  }
}

#endif

/// Fills the `kFields` vectors from `first` on. Records of float may fill vectors of double.
template <int kFields, class U, class T>
HWY_INLINE void gather(const Records<Wide<U>, const T>& records, Wide<U>& first) {
  constexpr int kLanes = Wide<U>::kLanes;
  auto* const to = reinterpret_cast<U*>(&first);
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kLanes >= kPerBlock<T>) {
    const hn::ScalableTag<U> wide;
    const hn::Rebind<T, decltype(wide)> d;
    HWY_UNROLL(16)
    for (int next = 0; next < kFields; next += kPerBlock<T>) {
      // The last block overlaps the one before, rather than leave the record.
      const int field = std::min(next, kFields - kPerBlock<T>);
      std::array<hn::Vec<decltype(d)>, kPerBlock<T>> rows;
      for (int k = 0; k < kPerBlock<T>; ++k) rows[k] = load_blocks(d, &records[k], field);
      transpose_blocks(d, rows);
      for (int k = 0; k < kPerBlock<T>; ++k) {
        if constexpr (std::is_same_v<T, U>) {
          hn::Store(rows[k], wide, to + (field + k) * kLanes);
        } else {
          hn::Store(hn::PromoteTo(wide, rows[k]), wide, to + (field + k) * kLanes);
        }
      }
    }
    return;
  }
#endif
  for (int field = 0; field < kFields; ++field) {
    for (int lane = 0; lane < kLanes; ++lane) to[field * kLanes + lane] = records[lane][field];
  }
}

template <int kFields, class T>
HWY_INLINE void scatter(const Wide<T>& first, const Records<Wide<T>, T>& records) {
  const auto* const from = reinterpret_cast<const T*>(&first);
#if HWY_TARGET == HWY_SCALAR
  std::copy_n(from, kFields, records[0]);
#else
  const hn::ScalableTag<T> d;
  HWY_UNROLL(16)
  for (int next = 0; next < kFields; next += kPerBlock<T>) {
    const int field = std::min(next, kFields - kPerBlock<T>);
    std::array<hn::Vec<decltype(d)>, kPerBlock<T>> rows;
    for (int k = 0; k < kPerBlock<T>; ++k) {
      rows[k] = hn::Load(d, from + (field + k) * Wide<T>::kLanes);
    }
    transpose_blocks(d, rows);
    for (int k = 0; k < kPerBlock<T>; ++k) store_blocks(d, rows[k], &records[k], field);
  }
#endif
}

/// Which element of an array each lane takes. One that is negative reads zeros and writes nowhere.
template <class V>
using Indices = std::array<int, V::kLanes>;

template <class V, class Struct>
constexpr int kFieldsOf = sizeof(Struct) / sizeof(V);

/// Reads consecutive vectors from each lane's element of an array, `offset` numbers into it.
template <int kFields, class T, class V, class Element>
HWY_INLINE void read_fields(const Element* array, const Indices<V>& indices, V& first,
                            std::size_t offset) {
  static constexpr std::array<T, kFields> kZeros{};
  Records<V, const T> records;
  for (int lane = 0; lane < V::kLanes; ++lane) {
    records[lane] = indices[lane] < 0 ? kZeros.data()
                                      : reinterpret_cast<const T*>(array + indices[lane]) + offset;
  }
  gather<kFields>(records, first);
}

/// The same into a struct of vectors V, from numbers T.
template <class T, class V, class Struct, class Element>
HWY_INLINE void read(const Element* array, const Indices<V>& indices, Struct& into,
                     std::size_t offset = 0) {
  read_fields<kFieldsOf<V, Struct>, T>(array, indices, reinterpret_cast<V&>(into), offset);
}

template <class T, class Struct, class Element>
HWY_INLINE void write(const Struct& from, const Indices<Wide<T>>& indices, Element* array) {
  std::array<T, kFieldsOf<Wide<T>, Struct>> nowhere;
  Records<Wide<T>, T> records;
  for (int lane = 0; lane < Wide<T>::kLanes; ++lane) {
    records[lane] =
        indices[lane] < 0 ? nowhere.data() : reinterpret_cast<T*>(array + indices[lane]);
  }
  scatter<kFieldsOf<Wide<T>, Struct>>(reinterpret_cast<const Wide<T>&>(from), records);
}
