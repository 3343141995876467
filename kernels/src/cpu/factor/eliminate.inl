// Eliminates the columns of a panel that has had all its updates. simd.cpp includes this for each
// instruction set. It substitutes, since an inverse of the diagonal block would lose accuracy.

/// Gives the eliminated triangles their unit diagonals, and writes their transposes.
HWY_INLINE void scale_and_mirror(double* a, double* turned, int width, int stride,
                                 double* inverse_pivots) {
  const bool is_symmetric = a == turned;
  for (int k = 0; k < width; ++k) {
    const double inverse = inverse_pivots[k];
    for (int i = k + 1; i < width; ++i) {
      if (!is_symmetric) turned[k * stride + i] = a[i * stride + k] *= inverse;
      turned[i * stride + k] = a[k * stride + i] *= inverse;
    }
  }
  for (int k = width; k < stride; ++k) inverse_pivots[k] = 0;
}

/// Leaves L₁₁ and U₁₁ in `a`, and their transposes in `turned`. Of a symmetric block, where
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
  scale_and_mirror(a, turned, width, stride, inverse_pivots);
  return true;
}

/// The same in registers, for a block whose rows are one vector.
template <class L>
HWY_INLINE bool factor_small_block(double* a, double* turned, int width, double* inverse_pivots) {
  const bool is_symmetric = a == turned;
  typename L::Vec rows[L::kCount];  // NOLINT(modernize-avoid-c-arrays): std::array is slow at -Og.
  HWY_UNROLL(8)
  for (int i = 0; i < L::kCount; ++i) rows[i] = i < width ? L::load(a + i * L::kCount) : L::zero();
  auto inverses = L::zero();
  HWY_UNROLL(8)
  for (int k = 0; k < L::kCount; ++k) {
    if (k == width) break;
    const auto row = rows[k];
    const auto inverse = hn::Div(L::all(1), L::broadcast(row, k));
    const auto u = hn::Mul(L::after(k, row), inverse);
    HWY_UNROLL(8)
    for (int i = k + 1; i < L::kCount; ++i) {
      const auto factor = is_symmetric ? L::broadcast(row, i) : L::broadcast(rows[i], k);
      rows[i] = hn::NegMulAdd(factor, u, rows[i]);
    }
    rows[k] = hn::IfThenElse(hn::FirstN(L::kTag, k), hn::Mul(row, inverses), u);
    inverses = L::with_lane(k, inverse, inverses);
  }
  L::store(inverses, inverse_pivots);
  typename L::Vec columns[L::kCount];  // NOLINT(modernize-avoid-c-arrays)
  HWY_UNROLL(8)
  for (int i = 0; i < L::kCount; ++i) columns[i] = rows[i];
  L::transpose(columns);
  HWY_UNROLL(8)
  for (int i = 0; i < L::kCount; ++i) {
    if (i == width) break;
    if (is_symmetric) rows[i] = hn::IfThenElse(hn::FirstN(L::kTag, i), columns[i], rows[i]);
    L::store(columns[i], turned + i * L::kCount);
    L::store(rows[i], a + i * L::kCount);
  }
  const auto is_sound = hn::And(hn::IsFinite(inverses), hn::Ne(inverses, L::zero()));
  return static_cast<int>(hn::CountTrue(L::kTag, is_sound)) == width;
}

HWY_INLINE bool factor_top(const Factors& factors, const Panel& panel) {
  double* lower = factors.lower + panel.values;
  double* upper = factors.upper + panel.values;
  double* inverse_pivots = factors.inverse_pivots + panel.first;
  if (panel.is_narrow()) {
    return factor_diagonal_block<Narrow>(lower, upper, panel.width, panel.stride, inverse_pivots);
  }
  if (panel.stride == Wide::kCount) {
    return factor_small_block<Wide>(lower, upper, panel.width, inverse_pivots);
  }
  return factor_diagonal_block<Wide>(lower, upper, panel.width, panel.stride, inverse_pivots);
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
    for (int i = 0; i < kRows; ++i) {
      rest[i] = hn::NegMulAdd(L::all(x[i * stride + k]), row, rest[i]);
    }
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

/// X ← X T⁻¹ for some rows below, where T is the unit upper triangle of the diagonal block.
template <class L>
HWY_NOINLINE STICTION_FLATTEN void divide_rows(double* top, int width, int stride, Range all) {
  double* below = top + width * stride;
  for (int begin = all.begin; begin < all.end; begin += kCachedRows) {
    const Range rows{begin, std::min(begin + kCachedRows, all.end)};
    for (int first = 0; first < width; first += L::kCount) {
      for_each_tile(rows, [&](auto tile, int row) HWY_ATTR {
        divide_tile<L, tile()>(below + row * stride, top, first, width, stride);
      });
    }
  }
}

HWY_INLINE void divide_below(const Factors& factors, const Panel& panel, Range rows) {
  if (panel.width == 1) return;
  const auto divide = panel.is_narrow() ? divide_rows<Narrow> : divide_rows<Wide>;
  divide(factors.lower + panel.values, panel.width, panel.stride, rows);
  if (!factors.is_symmetric()) {
    divide(factors.upper + panel.values, panel.width, panel.stride, rows);
  }
}
