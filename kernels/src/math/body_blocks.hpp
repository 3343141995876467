#pragma once

// The constraint blocks that a sweep reads, and the state of a solve over them.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include "math/dense_laws.hpp"
#include "math/scalar.hpp"
#include "stiction/kernels/internal/body_form.hpp"

namespace stiction::kernels::math {

#include "math/rigid_update.inl"

/// A row of J, or the velocities or impulses of two bodies.
template <class T>
using Twists = std::array<Twist<T>, 2>;

template <class T>
STICTION_HD T dot(const Twists<T>& a, const Twists<T>& b) {
  return (dot(a[0].linear, b[0].linear) + dot(a[0].angular, b[0].angular)) +
         (dot(a[1].linear, b[1].linear) + dot(a[1].angular, b[1].angular));
}

template <class T>
STICTION_HD Twist<T> times(const Twist<T>& a, T factor) {
  return {times(a.linear, factor), times(a.angular, factor)};
}

template <class T>
STICTION_HD Twist<T> plus(const Twist<T>& a, const Twist<T>& b) {
  return {plus(a.linear, b.linear), plus(a.angular, b.angular)};
}

/// A bounded row's block, whose bounds may scale with a contact's normal impulse.
template <class T>
struct Box {
  Twists<T> jacobian{};
  Bounded<T> law{};
  T compliance = 0;
  T impulse = 0;
};

/// As update_cone. `anchor` is the impulse that scales the bounds.
template <class T>
STICTION_HD T update_box(Box<T>& box, T anchor, const std::array<Mobility<T>, 2>& mobility,
                         Twists<T>& v, T scale) {
  const Bounded<T>& law = box.law;
  const T before = box.impulse;
  const T push = law.gain[0] * (dot(box.jacobian, v) + box.compliance * before) + law.drift[0];
  box.impulse = law.apply(law.change({push}, {before}, anchor), {before}, anchor)[0];
  const T change = box.impulse - before;
  accelerate(v[0], mobility[0], times(box.jacobian[0], change));
  accelerate(v[1], mobility[1], times(box.jacobian[1], change));
  const T step = change * law.weight * scale;
  return step * step;
}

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
};

/// A problem and the workspace of its solve, in one back end's memory. Blocks keep the caller's
/// order: in float a cone fills one 128-byte line, so a sweep may take them in any other.
template <class T>
struct BodyState {
  BodyForm<T> form{};
  Aligned<Cone<T>>* cones = nullptr;
  Aligned<Box<T>>* boxes = nullptr;
  Aligned<Mobility<T>>* mobilities = nullptr;
  Aligned<Twist<T>>* velocities = nullptr;
  /// For a check: first Jᵀx, and then the velocity that it gives.
  Aligned<Twist<double>>* exact = nullptr;

  /// One world as a problem of its own. The world must lie within the arrays.
  [[nodiscard]] STICTION_HD BodyState within(const World& world) const {
    BodyState part = *this;
    part.form.bodies += world.bodies.first;
    part.form.velocities += world.bodies.first;
    part.form.body_count = world.bodies.count;
    part.mobilities += world.bodies.first;
    part.velocities += world.bodies.first;
    part.exact += world.bodies.first;
    part.form.contacts += world.contacts.first;
    part.form.impulses += 3 * world.contacts.first;
    part.form.contact_count = world.contacts.count;
    part.cones += world.contacts.first;
    part.form.rows += world.rows.first;
    part.form.first_row_impulse += world.rows.first - 3 * world.contacts.first;
    part.form.row_count = world.rows.count;
    part.boxes += world.rows.first;
    return part;
  }

  [[nodiscard]] STICTION_HD Mobility<T> mobility(int body) const {
    return body == kGround ? Aligned<Mobility<T>>{} : mobilities[body];
  }

  [[nodiscard]] STICTION_HD Twist<T> velocity(int body) const {
    return body == kGround ? Aligned<Twist<T>>{} : velocities[body];
  }

  [[nodiscard]] STICTION_HD T anchor(const Box<T>& box) const {
    return box.law.link() >= 0 ? cones[box.law.link()].impulse[0] : T(0);
  }
};

/// Course::scale in the precision of the sweeps.
template <class T>
STICTION_HD T step_scale(const Course& course) {
  return static_cast<T>(std::min<double>(course.scale, std::numeric_limits<T>::max()));
}

}  // namespace stiction::kernels::math
