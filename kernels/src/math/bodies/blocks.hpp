#pragma once

// The constraint blocks that a sweep reads, and the state of a solve over them.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include "math/scalar.hpp"
#include "stiction/kernels/internal/body_form.hpp"
#include "stiction/kernels/internal/zero_rows.hpp"

namespace stiction::kernels::math {

#include "math/bodies/rigid_jacobian.inl"
#include "math/bodies/rigid_update.inl"

/// Lets a GPU thread move a whole value in 16-byte words.
template <class Value>
struct alignas(16) Aligned : Value {
  // Left to itself, nvcc stores a value that has padding byte by byte. Writing the padding too
  // fills whole sectors, which the cache then need not fetch.
  STICTION_HD void store(const Value& value) {
#ifdef __CUDA_ARCH__
    constexpr int kWords = sizeof(Value) / sizeof(std::uint32_t);
    const auto words = std::bit_cast<std::array<std::uint32_t, kWords>>(value);
    const auto word = [&words](int index) { return index < kWords ? words[index] : 0; };
#pragma unroll
    for (int at = 0; at < kWords; at += 4) {
      reinterpret_cast<uint4*>(this)[at / 4] = {word(at), word(at + 1), word(at + 2), word(at + 3)};
    }
#else
    static_cast<Value&>(*this) = value;
#endif
  }

  /// A copy that a GPU's caches drop first, so that a stream of them does not push the bodies out.
  [[nodiscard]] STICTION_HD Aligned streamed() const {
#ifdef __CUDA_ARCH__
    std::array<uint4, sizeof(Aligned) / sizeof(uint4)> words;
#pragma unroll
    for (std::size_t k = 0; k < words.size(); ++k)
      words[k] = __ldcs(reinterpret_cast<const uint4*>(this) + k);
    return std::bit_cast<Aligned>(words);
#else
    return *this;
#endif
  }
};

/// Cones are stored four numbers at a time, so that those of a warp's lanes can be interleaved.
template <class T>
using Quad = Aligned<std::array<T, 4>>;

inline constexpr int kConeQuads = sizeof(Cone<float>) / sizeof(Quad<float>);

/// Where a cone lies: its first quad, and the distance to each next one.
struct Home {
  int first = 0;
  int stride = 1;

  /// That of the cone `count` places further on in the same run.
  [[nodiscard]] STICTION_HD Home after(int count) const {
    return {first + count * kConeQuads * stride, stride};
  }
};

template <class T>
struct RowBlock {
  Box<T> box{};
  int scaled_by = -1;
};

/// How far into each array some worlds reach.
struct Reach {
  int bodies = 0;
  int contacts = 0;
  int rows = 0;
  int freedoms = 0;
};

/// The articulation of a body that is no link.
inline constexpr int kRigid = -1;

/// A problem and the workspace of its solve, in one back end's memory.
template <class T>
struct BodyState {
  BodyForm<T> form{};

  Quad<T>* cones = nullptr;
  Aligned<RowBlock<T>>* row_blocks = nullptr;
  // For each constraint.
  Aligned<Effort<T>>* efforts = nullptr;
  Aligned<Effort<T>>* proposals = nullptr;
  // For each body.
  Aligned<Mobility<T>>* mobilities = nullptr;
  /// Δv, which the impulses add to the given velocity.
  Aligned<Twist<T>>* velocities = nullptr;
  /// Only a world's first body uses this; see row_scale.hpp.
  T* jacobian_scale = nullptr;
  /// For a check: first Jᵀx, and then the Δv that it gives.
  Aligned<Twist<double>>* exact = nullptr;
  int* articulations = nullptr;
  // For each freedom of an articulation.
  T* joint_changes = nullptr;
  double* exact_changes = nullptr;

  /// One world as a problem of its own. It must lie within the arrays, after the `earlier` ones.
  /// All worlds share `cones`.
  [[nodiscard]] STICTION_HD BodyState within(const World& world, const Reach& earlier = {}) const {
    BodyState part = *this;
    part.form.bodies += world.bodies.first;
    part.form.velocities += world.bodies.first;
    part.form.body_count = world.bodies.count;
    part.mobilities += world.bodies.first;
    part.velocities += world.bodies.first;
    part.jacobian_scale += world.bodies.first;
    part.exact += world.bodies.first;
    part.articulations += world.bodies.first;
    part.form.contacts += world.contacts.first;
    part.form.impulses += 3 * world.contacts.first;
    part.form.contact_count = world.contacts.count;
    part.form.rows += world.rows.first;
    part.form.first_row_impulse += world.rows.first - 3 * world.contacts.first;
    part.form.row_count = world.rows.count;
    part.row_blocks += world.rows.first;
    part.efforts += earlier.contacts + earlier.rows;
    part.proposals += earlier.contacts + earlier.rows;
    part.form.articulations += world.articulations.first;
    part.form.articulation_count = world.articulations.count;
    part.form.joint_changes += world.freedoms.first;
    part.form.freedom_count = world.freedoms.count;
    part.joint_changes += world.freedoms.first;
    part.exact_changes += world.freedoms.first;
    return part;
  }

  template <bool kStreamed = false>
  [[nodiscard]] STICTION_HD Cone<T> cone(Home home) const {
    std::array<Quad<T>, kConeQuads> quads;
    for (int k = 0; k < kConeQuads; ++k) {
      const Quad<T>& quad = cones[home.first + k * home.stride];
      quads[k] = kStreamed ? quad.streamed() : quad;
    }
    return std::bit_cast<Cone<T>>(quads);
  }

  STICTION_HD void store_cone(Home home, const Cone<T>& cone) const {
    const auto quads = std::bit_cast<std::array<Quad<T>, kConeQuads>>(cone);
    for (int k = 0; k < kConeQuads; ++k) cones[home.first + k * home.stride] = quads[k];
  }

  [[nodiscard]] STICTION_HD Mobility<T> mobility(int body) const {
    return body == kGround ? Aligned<Mobility<T>>{} : mobilities[body];
  }

  /// Of a link, this is current only after a check.
  [[nodiscard]] STICTION_HD Twist<T> velocity(int body) const {
    return body == kGround ? Aligned<Twist<T>>{} : velocities[body];
  }

  [[nodiscard]] STICTION_HD bool is_link(int body) const {
    return form.articulation_count > 0 && body != kGround && articulations[body] != kRigid;
  }

  [[nodiscard]] STICTION_HD T anchor(const RowBlock<T>& row) const {
    return row.scaled_by >= 0 ? efforts[row.scaled_by].impulse[0] : T(0);
  }
};

/// Course::scale in the precision of the sweeps.
template <class T>
STICTION_HD T step_scale(const Course& course) {
  return static_cast<T>(std::min<double>(course.scale, std::numeric_limits<T>::max()));
}

}  // namespace stiction::kernels::math
