#pragma once

// A colour's groups lie far apart, so a core cannot foresee what a batch gathers. These start its
// loads while an earlier batch is worked on. They must be inlined, or else the compiler finds
// that they have no effect, and drops their calls.

#include <hwy/base.h>
#include <hwy/cache_control.h>

#include <algorithm>
#include <cstddef>

#include "cpu/bodies/batch.hpp"

namespace stiction::kernels::cpu {

/// Constraints. The batches of a smaller world stay in a core's own cache, or nearly.
inline constexpr int kFewestPrefetched = 16'384;

template <class Element>
HWY_INLINE void prefetch(const Element* first, std::size_t count = 1) {
  constexpr std::size_t kLineBytes = 64;
  const auto* bytes = reinterpret_cast<const char*>(first);
  const std::size_t size = count * sizeof(Element);
  for (std::size_t at = 0; at < size; at += kLineBytes) hwy::Prefetch(bytes + at);
  hwy::Prefetch(bytes + size - 1);
}

/// A batch's head and first layer. The core's own prefetching keeps up with the deeper ones.
template <class T>
HWY_INLINE void prefetch_lanes(const Batch<T>& batch, int width) {
  if (batch.lanes == nullptr) return;
  prefetch(batch.lanes, std::size_t{Batch<T>::kHeadFields + Batch<T>::kContactFields} * width);
}

/// For a batch that has been packed, whose head begins with the bodies of both sides.
template <class T>
HWY_INLINE void prefetch_velocities(const math::BodyData<T>& data, const Batch<T>& batch,
                                    int width) {
  if (batch.lanes == nullptr) return;
  const auto* bodies = reinterpret_cast<const int*>(batch.lanes);
  for (int at = 0; at < 2 * width; ++at) hwy::Prefetch(data.velocities + std::max(bodies[at], 0));
}

/// What packing and checks read for a batch of contacts.
template <class T>
HWY_INLINE void prefetch_contacts(const math::BodyData<T>& data, const Batch<T>& batch) {
  for (const math::ConstraintGroup& group : batch.groups) {
    prefetch(data.form.contacts + group.first, group.count);
    prefetch(data.impulses + group.first, group.count);
    for (const int body : group.bodies) {
      if (body == kGround) continue;
      prefetch(data.form.bodies + body);
      prefetch(data.exact + body);
    }
  }
}

}  // namespace stiction::kernels::cpu
