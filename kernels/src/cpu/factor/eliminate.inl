// Eliminates the columns of a panel that has had all its updates. simd.cpp includes this for each
// instruction set. It substitutes, since an inverse of the diagonal block would lose accuracy.

/// Leaves U₁₁ above the diagonal of `a`, and L₁₁ᵀ and U₁₁ᵀ in `turned`. Of a symmetric block, where
/// those are one array, it reads only the upper triangle. Returns false at a bad pivot.
template <class L>
HWY_INLINE bool factor_diagonal_block(double* a, double* turned, int width, int stride,
                                      double* inverse_pivots) {
  const bool is_symmetric = a == turned;
  for (int k = 0; k < width; ++k) {
    double* row = a + k * stride;
    const double inverse = inverse_pivots[k] = 1 / row[k];
    if (!std::isfinite(inverse) || inverse == 0) return false;
    const double* column = is_symmetric ? row : a + k;
    const int step = is_symmetric ? 1 : stride;
    const int first = L::start_of(k + 1);
    for (int j = first; j < width; j += L::kCount) {
      auto u = hn::Mul(L::load(row + j), L::all(inverse));
      if (j <= k) u = L::after(k - j, u);
      const int end = is_symmetric ? std::min(j + L::kCount, width) : width;
      for (int i = k + 1; i < end; ++i) {
        double* place = a + i * stride + j;
        L::store(hn::NegMulAdd(L::all(column[i * step]), u, L::load(place)), place);
      }
    }
  }
  for (int k = 0; k < width; ++k) {
    const double inverse = inverse_pivots[k];
    for (int i = k + 1; i < width; ++i) {
      if (!is_symmetric) turned[k * stride + i] = a[i * stride + k] * inverse;
      turned[i * stride + k] = a[k * stride + i] *= inverse;
    }
  }
  for (int k = width; k < stride; ++k) inverse_pivots[k] = 0;
  return true;
}

/// xⱼ ← xⱼ − Σ xₖ tₖⱼ over k < j, for the vector of columns from `first` in a tile of rows.
template <class L, int kRows>
HWY_INLINE void divide_tile(double* x, const double* t, int first, int width,
                            std::ptrdiff_t stride) {
  typename L::Vec rest[kRows];  // NOLINT(modernize-avoid-c-arrays): std::array is slow at -Og.
  HWY_UNROLL(6)
  for (int i = 0; i < kRows; ++i) rest[i] = L::load(x + i * stride + first);
  t += first;
  for (int k = 0; k < first; ++k, t += stride) {
    const auto row = L::load(t);
    HWY_UNROLL(6)
    for (int i = 0; i < kRows; ++i)
      rest[i] = hn::NegMulAdd(L::all(x[i * stride + k]), row, rest[i]);
  }
  HWY_UNROLL(8)
  for (int lane = 0; lane < L::kCount - 1; ++lane) {
    if (first + lane + 1 >= width) break;
    const auto row = L::after(lane, L::load(t + lane * stride));
    HWY_UNROLL(6)
    for (auto& v : rest) v = hn::NegMulAdd(L::broadcast(v, lane), row, v);
  }
  HWY_UNROLL(6)
  for (int i = 0; i < kRows; ++i) L::store(rest[i], x + i * stride + first);
}

/// X ← X T⁻¹ for the rows below, where T is the unit upper triangle of the diagonal block.
template <class L>
HWY_NOINLINE STICTION_FLATTEN void divide_rows(double* top, int width, int stride, int height) {
  double* below = top + width * stride;
  for (int begin = 0; begin < height; begin += kCachedRows) {
    const Range rows{begin, std::min(begin + kCachedRows, height)};
    for (int first = 0; first < width; first += L::kCount) {
      for_each_tile(rows, [&](auto tile, int row) HWY_ATTR {
        divide_tile<L, tile()>(below + row * stride, top, first, width, stride);
      });
    }
  }
}

template <class L>
HWY_INLINE bool eliminate(const Factors& factors, const Panel& panel) {
  double* lower = factors.lower + panel.values;
  double* upper = factors.upper + panel.values;
  if (!factor_diagonal_block<L>(lower, upper, panel.width, panel.stride,
                                factors.inverse_pivots + panel.first)) {
    return false;
  }
  if (panel.width == 1) return true;
  divide_rows<L>(lower, panel.width, panel.stride, panel.height);
  if (upper != lower) divide_rows<L>(upper, panel.width, panel.stride, panel.height);
  return true;
}
