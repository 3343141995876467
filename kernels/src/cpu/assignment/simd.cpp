#include "cpu/assignment/simd.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "stiction/kernels/internal/platform.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/assignment/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stiction::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "cpu/widen.inl"

constexpr hn::CappedTag<double, 1> kOne;
constexpr int kStreams = 4;
constexpr int kColumnsAhead = 128;

/// The least of what `values(d, column)` gives for the vectors of a row.
template <class T, class Values>
HWY_INLINE double least_of(const T* line, int columns, const Values& values) {
  // One stream of loads leaves most of a core's bandwidth unused, so parts of the row take turns.
  const int part = columns / (kStreams * kLanes) * kLanes;
  std::array<hn::Vec<decltype(kDoubles)>, kStreams> minima;
  minima.fill(hn::Set(kDoubles, kForbidden));
  for (int step = 0; step < part; step += kLanes) {
    const int ahead = std::min(step + kColumnsAhead, part);
    HWY_UNROLL(8)
    for (int stream = 0; stream < kStreams; ++stream) {
      platform::prefetch<platform::Cache::second>(line + stream * part + ahead);
      minima[stream] = hn::Min(minima[stream], values(kDoubles, stream * part + step));
    }
  }
  int column = kStreams * part;
  for (; column + kLanes <= columns; column += kLanes) {
    minima[0] = hn::Min(minima[0], values(kDoubles, column));
  }
  for (int stream = 1; stream < kStreams; ++stream) minima[0] = hn::Min(minima[0], minima[stream]);
  double least = hn::GetLane(hn::MinOfLanes(kDoubles, minima[0]));
  for (; column < columns; ++column) least = std::min(least, hn::GetLane(values(kOne, column)));
  return least;
}

/// The first free column at this distance, or else the first column.
int column_at(double distance, int columns, const OpenColumns& open) {
  const hn::Rebind<std::int32_t, decltype(kDoubles)> indices;
  const auto wanted = hn::Set(kDoubles, distance);
  int first = kUnassigned;
  int column = 0;
  const auto hits_at = [&](int at) HWY_ATTR {
    return hn::Eq(hn::LoadU(kDoubles, open.distance + at), wanted);
  };
  for (; column + kLanes <= columns; column += kLanes) {
    // Hits are rare, and a branch for each vector would take longer than its load.
    while (column + 5 * kLanes <= columns &&
           hn::AllFalse(kDoubles, hn::Or(hn::Or(hits_at(column), hits_at(column + kLanes)),
                                         hn::Or(hits_at(column + 2 * kLanes),
                                                hits_at(column + 3 * kLanes))))) {
      column += 4 * kLanes;
    }
    const auto hits = hits_at(column);
    if (HWY_LIKELY(hn::AllFalse(kDoubles, hits))) continue;
    const auto rows = hn::PromoteTo(kDoubles, hn::LoadU(indices, open.row_of + column));
    const auto free = hn::FindFirstTrue(kDoubles, hn::And(hits, hn::Lt(rows, hn::Zero(kDoubles))));
    if (free >= 0) return column + static_cast<int>(free);
    if (first == kUnassigned) first = column + static_cast<int>(hn::FindFirstTrue(kDoubles, hits));
  }
  for (; column < columns; ++column) {
    if (open.distance[column] != distance) continue;
    if (open.row_of[column] == kUnassigned) return column;
    if (first == kUnassigned) first = column;
  }
  return first;
}

template <class T>
int relax(const Costs<T>& costs, int row, double offset, const OpenColumns& open) {
  const T* const line = costs.data + row * costs.row_step;
  // By value, since a store of doubles might otherwise change the sign or the pointers.
  const auto relaxed = [line, row, offset, open, sign = costs.sign](auto d, int column) HWY_ATTR {
    const auto given = load_widened(d, line + column);
    const auto reduced = hn::MulSub(given, hn::Set(d, sign), hn::LoadU(d, open.price + column));
    const auto through = hn::Add(reduced, hn::Set(d, offset));
    const auto before = hn::LoadU(d, open.distance + column);
    const auto nearer = hn::And(hn::Lt(given, hn::Set(d, kForbidden)), hn::Lt(through, before));
    const auto distance = hn::IfThenElse(nearer, through, before);
    hn::StoreU(distance, d, open.distance + column);
    hn::StoreU(hn::IfThenElse(nearer, hn::Set(d, row), hn::LoadU(d, open.parent + column)), d,
               open.parent + column);
    return distance;
  };
  const double nearest = least_of(line, costs.columns, relaxed);
  return nearest < kForbidden ? column_at(nearest, costs.columns, open) : kUnassigned;
}

template <class T>
double least_in_row(const Costs<T>& costs, const double* price, int row) {
  const T* const line = costs.data + row * costs.row_step;
  // A value that is no cost counts as -∞, which no cost less a price can be.
  const double least = least_of(line, costs.columns, [&](auto d, int column) HWY_ATTR {
    const auto forbidden = hn::Set(d, kForbidden);
    const auto given = load_widened(d, line + column);
    const auto cost =
        hn::IfThenElse(hn::Eq(given, forbidden), given, hn::Mul(given, hn::Set(d, costs.sign)));
    const auto allowed =
        hn::Or(hn::Le(hn::Abs(cost), hn::Set(d, kMaxCost)), hn::Eq(cost, forbidden));
    const auto value = hn::Sub(cost, hn::LoadU(d, price + column));
    return hn::IfThenElse(allowed, hn::IfThenElse(hn::Lt(value, forbidden), value, forbidden),
                          hn::Neg(forbidden));
  });
  return least == -kForbidden ? std::numeric_limits<double>::quiet_NaN() : least;
}

// Highway exports no templates.
auto both_row_kernels() {
  return std::pair(RowKernels<float>{relax<float>, least_in_row<float>},
                   RowKernels<double>{relax<double>, least_in_row<double>});
}

}  // namespace
}  // namespace stiction::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stiction::kernels::cpu {

HWY_EXPORT(both_row_kernels);

template <class T>
RowKernels<T> row_kernels() {
  return std::get<RowKernels<T>>(HWY_DYNAMIC_DISPATCH(both_row_kernels)());
}

template RowKernels<float> row_kernels();
template RowKernels<double> row_kernels();

}  // namespace stiction::kernels::cpu
#endif
