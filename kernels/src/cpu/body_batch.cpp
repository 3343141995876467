#include "cpu/body_batch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/body_batch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stiction::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Each needs the one before.
// clang-format off
#include "cpu/wide.inl"
#include "math/row_update.inl"
#include "math/rigid_update.inl"
// clang-format on

/// Writes a struct of scalars into one lane of the same struct of vectors.
template <class T, class Scalars>
HWY_INLINE void set_lane(T* vectors, std::size_t lane, const Scalars& scalars) {
  const auto fields = std::bit_cast<std::array<T, sizeof(Scalars) / sizeof(T)>>(scalars);
  HWY_UNROLL(32)
  for (std::size_t k = 0; k < fields.size(); ++k) vectors[k * Wide<T>::kLanes + lane] = fields[k];
}

template <class T>
HWY_INLINE Vector3<T> vector_in_lane(const T* vectors, std::size_t lane) {
  return {vectors[lane], vectors[Wide<T>::kLanes + lane], vectors[2 * Wide<T>::kLanes + lane]};
}

template <class T>
HWY_INLINE T* cone_at(const Batch<T>& batch, int depth) {
  return batch.lanes + Batch<T>::fields(depth) * Wide<T>::kLanes;
}

template <class T>
void pack(const math::BodyState<T>& state, const Batch<T>& batch) {
  for (std::size_t lane = 0; lane < Wide<T>::kLanes; ++lane) {
    const math::Run run = lane < batch.runs.size() ? batch.runs[lane] : math::Run{};
    set_lane(batch.lanes, lane,
             std::array{state.mobility(run.bodies[0]), state.mobility(run.bodies[1])});
    for (int depth = 0; depth < batch.runs[0].count; ++depth) {
      static constexpr math::Cone<T> kPadding{};
      const math::Cone<T>* cone = depth < run.count ? state.cones + run.first + depth : &kPadding;
      set_lane(cone_at(batch, depth), lane, *cone);
    }
  }
}

template <class T>
HWY_FLATTEN T update(const math::BodyState<T>& state, const Batch<T>& batch, T scale) {
  using V = Wide<T>;
  constexpr int kVectorSize = 3 * V::kLanes;
  std::array<std::array<T, 2 * kVectorSize>, 2> lanes;
  for (std::size_t lane = 0; lane < V::kLanes; ++lane) {
    for (int side = 0; side < 2; ++side) {
      const int body = lane < batch.runs.size() ? batch.runs[lane].bodies[side] : kGround;
      set_lane(lanes[side].data(), lane, state.velocity(body));
    }
  }

  auto v = std::bit_cast<std::array<Twist<V>, 2>>(lanes);
  const auto& mobility = *reinterpret_cast<const std::array<Mobility<V>, 2>*>(batch.lanes);
  V squared_step = broadcast(T(0));
  for (int depth = 0; depth < batch.runs[0].count; ++depth) {
    auto& cone = *reinterpret_cast<Cone<V>*>(cone_at(batch, depth));
    squared_step = squared_step + update_cone(cone, mobility, v, broadcast(scale));
  }
  lanes = std::bit_cast<decltype(lanes)>(v);

  for (std::size_t lane = 0; lane < batch.runs.size(); ++lane) {
    const math::Run& run = batch.runs[lane];
    for (int side = 0; side < 2; ++side) {
      if (!run.moves[side]) continue;
      Twist<T>& velocity = state.velocities[run.bodies[side]];
      velocity.linear = vector_in_lane(lanes[side].data(), lane);
      velocity.angular = vector_in_lane(lanes[side].data() + kVectorSize, lane);
    }
  }
  return hn::GetLane(hn::SumOfLanes(typename V::Tag(), squared_step.lanes));
}

template <class T>
void publish(const math::BodyState<T>& state, const Batch<T>& batch) {
  static_assert(offsetof(math::Cone<T>, impulse) == 0);
  for (std::size_t lane = 0; lane < batch.runs.size(); ++lane) {
    const math::Run& run = batch.runs[lane];
    for (int depth = 0; depth < run.count; ++depth) {
      state.cones[run.first + depth].impulse = vector_in_lane(cone_at(batch, depth), lane);
    }
  }
}

template <class T>
BatchKernels<T> own_kernels() {
  return {Wide<T>::kLanes, &pack<T>, &update<T>, &publish<T>};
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

template <>
BatchKernels<float> batch_kernels() {
  return HWY_DYNAMIC_DISPATCH(float_batches)();
}

template <>
BatchKernels<double> batch_kernels() {
  return HWY_DYNAMIC_DISPATCH(double_batches)();
}

}  // namespace stiction::kernels::cpu
#endif
