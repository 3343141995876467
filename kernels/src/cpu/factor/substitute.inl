// One panel's part in the triangular solves. simd.cpp includes this for each instruction set.
//
// On the diagonal each unknown fills a vector of its own, so that no shuffle lies between one and
// the next. That latency is most of the time of a chain.

/// x₁ ← D⁻¹ L₁₁⁻¹ x₁
template <class L>
HWY_INLINE void substitute_forward(const Factors& factors, const Panel& panel, double* x) {
  const int width = panel.width;
  const std::ptrdiff_t stride = panel.stride;
  const double* inverse_pivots = factors.inverse_pivots + panel.first;
  const double* top = factors.upper + panel.values;
  double* own = x + panel.first;
  for (int first = 0; first < width; first += L::kCount) {
    const double* rows = top + first * stride;
    auto v = L::zero();
    typename L::Vec known[L::kCount]{};  // NOLINT(modernize-avoid-c-arrays)
    HWY_UNROLL(8)
    for (int i = 0; i < L::kCount; ++i) {
      if (first + i == width) break;
      known[i] = L::all(own[first + i]);
      HWY_UNROLL(8)
      for (int k = 0; k < i; ++k) {
        known[i] = hn::NegMulAdd(L::all(rows[k * stride + first + i]), known[k], known[i]);
      }
      v = L::with_lane(i, known[i], v);
    }
    for (int j = first + L::kCount; j < width; j += L::kCount) {
      auto rest = L::load(own + j);
      HWY_UNROLL(8)
      for (int k = 0; k < L::kCount; ++k) {
        rest = hn::NegMulAdd(known[k], L::load(rows + k * stride + j), rest);
      }
      L::store(rest, own + j);
    }
    L::store(hn::Mul(v, L::load(inverse_pivots + first)), own + first);
  }
}

template <class L>
HWY_INLINE void subtract_dots(const double* row, int width, std::ptrdiff_t stride,
                              const double* own, std::span<const int> positions, double* x) {
  const auto head = L::load(own);
  for (const int position : positions) {
    auto sum = hn::Mul(L::load(row), head);
    for (int j = L::kCount; j < width; j += L::kCount) {
      sum = hn::MulAdd(L::load(row + j), L::load(own + j), sum);
    }
    if constexpr (L::kCount == 1) {
      x[position] -= hn::GetLane(sum);
    } else {
      x[position] -= L::sum(sum);
    }
    row += stride;
  }
}

/// x₂ ← x₂ − L₂₁ D x₁, for some of the rows below. There is one copy, so that it has one rounding.
HWY_NOINLINE void subtract_products(const Factors& factors, const Panel& panel, Range rows,
                                    double* x) {
  const double* first = factors.lower + panel.below(rows.begin);
  const std::span positions(factors.structure->rows_below(panel) + rows.begin, rows.size());
  if (panel.is_narrow()) {
    subtract_dots<Narrow>(first, panel.width, panel.stride, x + panel.first, positions, x);
  } else {
    subtract_dots<Wide>(first, panel.width, panel.stride, x + panel.first, positions, x);
  }
}

/// own ← own − D⁻¹ Σ xᵢ rowᵢ, for some vectors of columns. Two sums for each hide the latency.
template <class L, int kVectors>
HWY_INLINE void subtract_rows(const double* top, std::ptrdiff_t stride, const int* positions,
                              Range rows, const double* x, const double* inverse_pivots,
                              double* own) {
  typename L::Vec sums[2 * kVectors];  // NOLINT(modernize-avoid-c-arrays)
  HWY_UNROLL(6)
  for (auto& sum : sums) sum = L::zero();
  const auto add = [&](int i, typename L::Vec* to) HWY_ATTR {
    const auto factor = L::all(x[positions[i]]);
    HWY_UNROLL(3)
    for (int v = 0; v < kVectors; ++v) {
      to[v] = hn::MulAdd(factor, L::load(top + i * stride + v * L::kCount), to[v]);
    }
  };
  int i = rows.end - 1;
  for (; i > rows.begin; i -= 2) {
    add(i, sums);
    add(i - 1, sums + kVectors);
  }
  if (i == rows.begin) add(i, sums);
  HWY_UNROLL(3)
  for (int v = 0; v < kVectors; ++v) {
    const int j = v * L::kCount;
    const auto sum = hn::Add(sums[v], sums[kVectors + v]);
    L::store(hn::NegMulAdd(sum, L::load(inverse_pivots + j), L::load(own + j)), own + j);
  }
}

/// x₁ ← U₁₁⁻¹ (x₁ − U₁₂ x₂). It begins with the last rows, which a pipeline has ready first.
template <class L>
HWY_INLINE void substitute_backward(const Factors& factors, const Panel& panel, double* x,
                                    const Pipeline* pipeline) {
  const int width = panel.width;
  const std::ptrdiff_t stride = panel.stride;
  const double* inverse_pivots = factors.inverse_pivots + panel.first;
  const double* top = factors.upper + panel.values;
  const double* below = top + width * stride;
  const int* positions = factors.structure->rows_below(panel);
  double* own = x + panel.first;
  for (int end = panel.height; end > 0; end -= kCachedRows) {
    const Range rows{std::max(end - kCachedRows, 0), end};
    // The later rows belong to ancestors of the first one's panel, which were done before it.
    if (pipeline != nullptr && !pipeline->wait_for(factors.plan->panel_at[positions[rows.begin]])) {
      return;
    }
    int j = 0;
    for (; j + 2 * L::kCount < width; j += 3 * L::kCount) {
      subtract_rows<L, 3>(below + j, stride, positions, rows, x, inverse_pivots + j, own + j);
    }
    if (j + L::kCount < width) {
      subtract_rows<L, 2>(below + j, stride, positions, rows, x, inverse_pivots + j, own + j);
    } else if (j < width) {
      subtract_rows<L, 1>(below + j, stride, positions, rows, x, inverse_pivots + j, own + j);
    }
  }
  for (int first = L::start_of(width - 1); first >= 0; first -= L::kCount) {
    const double* rows = top + first * stride;
    const int lanes = std::min(L::kCount, width - first);
    typename L::Vec known[L::kCount];  // NOLINT(modernize-avoid-c-arrays)
    HWY_UNROLL(8)
    for (int i = 0; i < L::kCount; ++i) known[i] = L::all(own[first + i]);
    HWY_UNROLL(8)
    for (int k = L::kCount - 1; k >= 0; --k) {
      if (k >= lanes) continue;
      own[first + k] = hn::GetLane(known[k]);
      HWY_UNROLL(8)
      for (int i = k - 1; i >= 0; --i) {
        known[i] = hn::NegMulAdd(L::all(rows[k * stride + first + i]), known[k], known[i]);
      }
    }
    for (int j = first - L::kCount; j >= 0; j -= L::kCount) {
      auto rest = L::load(own + j);
      for (int lane = 0; lane < lanes; ++lane) {
        rest = hn::NegMulAdd(L::all(own[first + lane]), L::load(rows + lane * stride + j), rest);
      }
      L::store(rest, own + j);
    }
  }
}
