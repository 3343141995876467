#include "cpu/dense/product.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <type_traits>

#include "cpu/range.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/dense/product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stiction::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "cpu/widen.inl"

// Enough rows or columns at once to hide the latency of an addition, and of memory.
constexpr int kGroup = 8;

template <class T, class X>
void multiply_by_rows(const DenseProblem<T>& problem, const X* x, Range rows, double* product) {
  const int whole = problem.rows - problem.rows % kLanes;
  for (int first = rows.begin; first < rows.end; first += kGroup) {
    std::array<const T*, kGroup> group{};
    std::array<hn::Vec<decltype(kDoubles)>, kGroup> sums;
    for (int k = 0; k < kGroup; ++k) {
      // A short group repeats its last row.
      group[k] = problem.matrix + std::min(first + k, rows.end - 1) * problem.stride;
      sums[k] = hn::Zero(kDoubles);
    }
    for (int j = 0; j < whole; j += kLanes) {
      const auto impulses = load_widened(kDoubles, x + j);
      HWY_UNROLL(8)
      for (int k = 0; k < kGroup; ++k) {
        sums[k] = hn::MulAdd(load_widened(kDoubles, group[k] + j), impulses, sums[k]);
      }
    }
    for (int k = 0; k < std::min(kGroup, rows.end - first); ++k) {
      double sum = hn::GetLane(hn::SumOfLanes(kDoubles, sums[k]));
      for (int j = whole; j < problem.rows; ++j) sum += static_cast<double>(group[k][j]) * x[j];
      product[first + k] = sum;
    }
  }
}

template <class D, class T>
HWY_INLINE void add_group(D d, const std::array<const T*, kGroup> group,
                          const std::array<double, kGroup> impulses, Range rows, double* product) {
  for (int i = rows.begin; i < rows.end; i += static_cast<int>(hn::Lanes(d))) {
    auto sum = hn::LoadU(d, product + i);
    HWY_UNROLL(8)
    for (int k = 0; k < kGroup; ++k) {
      sum = hn::MulAdd(load_widened(d, group[k] + i), hn::Set(d, impulses[k]), sum);
    }
    hn::StoreU(sum, d, product + i);
  }
}

template <class T, class X>
void multiply_by_columns(const DenseProblem<T>& problem, const X* x, bool may_skip_zeros,
                         Range rows, double* product) {
  std::fill(product + rows.begin, product + rows.end, 0.0);
  const int whole = rows.end - rows.size() % kLanes;
  for (int column = 0; column < problem.rows;) {
    // A short group is filled up with the first column, times zero.
    std::array<const T*, kGroup> group{};
    group.fill(problem.matrix);
    std::array<double, kGroup> impulses{};
    for (int count = 0; count < kGroup && column < problem.rows; ++column) {
      if (may_skip_zeros && x[column] == 0) continue;
      group[count] = problem.matrix + column * problem.stride;
      impulses[count++] = x[column];
    }
    add_group(kDoubles, group, impulses, {rows.begin, whole}, product);
    add_group(hn::CappedTag<double, 1>(), group, impulses, {whole, rows.end}, product);
  }
}

template <class T, class X>
void multiply_part(const DenseProblem<T>& problem, const X* x, bool may_skip_zeros, Range rows,
                   double* product) {
  if (problem.layout == Layout::row_major) return multiply_by_rows(problem, x, rows, product);
  multiply_by_columns(problem, x, may_skip_zeros, rows, product);
}

// Highway exports no templates.
auto product_kernels() {
  return std::tuple(&multiply_part<float, float>, &multiply_part<float, double>,
                    &multiply_part<double, double>);
}

}  // namespace
}  // namespace stiction::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stiction::kernels::cpu {

HWY_EXPORT(product_kernels);

template <class T, class X>
void multiply(const ThreadTeam& team, const DenseProblem<T>& problem, const X* x,
              bool may_skip_zeros, double* product) {
  // Whole vectors and groups, so that a row takes the same path in any share.
  constexpr int kGrain = 16;
  using Kernel = void (*)(const DenseProblem<T>&, const X*, bool, Range, double*);
  const Kernel multiply_part = std::get<Kernel>(HWY_DYNAMIC_DISPATCH(product_kernels)());
  team.share([&](int member) {
    Range rest = Range{0, problem.rows}.part(member, team.size(), kGrain);
    for (; rest.size() > kRowsPerLook; rest.begin += kRowsPerLook) {
      multiply_part(problem, x, may_skip_zeros, {rest.begin, rest.begin + kRowsPerLook}, product);
      if (team.breaks_off(member)) return;
    }
    multiply_part(problem, x, may_skip_zeros, rest, product);
  });
}

template void multiply(const ThreadTeam&, const DenseProblem<float>&, const float*, bool, double*);
template void multiply(const ThreadTeam&, const DenseProblem<float>&, const double*, bool, double*);
template void multiply(const ThreadTeam&, const DenseProblem<double>&, const double*, bool,
                       double*);

}  // namespace stiction::kernels::cpu
#endif
