#include "cpu/sparse/simd.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "stiction/kernels/internal/platform.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sparse/simd.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stiction::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// All but one of a block's entries, so that no load leaves the block.
constexpr int kBlockLanes = kBlockEntries - 1;

// A core's own prefetching stops at the end of each page, and at that of a strip.
constexpr int kBlocksAhead = 128;

// A block lies row by row, so every third lane of a load holds one of its columns:
//
//   [w00 . . w10 . . w20 .] x_0,   [w01 . . w11 . . w21 .] x_1,   [. w02 . . w12 . . w22] x_2
//
// The other lanes are summed too, and never read. That costs less than to shuffle.
template <class T>
struct ColumnSums {
  using D = hn::CappedTag<T, kBlockLanes>;

  std::array<hn::Vec<D>, 3> sums;

  HWY_INLINE ColumnSums() : sums{hn::Zero(D()), hn::Zero(D()), hn::Zero(D())} {}

  HWY_INLINE void add(const T* block, const T* x) {
    const auto later = hn::LoadU(D(), block + 1);
    sums[0] = hn::MulAdd(hn::LoadU(D(), block), hn::Set(D(), x[0]), sums[0]);
    sums[1] = hn::MulAdd(later, hn::Set(D(), x[1]), sums[1]);
    sums[2] = hn::MulAdd(later, hn::Set(D(), x[2]), sums[2]);
  }

  [[nodiscard]] HWY_INLINE std::array<T, 3> plus(const ColumnSums& other) const {
    std::array<T, kBlockLanes> first;
    std::array<T, kBlockLanes> last;
    hn::StoreU(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(other.sums[0], other.sums[1])), D(),
               first.data());
    hn::StoreU(hn::Add(sums[2], other.sums[2]), D(), last.data());
    return {first[0] + last[1], first[3] + last[4], first[6] + last[7]};
  }
};

template <class T>
HWY_INLINE std::array<T, 3> multiply_row(const SparseProblem<T>& problem, int contact, const T* x) {
  const math::Blocks row = math::row_of(problem, contact);
  if constexpr (hn::MaxLanes(typename ColumnSums<T>::D()) < kBlockLanes) {
    return math::multiply<T>(problem, row, x);
  } else {
    // Two sets of sums hide the latency of an addition.
    ColumnSums<T> even;
    ColumnSums<T> odd;
    const int ahead = std::min(kBlocksAhead, problem.capacity - row.last);
    int at = row.first;
    for (; at + 1 < row.last; at += 2) {
      hwy::Prefetch(problem.block(at + ahead));
      hwy::Prefetch(problem.block(at + ahead + 1));
      even.add(problem.block(at), x + 3 * problem.columns[at]);
      odd.add(problem.block(at + 1), x + 3 * problem.columns[at + 1]);
    }
    if (at < row.last) even.add(problem.block(at), x + 3 * problem.columns[at]);
    return even.plus(odd);
  }
}

template <class T>
STICTION_FLATTEN double sweep_strip(const SparseSweep<T>& sweep, Range contacts) {
  double squared_step = 0;
  for (int contact = contacts.begin; contact < contacts.end; ++contact) {
    if (!sweep.islands.is_open(contact)) continue;
    const std::array<T, 3> product = multiply_row(sweep.problem, contact, sweep.x);
    squared_step +=
        math::update_unit(sweep.laws[contact], product, sweep.x, 3 * contact, sweep.scale);
  }
  return squared_step;
}

// Highway exports no templates.
auto strip_kernels() { return std::tuple(&sweep_strip<float>, &sweep_strip<double>); }

}  // namespace
}  // namespace stiction::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stiction::kernels::cpu {

HWY_EXPORT(strip_kernels);

template <class T>
StripKernel<T> strip_kernel() {
  return std::get<StripKernel<T>>(HWY_DYNAMIC_DISPATCH(strip_kernels)());
}

template StripKernel<float> strip_kernel();
template StripKernel<double> strip_kernel();

}  // namespace stiction::kernels::cpu
#endif
