// A band is solved in tiles of a few rows. Within a tile each row waits for the one before it, so
// that chain runs in scalar registers. Everything outside the tile is a vector product.

#include "cpu/dense/band.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "stiction/kernels/internal/platform.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/dense/band.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stiction::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "cpu/dense/lines.inl"

template <class T>
HWY_NOINLINE void add_columns(const SweepData<T>& data, Range rows, Range columns) {
  if (rows.empty()) return;
  for (int column = columns.begin; column < columns.end;) {
    Lines<T> lines;
    Tile<T> weights;
    int count = 0;
    // A zero impulse is overwritten by the next, since a branch on it could not be predicted.
    for (; column < columns.end && count < kTileRows; ++column) {
      lines[count] = data.problem.matrix + column * data.problem.stride;
      weights[count] = data.x[column];
      count += static_cast<int>(data.x[column] != 0);
    }
    add_lines(count, lines, weights, data.sums, rows);
  }
}

template <int kCount = kTileRows, class T>
void sum_rows(const SweepData<T>& data, Range rows, Range window) {
  for (; rows.size() >= kCount; rows.begin += kCount) {
    const Lines<T> lines = lines_from<kCount>(data.problem, rows.begin);
    const Tile<T> left = dot_lines<kCount, true>(lines, data.x, {0, window.begin});
    const Tile<T> right = dot_lines<kCount, true>(lines, data.x, {window.end, data.problem.rows});
    for (int k = 0; k < kCount; ++k) data.sums[rows.begin + k] = left[k] + right[k];
  }
  if constexpr (kCount > 1) sum_rows<kCount / 2>(data, rows, window);
}

/// Updates a tile's units in order, and passes each result on to the rows after it. By rows,
/// `products` holds the tile's old impulses, so those take the change. By columns it lacks the
/// earlier units altogether, so they take the new impulse.
template <Layout kLayout, int kCount, class L, class T>
HWY_INLINE double run_chain(const SweepData<T>& data, const Lines<T>& lines, Tile<T> products,
                            int first) {
  constexpr bool kByRows = kLayout == Layout::row_major;
  const L* laws = std::get<std::vector<L>>(data.laws).data() + first / L::kRows;
  T* const x = data.x;
  double squared_step = 0;
  HWY_UNROLL(6)
  for (int unit = 0; unit < kCount; unit += L::kRows) {
    typename L::Rows product;
    typename L::Rows counted;
    HWY_UNROLL(3)
    for (int k = 0; k < L::kRows; ++k) {
      product[k] = products[unit + k];
      counted[k] = kByRows ? x[first + unit + k] : 0;
    }
    squared_step += math::update_unit(laws[unit / L::kRows], product, x, first + unit, data.scale);
    HWY_UNROLL(3)
    for (int j = unit; j < unit + L::kRows; ++j) {
      const T missing = x[first + j] - counted[j - unit];
      HWY_UNROLL(6)
      for (int i = unit + L::kRows; i < kCount; ++i) {
        products[i] += (kByRows ? lines[i][first + j] : lines[j][first + i]) * missing;
      }
    }
  }
  return squared_step;
}

template <int kCount, class L, class T>
HWY_INLINE double solve_row_tile(const SweepData<T>& data, int first, Range window) {
  const Lines<T> lines = lines_from<kCount>(data.problem, first);
  Tile<T> products = dot_lines<kCount>(lines, data.x, window);
  HWY_UNROLL(6)
  for (int k = 0; k < kCount; ++k) products[k] += data.sums[first + k];
  return run_chain<Layout::row_major, kCount, L>(data, lines, products, first);
}

// A visit uses up a row's sum, which starts again from the row's own unit. By the next visit every
// column has been added exactly once, so rounding errors never outlive a sweep.
template <int kCount, class L, class T>
HWY_INLINE double solve_column_tile(const SweepData<T>& data, int first, Range band) {
  const Lines<T> lines = lines_from<kCount>(data.problem, first);
  Tile<T> products{};
  HWY_UNROLL(6)
  for (int k = 0; k < kCount; ++k) products[k] = data.sums[first + k];
  const double squared_step =
      data.priming ? 0 : run_chain<Layout::column_major, kCount, L>(data, lines, products, first);

  add_columns(data, band, {first, first + kCount});
  HWY_UNROLL(6)
  for (int i = 0; i < kCount; ++i) {
    T sum = 0;
    HWY_UNROLL(6)
    for (int j = i - i % L::kRows; j < kCount; ++j) sum += lines[j][first + i] * data.x[first + j];
    data.sums[first + i] = sum;
  }
  return squared_step;
}

template <Layout kLayout, int kCount, class L, class T>
HWY_INLINE double solve_tile(const SweepData<T>& data, int first, Range reach) {
  if constexpr (kLayout == Layout::row_major) {
    return solve_row_tile<kCount, L>(data, first, reach);
  } else {
    return solve_column_tile<kCount, L>(data, first, reach);
  }
}

// The lines of a band's tiles are too short and too far apart for the hardware to foresee.
template <class T>
HWY_INLINE void prefetch_tile(const DenseProblem<T>& problem, int first, Range reach) {
  constexpr int kCacheLine = 64 / sizeof(T);
  for (int line = first; line < std::min(first + kTileRows, problem.rows); ++line) {
    for (int i = reach.begin; i < reach.end; i += kCacheLine) {
      hwy::Prefetch(problem.matrix + line * problem.stride + i);
    }
  }
}

/// `reach` is the part of each of the band's lines that its tile multiplies.
template <Layout kLayout, class L, class T>
STICTION_FLATTEN double solve_tiles(const SweepData<T>& data, Range band, Range reach) {
  double squared_step = 0;
  int row = band.begin;
  for (; row + kTileRows <= band.end; row += kTileRows) {
    if (band.size() < data.problem.rows) prefetch_tile(data.problem, row + kTileRows, reach);
    squared_step += solve_tile<kLayout, kTileRows, L>(data, row, reach);
  }
  for (; row < band.end; row += L::kRows) {
    squared_step += solve_tile<kLayout, L::kRows, L>(data, row, reach);
  }
  return squared_step;
}

template <class L, class T>
double solve_band(const SweepData<T>& data, Range band, Range window) {
  if (data.problem.layout == Layout::row_major) {
    return solve_tiles<Layout::row_major, L>(data, band, window);
  }
  add_columns(data, band, {window.begin, band.begin});
  return solve_tiles<Layout::column_major, L>(data, band, band);
}

template <class T>
BandKernels<T> kernels_for(Law law) {
  auto* solve = &solve_band<math::Unilateral<T>, T>;
  if (law == Law::bounded) solve = &solve_band<math::Bounded<T>, T>;
  if (law == Law::coulomb) solve = &solve_band<math::Coulomb<T>, T>;
  return {solve, &add_columns<T>, &sum_rows<kTileRows, T>};
}

// Highway exports no templates.
BandKernels<float> float_kernels(Law law) { return kernels_for<float>(law); }
BandKernels<double> double_kernels(Law law) { return kernels_for<double>(law); }

}  // namespace
}  // namespace stiction::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stiction::kernels::cpu {

HWY_EXPORT(float_kernels);
HWY_EXPORT(double_kernels);

BandKernels<float> band_kernels(const DenseProblem<float>& problem) {
  return HWY_DYNAMIC_DISPATCH(float_kernels)(problem.law);
}

BandKernels<double> band_kernels(const DenseProblem<double>& problem) {
  return HWY_DYNAMIC_DISPATCH(double_kernels)(problem.law);
}

}  // namespace stiction::kernels::cpu
#endif
