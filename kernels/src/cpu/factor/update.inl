// Subtracts an earlier panel's share of the Schur complement from a later panel. simd.cpp includes
// this for each instruction set.
//
// With Y and Z for the source's lower and upper rows, and J for those that are the target's
// columns,
//
//     lower ← lower − Y (Z_J D⁻¹)ᵀ        upper ← upper − Z (Y_J D⁻¹)ᵀ
//
// The factor in brackets is packed with zeros for the columns that the source lacks.

/// A tile of sums fills three quarters of the registers.
constexpr int kTileVectors = Wide::kCount == 8 ? 4 : 2;
/// Up to this many products for each row are not worth packing.
constexpr int kMostScalarProducts = 2;

/// One of the two products.
struct Product {
  const double* left;   ///< The source's first row below, in one array.
  const double* right;  ///< Its first row of J, in the other.
  double* target;
  Range rows;
};

/// What the two products share.
struct Operands {
  const int* positions;  ///< Of the source's rows below.
  const int* row_offsets;
  const double* inverse_pivots;
  int depth;
  int stride;
};

/// Vectors that cover the columns J in a row of the target.
// NOLINTNEXTLINE(*-member-init): only the entries in use are written, to save time.
struct Windows {
  int count = 0;
  std::array<int, kWidestPanel> starts;
  /// For each of their lanes, the row of J that it takes, or kNone.
  std::array<int, kWidestPanel> sources;

  /// Aligned vectors are faster, but a run of columns may straddle more of them.
  HWY_INLINE void cover(const int* positions, int columns, const Panel& target) {
    place<true>(positions, columns, target);
    if ((count - 1) * Wide::kCount >= columns) place<false>(positions, columns, target);
  }

  template <bool kAligned>
  HWY_INLINE void place(const int* positions, int columns, const Panel& target) {
    const int first = target.first;
    const int last_start = target.stride - Wide::kCount;
    int placed = 0;
    for (int j = 0; j < columns; ++placed) {
      const int column = positions[j] - first;
      const int start = kAligned ? Wide::start_of(column) : std::min(column, last_start);
      int* lanes = &sources[placed * Wide::kCount];
      std::fill_n(lanes, Wide::kCount, kNone);
      for (; j < columns && positions[j] - first < start + Wide::kCount; ++j) {
        lanes[positions[j] - first - start] = j;
      }
      starts[placed] = start;
    }
    count = placed;
  }
};

alignas(64) constexpr std::array<double, kWidestPanel> kZeroRow{};

HWY_INLINE void pack(const Operands& operands, const double* right, const Windows& windows,
                     double* packed) {
  const auto [positions, row_offsets, inverse_pivots, depth, stride] = operands;
  const std::ptrdiff_t length = windows.count * Wide::kCount;
  for (int first = 0; first < length; first += Wide::kCount, packed += Wide::kCount) {
    std::array<const double*, Wide::kCount> rows{};
    HWY_UNROLL(8)
    for (int lane = 0; lane < Wide::kCount; ++lane) {
      const int source = windows.sources[first + lane];
      rows[lane] = source == kNone ? kZeroRow.data() : right + source * stride;
    }
    if (depth <= kWidestNarrow) {
      for (int k = 0; k < depth; ++k) {
        for (int lane = 0; lane < Wide::kCount; ++lane) {
          packed[k * length + lane] = rows[lane][k] * inverse_pivots[k];
        }
      }
      continue;
    }
    for (int k = 0; k < depth; k += Wide::kCount) {
      const Wide::Vec scale = Wide::load(inverse_pivots + k);
      Wide::Vec square[Wide::kCount];  // NOLINT(modernize-avoid-c-arrays)
      HWY_UNROLL(8)
      for (int i = 0; i < Wide::kCount; ++i) square[i] = hn::Mul(Wide::load(rows[i] + k), scale);
      Wide::transpose(square);
      HWY_UNROLL(8)
      for (int i = 0; i < Wide::kCount; ++i) Wide::store(square[i], packed + (k + i) * length);
    }
  }
}

/// Nearly all the time of a large factorisation is spent here.
template <int kRows, int kVectors>
HWY_INLINE void subtract_tile(const Operands& operands, const Product& product, int row,
                              const double* packed, std::ptrdiff_t length, const int* starts) {
  const std::ptrdiff_t stride = operands.stride;
  const double* left = product.left + row * stride;
  Wide::Vec sums[kRows * kVectors];  // NOLINT(modernize-avoid-c-arrays): std::array is slow at -Og.
  HWY_UNROLL(24)
  for (Wide::Vec& sum : sums) sum = Wide::zero();
  const double* end = left + operands.depth;
  // The hardware does not foresee the next tile, since its rows are read side by side.
  const double* ahead = left + kRows * stride;
  do {
    if constexpr (kRows == kTileRows) {
      hwy::Prefetch(ahead);
      ahead += kRows;
    }
    Wide::Vec right[kVectors];  // NOLINT(modernize-avoid-c-arrays)
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) right[v] = Wide::load(packed + v * Wide::kCount);
    HWY_UNROLL(6)
    for (int i = 0; i < kRows; ++i) {
      const Wide::Vec factor = Wide::all(left[i * stride]);
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) {
        sums[i * kVectors + v] = hn::MulAdd(factor, right[v], sums[i * kVectors + v]);
      }
    }
    packed += length;
  } while (++left != end);
  std::array<std::ptrdiff_t, kVectors> columns{};
  HWY_UNROLL(4)
  for (int v = 0; v < kVectors; ++v) columns[v] = starts[v];
  HWY_UNROLL(6)
  for (int i = 0; i < kRows; ++i) {
    double* target = product.target + operands.row_offsets[operands.positions[row + i]];
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      double* place = target + columns[v];
      Wide::store(hn::Sub(Wide::load(place), sums[i * kVectors + v]), place);
    }
  }
}

// It copies its arguments, since a vector's store might otherwise change them.
template <int kVectors>
HWY_NOINLINE STICTION_FLATTEN void subtract_tiles(const Operands& shared, const Product& whole,
                                                  Range rows, const double* packed,
                                                  std::ptrdiff_t length, const int* starts) {
  const Operands operands = shared;
  const Product product = whole;
  for_each_tile(rows, [&](auto tile, int row) HWY_ATTR {
    subtract_tile<tile(), kVectors>(operands, product, row, packed, length, starts);
  });
}

HWY_INLINE void subtract_packed(const Operands& operands, const Product& product,
                                const Windows& windows, const double* packed) {
  constexpr std::array kByVectors{&subtract_tiles<1>, &subtract_tiles<2>,
                                  &subtract_tiles<std::min(3, kTileVectors)>,
                                  &subtract_tiles<kTileVectors>};
  const int step = windows.count <= kTileVectors ? product.rows.size() : kCachedRows;
  for (int row = product.rows.begin; row < product.rows.end; row += step) {
    const Range rows{row, std::min(row + step, product.rows.end)};
    for (int first = 0; first < windows.count;) {
      // A tile of few vectors is slow, so the last two share evenly.
      const int left = windows.count - first;
      const int vectors = left <= kTileVectors ? left : std::min(kTileVectors, (left + 1) / 2);
      kByVectors[vectors - 1](operands, product, rows, packed + first * Wide::kCount,
                              windows.count * Wide::kCount, &windows.starts[first]);
      first += vectors;
    }
  }
}

HWY_INLINE void subtract_scalars(const Operands& operands, const Product& product,
                                 const int* columns, int count, int first_column) {
  const auto [positions, row_offsets, inverse_pivots, depth, stride] = operands;
  for (int j = 0; j < count; ++j) {
    double* column = product.target + (columns[j] - first_column);
    for (int k = 0; k < depth; ++k) {
      const double factor = product.right[j * stride + k] * inverse_pivots[k];
      for (int i = product.rows.begin; i < product.rows.end; ++i) {
        column[row_offsets[positions[i]]] -= product.left[i * stride + k] * factor;
      }
    }
  }
}

/// The source's rows from an update's first on whose positions are within `span`.
HWY_INLINE Range rows_within(const Factors& factors, const Panel& source, const Update& update,
                             Range span) {
  const int* positions = factors.structure->rows_below(source);
  const auto find = [&](int position) {
    return static_cast<int>(
        std::lower_bound(positions + update.first, positions + source.height, position) -
        positions);
  };
  return {find(span.begin), find(span.end)};
}

/// Asks for the first lines that an update will read, which are seldom in a cache.
HWY_INLINE void prefetch(const Factors& factors, const Update& update) {
  constexpr int kMostEntries = 16 * kRowGrain;
  const Panel& source = factors.plan->panels[update.source];
  const std::int64_t first = source.below(update.first);
  hwy::Prefetch(factors.structure->rows_below(source) + update.first);
  for (int k = 0; k < std::min(update.count * source.stride, kMostEntries); k += kRowGrain) {
    hwy::Prefetch(factors.lower + first + k);
    hwy::Prefetch(factors.upper + first + k);
  }
}

/// Applies some of the source's rows.
HWY_INLINE void apply_update(const Factors& factors, const Panel& source, const Update& update,
                             Range rows, const Panel& target, const Workspace& workspace) {
  const Operands operands{.positions = factors.structure->rows_below(source),
                          .row_offsets = workspace.row_offsets,
                          .inverse_pivots = factors.inverse_pivots + source.first,
                          .depth = source.width,
                          .stride = source.stride};
  const int* columns = operands.positions + update.first;
  const Range beyond{std::max(rows.begin, update.first + update.count), rows.end};
  const std::array<Product, 2> both{{{.left = factors.lower + source.below(0),
                                      .right = factors.upper + source.below(update.first),
                                      .target = factors.lower + target.values,
                                      .rows = rows},
                                     {.left = factors.upper + source.below(0),
                                      .right = factors.lower + source.below(update.first),
                                      .target = factors.upper + target.values,
                                      .rows = beyond}}};
  const std::span products(both.data(), factors.is_symmetric() || beyond.empty() ? 1 : 2);

  if (target.is_narrow() || update.count * source.width <= kMostScalarProducts) {
    for (const Product& product : products) {
      subtract_scalars(operands, product, columns, update.count, target.first);
    }
    return;
  }
  Windows windows;
  windows.cover(columns, update.count, target);
  for (const Product& product : products) {
    pack(operands, product.right, windows, workspace.packed);
    subtract_packed(operands, product, windows, workspace.packed);
  }
}
