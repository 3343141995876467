// Products with a few lines of W at once. A line is a row or a column, whichever is contiguous.
//
// Each instruction set includes this file in its own namespace. Vectors are counted from the start
// of a range, so alignment changes no bit. The last one steps back to end where the range ends, so
// no padding is read.

// Two contacts. Six lines share each load of x or of the sums, and their pointers, weights and
// triangle of products still fit in registers.
inline constexpr int kTileRows = 6;

// The hardware's own prefetch stops at every page, which costs a stream a tenth of its bandwidth.
inline constexpr std::size_t kPrefetchBytes = 2048;

template <class T>
using Lines = std::array<const T*, kTileRows>;

template <class T>
using Tile = std::array<T, kTileRows>;

template <int kCount, class T>
HWY_INLINE Lines<T> lines_from(const DenseProblem<T>& problem, int first) {
  Lines<T> lines{};
  HWY_UNROLL(6)
  for (int k = 0; k < kCount; ++k) lines[k] = problem.matrix + (first + k) * problem.stride;
  return lines;
}

// dot_k = Σ_j lines_k[j] x[j], over a range of at least one vector.
template <int kCount, bool kStreams, class D, class T>
HWY_INLINE Tile<T> dot_vectors(D d, const Lines<T>& lines, const T* x, Range range) {
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  const std::ptrdiff_t last = range.end - lanes;
  std::array<hn::Vec<D>, kCount> sums;
  HWY_UNROLL(6)
  for (int k = 0; k < kCount; ++k) sums[k] = hn::Zero(d);

  constexpr std::ptrdiff_t kAhead = kPrefetchBytes / sizeof(T);
  std::ptrdiff_t j = range.begin;
  for (; j < last; j += lanes) {
    const auto weights = hn::LoadU(d, x + j);
    HWY_UNROLL(6)
    for (int k = 0; k < kCount; ++k) {
      sums[k] = hn::MulAdd(hn::LoadU(d, lines[k] + j), weights, sums[k]);
    }
    if (kStreams && j + kAhead < last) {
      HWY_UNROLL(6)
      for (int k = 0; k < kCount; ++k) {
        platform::prefetch<platform::Cache::second>(lines[k] + j + kAhead);
      }
    }
  }

  const auto weights = hn::IfThenZeroElse(hn::FirstN(d, j - last), hn::LoadU(d, x + last));
  Tile<T> dots{};
  HWY_UNROLL(6)
  for (int k = 0; k < kCount; ++k) {
    const auto sum = hn::MulAdd(hn::LoadU(d, lines[k] + last), weights, sums[k]);
    dots[k] = hn::GetLane(hn::SumOfLanes(d, sum));
  }
  return dots;
}

/// kStreams is for long lines that are unlikely to be in the cache.
template <int kCount, bool kStreams = false, class T>
HWY_INLINE Tile<T> dot_lines(const Lines<T>& lines, const T* x, Range range) {
  const hn::ScalableTag<T> whole;
  if (range.size() >= static_cast<int>(hn::Lanes(whole))) {
    return dot_vectors<kCount, kStreams>(whole, lines, x, range);
  }
  return range.empty() ? Tile<T>{}
                       : dot_vectors<kCount, false>(hn::CappedTag<T, 1>(), lines, x, range);
}

template <int kCount, class D, class T>
HWY_INLINE hn::Vec<D> combine(D d, const Lines<T>& lines, const Tile<T>& weights, const T* sums,
                              std::ptrdiff_t i) {
  auto sum = hn::LoadU(d, sums + i);
  HWY_UNROLL(6)
  for (int k = 0; k < kCount; ++k) {
    sum = hn::MulAdd(hn::LoadU(d, lines[k] + i), hn::Set(d, weights[k]), sum);
  }
  return sum;
}

// sums[i] += Σ_k lines_k[i] weights_k, over a range of at least one vector.
template <int kCount, class D, class T>
HWY_INLINE void add_vectors(D d, const Lines<T>& lines, const Tile<T>& weights, T* sums,
                            Range range) {
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  const std::ptrdiff_t last = range.end - lanes;
  // Taken first, so that the entries which it shares with its neighbour are not added twice.
  const auto last_sums = combine<kCount>(d, lines, weights, sums, last);
  for (std::ptrdiff_t i = range.begin; i < last; i += lanes) {
    hn::StoreU(combine<kCount>(d, lines, weights, sums, i), d, sums + i);
  }
  hn::StoreU(last_sums, d, sums + last);
}

/// Adds the first `count` lines. Each entry takes them one by one and in order, so its bits depend
/// neither on how lines are grouped nor on how the range is cut.
template <int kCount = kTileRows, class T>
HWY_INLINE void add_lines(int count, const Lines<T>& lines, const Tile<T>& weights, T* sums,
                          Range range) {
  if constexpr (kCount > 0) {
    if (count < kCount) return add_lines<kCount - 1>(count, lines, weights, sums, range);
    // Copies, which no store to the sums can alias, stay in registers.
    Lines<T> own_lines{};
    Tile<T> own_weights{};
    HWY_UNROLL(6)
    for (int k = 0; k < kCount; ++k) {
      own_lines[k] = lines[k];
      own_weights[k] = weights[k];
    }
    const hn::ScalableTag<T> whole;
    if (range.size() >= static_cast<int>(hn::Lanes(whole))) {
      add_vectors<kCount>(whole, own_lines, own_weights, sums, range);
    } else {
      add_vectors<kCount>(hn::CappedTag<T, 1>(), own_lines, own_weights, sums, range);
    }
  }
}
