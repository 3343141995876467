#pragma once

// The constraint blocks that a sweep reads, and the state of a solve over them.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include "graph/islands.hpp"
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
  STICTION_HD void store(const Value& given) {
#ifdef __CUDA_ARCH__
    constexpr int kWords = sizeof(Value) / sizeof(std::uint32_t);
    const auto words = std::bit_cast<std::array<std::uint32_t, kWords>>(given);
    const auto word = [&words](int index) { return index < kWords ? words[index] : 0; };
#pragma unroll
    for (int at = 0; at < kWords; at += 4) {
      reinterpret_cast<uint4*>(this)[at / 4] = {word(at), word(at + 1), word(at + 2), word(at + 3)};
    }
#else
    static_cast<Value&>(*this) = given;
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

/// Contacts are stored four numbers at a time, so that those of a warp's lanes can be interleaved.
template <class T>
using Quad = Aligned<std::array<T, 4>>;

inline constexpr int kContactQuads = sizeof(ContactConstraint<float>) / sizeof(Quad<float>);

/// Where a contact lies: its first quad, and the distance to each next one.
struct ConstraintOffset {
  int first = 0;
  int stride = 1;

  /// That of the contact `count` places further on in the same group.
  [[nodiscard]] STICTION_HD ConstraintOffset after(int count) const {
    return {first + count * kContactQuads * stride, stride};
  }
};

/// On the CPU, contacts lie one after another in the caller's order.
inline ConstraintOffset offset_of(int contact) { return ConstraintOffset{}.after(contact); }

template <class T>
struct RowBlock {
  RowConstraint<T> box{};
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

/// A problem of bodies, and what every method keeps of it in the back end's memory.
template <class T>
struct BodySystem {
  BodyForm<T> form{};

  // For each body.
  Aligned<InverseMass<T>>* inverse_masses = nullptr;
  /// Only a world's first body uses this; see row_scale.hpp.
  T* jacobian_scale = nullptr;
  /// For a product in float64: first Jᵀx, and then the Δv that it gives.
  Aligned<Twist<double>>* exact = nullptr;
  int* articulations = nullptr;

  /// The same for each freedom of an articulation.
  double* exact_changes = nullptr;

  void provide(Arena& arena, const BodyForm<T>& given) {
    form = given;
    arena.provide(inverse_masses, form.body_count);
    arena.provide(jacobian_scale, form.body_count);
    arena.provide(exact, form.body_count);
    arena.provide(articulations, form.body_count);
    arena.provide(exact_changes, form.freedom_count);
  }

  /// Makes it one world, which must lie within the arrays.
  STICTION_HD void narrow_to(const World& world) {
    form.bodies += world.bodies.first;
    form.velocities += world.bodies.first;
    form.body_count = world.bodies.count;
    inverse_masses += world.bodies.first;
    jacobian_scale += world.bodies.first;
    exact += world.bodies.first;
    articulations += world.bodies.first;

    form.contacts += world.contacts.first;
    form.impulses += 3 * world.contacts.first;
    form.contact_count = world.contacts.count;

    form.rows += world.rows.first;
    form.first_row_impulse += world.rows.first - 3 * world.contacts.first;
    form.row_count = world.rows.count;

    form.articulations += world.articulations.first;
    form.articulation_count = world.articulations.count;
    form.joint_changes += world.freedoms.first;
    form.freedom_count = world.freedoms.count;
    exact_changes += world.freedoms.first;
  }

  [[nodiscard]] STICTION_HD InverseMass<T> inverse_mass(int body) const {
    return body == kGround ? Aligned<InverseMass<T>>{} : inverse_masses[body];
  }

  [[nodiscard]] STICTION_HD bool is_link(int body) const {
    return form.articulation_count > 0 && body != kGround && articulations[body] != kRigid;
  }
};

/// The same with the workspace of Gauss-Seidel.
template <class T>
struct BodyData : BodySystem<T> {
  using BodySystem<T>::form;

  Quad<T>* packed_contacts = nullptr;
  Aligned<RowBlock<T>>* row_blocks = nullptr;
  // For each constraint.
  Aligned<Impulse<T>>* impulses = nullptr;
  Aligned<Impulse<T>>* proposals = nullptr;
  /// Δv, which the impulses add to each body's given velocity.
  Aligned<Twist<T>>* velocities = nullptr;
  T* joint_changes = nullptr;
  Islands islands{};

  static BodyData allocate(Arena& arena, const BodyForm<T>& given) {
    BodyData data;
    data.provide(arena, given);
    arena.provide(data.packed_contacts, std::size_t{kContactQuads} * given.contact_count);
    arena.provide(data.row_blocks, given.row_count);
    arena.provide(data.impulses, given.constraint_count());
    arena.provide(data.proposals, given.constraint_count());
    arena.provide(data.velocities, given.body_count);
    arena.provide(data.joint_changes, given.freedom_count);
    data.islands = Islands::allocate(arena, given.body_count, given.constraint_count());
    return data;
  }

  /// One world as a problem of its own. It must lie within the arrays, after the `earlier` ones.
  /// All worlds share `packed_contacts`.
  [[nodiscard]] STICTION_HD BodyData within(const World& world, const Reach& earlier = {}) const {
    const Offsets first{world.bodies.first, earlier.contacts + earlier.rows};
    BodyData part = *this;
    part.narrow_to(world);
    part.row_blocks += world.rows.first;
    part.impulses += first.constraint;
    part.proposals += first.constraint;
    part.velocities += first.node;
    part.joint_changes += world.freedoms.first;
    part.islands = islands.within(world.bodies.count, part.form.constraint_count(), first);
    return part;
  }

  template <bool kStreamed = false>
  [[nodiscard]] STICTION_HD ContactConstraint<T> packed_contact(ConstraintOffset offset) const {
    std::array<Quad<T>, kContactQuads> quads;
    for (int k = 0; k < kContactQuads; ++k) {
      const Quad<T>& quad = packed_contacts[offset.first + k * offset.stride];
      quads[k] = kStreamed ? quad.streamed() : quad;
    }
    return std::bit_cast<ContactConstraint<T>>(quads);
  }

  STICTION_HD void store_contact(ConstraintOffset offset,
                                 const ContactConstraint<T>& contact) const {
    const auto quads = std::bit_cast<std::array<Quad<T>, kContactQuads>>(contact);
    for (int k = 0; k < kContactQuads; ++k) {
      packed_contacts[offset.first + k * offset.stride] = quads[k];
    }
  }

  /// Of a link, this is current only after a check.
  [[nodiscard]] STICTION_HD Twist<T> velocity(int body) const {
    return body == kGround ? Aligned<Twist<T>>{} : velocities[body];
  }

  [[nodiscard]] STICTION_HD T anchor(const RowBlock<T>& row) const {
    return row.scaled_by >= 0 ? impulses[row.scaled_by].value[0] : T(0);
  }
};

/// SolveState::scale in the precision of the sweeps.
template <class T>
STICTION_HD T step_scale(const SolveState& state) {
  return static_cast<T>(std::min<double>(state.scale, std::numeric_limits<T>::max()));
}

}  // namespace stiction::kernels::math
