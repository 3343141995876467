// Groups with one in each vector lane. Each instruction set includes this file in its own
// namespace.

/// What the lanes of some groups refer to. Lanes without a group refer to nothing.
template <class V>
struct GroupLanes {
  std::array<Indices<V>, 2> bodies;
  /// The same, but only those that move.
  std::array<Indices<V>, 2> blocks;
  Indices<V> first;
  Indices<V> count;

  HWY_INLINE explicit GroupLanes(std::span<const math::ConstraintGroup> groups) {
    for (std::size_t lane = 0; lane < V::kLanes; ++lane) {
      const math::ConstraintGroup group =
          lane < groups.size() ? groups[lane] : math::ConstraintGroup{};
      for (int side = 0; side < 2; ++side) {
        bodies[side][lane] = group.bodies[side];
        blocks[side][lane] = group.blocks[side];
      }
      first[lane] = group.first;
      count[lane] = group.count;
    }
  }

  /// Each group's constraint at a depth, less `origin`.
  [[nodiscard]] HWY_INLINE Indices<V> constraints(int depth, int origin = 0) const {
    Indices<V> indices;
    for (int lane = 0; lane < V::kLanes; ++lane) {
      indices[lane] = depth < count[lane] ? first[lane] + depth - origin : -1;
    }
    return indices;
  }
};

/// The caller's bodies on both sides of some groups.
template <class V>
struct BodyLanes {
  InverseMasses<V> inverse_mass;
  std::array<Vector3<V>, 2> centres;
  Twists<V> velocities;

  template <class T>
  HWY_INLINE BodyLanes(const BodyForm<T>& form, const GroupLanes<V>& groups) {
    static_assert(offsetof(RigidBody<T>, inverse_inertia) ==
                  offsetof(math::InverseMass<T>, angular));
    for (int side = 0; side < 2; ++side) {
      read<T, V>(form.bodies, groups.bodies[side], inverse_mass[side]);
      // A read takes at least four numbers.
      std::array<V, 4> numbers;
      read<T, V>(form.bodies, groups.bodies[side], numbers,
                 offsetof(RigidBody<T>, centre) / sizeof(T));
      centres[side] = {numbers[0], numbers[1], numbers[2]};
      read<T, V>(form.bodies, groups.bodies[side], velocities[side],
                 offsetof(RigidBody<T>, velocity) / sizeof(T));
    }
  }
};

/// A contact of zeros, which lanes without one get, is idle.
template <class V, class T>
HWY_INLINE void read_contacts(const BodyForm<T>& form, const Indices<V>& indices,
                              Contact<V>& into) {
  constexpr std::size_t kOffset = offsetof(Contact<T>, point) / sizeof(T);
  read_fields<sizeof(Contact<T>) / sizeof(T) - kOffset, T>(form.contacts, indices, into.point[0],
                                                           kOffset);
}
