#include "cpu/algebra/tiles.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "stiction/kernels/internal/algebra.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/algebra/tiles.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stiction::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct Tiles {
  using Tag = hn::ScalableTag<T>;
  using Vec = hn::Vec<Tag>;
  static constexpr Tag kTag{};
  static constexpr int kRows = kTile<T>;
  static constexpr int kLanes = hn::MaxLanes(kTag);

  // A block of sums, three vectors tall, fills three quarters of the registers.
  static constexpr int kTall = 3;
  static constexpr int kGroup = kLanes * sizeof(T) == 64 ? 8 : 4;

  /// cⱼ ← cⱼ − Σₖ aₖ b(j, k) for one block. Nearly all the time is spent here.
  template <int kStepJ, int kStepK>
  static HWY_INLINE void subtract_block(T* c, const T* a, const T* b, int depth) {
    Vec sums[kGroup * kTall];  // NOLINT(modernize-avoid-c-arrays): std::array is slow at -Og.
    HWY_UNROLL(24)
    for (Vec& sum : sums) sum = hn::Zero(kTag);
    for (int k = 0; k < depth; ++k, a += kRows, b += kStepK) {
      const Vec top = hn::Load(kTag, a);
      const Vec middle = hn::Load(kTag, a + kLanes);
      const Vec bottom = hn::Load(kTag, a + 2 * kLanes);
      HWY_UNROLL(8)
      for (int j = 0; j < kGroup; ++j) {
        const Vec factor = hn::Set(kTag, b[j * kStepJ]);
        sums[kTall * j] = hn::MulAdd(top, factor, sums[kTall * j]);
        sums[kTall * j + 1] = hn::MulAdd(middle, factor, sums[kTall * j + 1]);
        sums[kTall * j + 2] = hn::MulAdd(bottom, factor, sums[kTall * j + 2]);
      }
    }
    HWY_UNROLL(24)
    for (int i = 0; i < kGroup * kTall; ++i) {
      T* place = c + i / kTall * kRows + i % kTall * kLanes;
      hn::Store(hn::Sub(hn::Load(kTag, place), sums[i]), kTag, place);
    }
  }

  template <int kStepJ, int kStepK>
  static HWY_NOINLINE void subtract(T* c, const T* a, const T* b, int depth, int columns) {
    if (depth == 0) return;
    for (int i = 0; i < kRows; i += kTall * kLanes) {
      for (int j = 0; j < columns; j += kGroup) {
        subtract_block<kStepJ, kStepK>(c + j * kRows + i, a + i, b + j * kStepJ, depth);
      }
    }
  }

  /// y ← y − factor x, for one column of a strip.
  static HWY_INLINE void subtract_multiple(T* y, const T* x, T factor) {
    for (int i = 0; i < kRows; i += kLanes) {
      const Vec rest =
          hn::NegMulAdd(hn::Load(kTag, x + i), hn::Set(kTag, factor), hn::Load(kTag, y + i));
      hn::Store(rest, kTag, y + i);
    }
  }

  static HWY_INLINE void scale(T* x, T factor) {
    for (int i = 0; i < kRows; i += kLanes) {
      hn::Store(hn::Mul(hn::Load(kTag, x + i), hn::Set(kTag, factor)), kTag, x + i);
    }
  }

  /// xⱼ ← xⱼ − Σ xₖ lⱼₖ over k < j. The first column of a group does most of it for the others.
  static HWY_INLINE void subtract_earlier(T* x, const T* l, int j) {
    const int first = j - j % kGroup;
    if (j == first) subtract<1, kRows>(x + j * kRows, x, l + j, j, kGroup);
    for (int k = first; k < j; ++k) {
      subtract_multiple(x + j * kRows, x + k * kRows, l[k * kRows + j]);
    }
  }

  static int factor(T* l, int size) {
    for (int j = 0; j < size; ++j) {
      subtract_earlier(l, l, j);
      T* column = l + j * kRows;
      if (!usable_pivot(column[j])) return j;
      const T root = std::sqrt(column[j]);
      scale(column, 1 / root);
      column[j] = root;
    }
    return kNoPivot;
  }

  static void forward(T* x, const T* l, int size) {
    for (int j = 0; j < size; ++j) {
      subtract_earlier(x, l, j);
      scale(x + j * kRows, 1 / l[j * kRows + j]);
    }
  }

  // xⱼ ← (xⱼ − Σ xₖ lₖⱼ) / lⱼⱼ over k > j.
  static void backward(T* x, const T* l, int size) {
    for (int j = size - 1; j >= 0; --j) {
      T* column = x + j * kRows;
      for (int k = j + 1; k < size; ++k) subtract_multiple(column, x + k * kRows, l[j * kRows + k]);
      scale(column, 1 / l[j * kRows + j]);
    }
  }

  static void forward_vector(T* x, const StripMatrix<T>& l) {
    for (int strip = 0; strip < l.count(); ++strip) {
      const int first = strip * kRows;
      const T* column = l.at(strip, 0);
      T* own = x + first;
      alignas(64) std::array<T, kRows> rest{};
      for (int k = 0; k < first; ++k, column += kRows) subtract_multiple(rest.data(), column, x[k]);
      for (int k = 0; k < l.height(strip); ++k, column += kRows) {
        own[k] = (own[k] + rest[k]) / column[k];
        subtract_multiple(rest.data(), column, own[k]);
      }
    }
  }

  static HWY_INLINE T dot(const T* a, const T* b) {
    Vec sum = hn::Zero(kTag);
    for (int i = 0; i < kRows; i += kLanes) {
      sum = hn::MulAdd(hn::Load(kTag, a + i), hn::Load(kTag, b + i), sum);
    }
    return hn::GetLane(hn::SumOfLanes(kTag, sum));
  }

  static void backward_vector(T* x, const StripMatrix<T>& l) {
    for (int strip = l.count() - 1; strip >= 0; --strip) {
      const int first = strip * kRows;
      const T* tile = l.at(strip, first);
      T* own = x + first;
      for (int j = l.height(strip) - 1; j >= 0; --j) {
        const T value = own[j] /= tile[j * kRows + j];
        for (int k = 0; k < j; ++k) own[k] -= tile[k * kRows + j] * value;
      }
      const T* column = l.at(strip, 0);
      for (int k = 0; k < first; ++k, column += kRows) x[k] -= dot(column, own);
    }
  }

  static TileKernels<T> table() {
    return {&subtract<1, kRows>, &subtract<kRows, 1>, &factor,         &forward,
            &backward,           &forward_vector,     &backward_vector};
  }
};

// Highway exports no templates.
auto tile_tables() { return std::pair(Tiles<float>::table(), Tiles<double>::table()); }

}  // namespace
}  // namespace stiction::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stiction::kernels::cpu {

HWY_EXPORT(tile_tables);

template <class T>
TileKernels<T> tile_kernels() {
  return std::get<TileKernels<T>>(HWY_DYNAMIC_DISPATCH(tile_tables)());
}

template TileKernels<float> tile_kernels();
template TileKernels<double> tile_kernels();

}  // namespace stiction::kernels::cpu
#endif
