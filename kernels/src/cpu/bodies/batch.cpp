#include "cpu/bodies/batch.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <new>
#include <type_traits>

#include "stiction/kernels/internal/platform.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/bodies/batch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stiction::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using math::ErrorTerms;

// Each needs the one before.
// clang-format off
#include "cpu/bodies/wide.inl"
#include "cpu/bodies/records.inl"
#include "math/geometry.inl"
#include "math/row_update.inl"
#include "math/coulomb_residual.inl"
#include "math/bodies/rigid_jacobian.inl"
#include "math/bodies/rigid_update.inl"
#include "math/bodies/rigid_certificate.inl"
#include "cpu/bodies/lanes.inl"
#include "cpu/bodies/batch_sweep.inl"
#include "cpu/bodies/batch_check.inl"
// clang-format on

template <class T>
BatchKernels<T> own_kernels() {
  return {Wide<T>::kLanes, &pack<T>, &update_batch<T>, &publish<T>, &add_wrenches<T>, &certify<T>};
}

BatchKernels<float> float_batches() { return own_kernels<float>(); }
BatchKernels<double> double_batches() { return own_kernels<double>(); }

}  // namespace
}  // namespace stiction::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stiction::kernels::cpu {

HWY_EXPORT(float_batches);
HWY_EXPORT(double_batches);

// In a small world the colours would leave most of 16 lanes empty, and every lane must be gathered.
[[maybe_unused]] constexpr int kFewestOnWidest = 256;

template <>
BatchKernels<float> batch_kernels([[maybe_unused]] int constraints) {
  const BatchKernels<float> best = HWY_DYNAMIC_DISPATCH(float_batches)();
#if HWY_TARGETS & HWY_AVX2
  if (best.width > 8 && constraints < kFewestOnWidest) return N_AVX2::float_batches();
#endif
  return best;
}

template <>
BatchKernels<double> batch_kernels(int /*constraints*/) {
  return HWY_DYNAMIC_DISPATCH(double_batches)();
}

}  // namespace stiction::kernels::cpu
#endif
