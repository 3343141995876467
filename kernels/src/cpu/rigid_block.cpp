#include "cpu/rigid_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/rigid_block.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stiction::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kSide = 6;
constexpr hn::CappedTag<double, 8> kTag{};
constexpr int kLanes = hn::MaxLanes(kTag);
using Vec = hn::Vec<decltype(kTag)>;

// A vector's worth of columns stays in registers for all the contacts.
void add_block(std::span<const math::Block> gains, const double* left, const double* right,
               int stride, double* block) {
  for (int first = 0; first < kSide; first += kLanes) {
    const auto inside = hn::FirstN(kTag, kSide - first);
    const auto load = [&](const double* matrix, int row) HWY_ATTR {
      const double* from = matrix + row * kSide + first;
      return kSide % kLanes == 0 ? hn::LoadU(kTag, from) : hn::MaskedLoad(inside, kTag, from);
    };
    Vec sums[kSide];  // NOLINT(modernize-avoid-c-arrays): std::array is slow at -Og.
    HWY_UNROLL(6)
    for (int row = 0; row < kSide; ++row) sums[row] = load(block, row);
    for (int at = 0; const math::Block& g : gains) {
      const Vec normal = load(right + at, 0);
      const auto tangent = [&](int k) HWY_ATTR {
        const Vec sum = hn::Mul(hn::Set(kTag, g[k][0]), normal);
        return hn::MulAdd(hn::Set(kTag, g[k][2]), load(right + at, 2),
                          hn::MulAdd(hn::Set(kTag, g[k][1]), load(right + at, 1), sum));
      };
      const auto add = [&, sum = +sums](int k, Vec product) HWY_ATTR {
        HWY_UNROLL(6)
        for (int row = 0; row < kSide; ++row) {
          sum[row] = hn::MulAdd(hn::Set(kTag, left[at + k * kSide + row]), product, sum[row]);
        }
      };
      add(0, hn::Mul(hn::Set(kTag, g[0][0]), normal));
      add(1, tangent(1));
      add(2, tangent(2));
      at += stride;
    }
    HWY_UNROLL(6)
    for (int row = 0; row < kSide; ++row) {
      double* to = block + row * kSide + first;
      kSide % kLanes == 0 ? hn::StoreU(sums[row], kTag, to)
                          : hn::BlendedStore(sums[row], inside, kTag, to);
    }
  }
}

}  // namespace
}  // namespace stiction::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stiction::kernels::cpu {

HWY_EXPORT(add_block);

void add_rigid_block(std::span<const math::Block> gains, const double* left, const double* right,
                     int stride, double* block) {
  HWY_DYNAMIC_DISPATCH(add_block)(gains, left, right, stride, block);
}

}  // namespace stiction::kernels::cpu
#endif
