// Runs with one in each vector lane. Each instruction set includes this file in its own namespace.

/// What the lanes of some runs refer to. Lanes without a run refer to nothing.
template <class V>
struct RunLanes {
  std::array<Indices<V>, 2> bodies;
  /// The same, but only those that move.
  std::array<Indices<V>, 2> blocks;
  Indices<V> first;
  Indices<V> count;

  HWY_INLINE explicit RunLanes(std::span<const math::Run> runs) {
    for (std::size_t lane = 0; lane < V::kLanes; ++lane) {
      const math::Run run = lane < runs.size() ? runs[lane] : math::Run{};
      for (int side = 0; side < 2; ++side) {
        bodies[side][lane] = run.bodies[side];
        blocks[side][lane] = run.blocks[side];
      }
      first[lane] = run.first;
      count[lane] = run.count;
    }
  }

  /// Each run's constraint at a depth, less `origin`.
  [[nodiscard]] HWY_INLINE Indices<V> constraints(int depth, int origin = 0) const {
    Indices<V> indices;
    for (int lane = 0; lane < V::kLanes; ++lane) {
      indices[lane] = depth < count[lane] ? first[lane] + depth - origin : -1;
    }
    return indices;
  }
};

/// The caller's bodies on both sides of some runs.
template <class V>
struct BodyLanes {
  Mobilities<V> mobility;
  std::array<Vector3<V>, 2> centres;
  Twists<V> velocities;

  template <class T>
  HWY_INLINE BodyLanes(const BodyForm<T>& form, const RunLanes<V>& runs) {
    static_assert(offsetof(RigidBody<T>, inverse_inertia) == offsetof(math::Mobility<T>, angular));
    for (int side = 0; side < 2; ++side) {
      read<T, V>(form.bodies, runs.bodies[side], mobility[side]);
      // A read takes at least four numbers.
      std::array<V, 4> numbers;
      read<T, V>(form.bodies, runs.bodies[side], numbers,
                 offsetof(RigidBody<T>, centre) / sizeof(T));
      centres[side] = {numbers[0], numbers[1], numbers[2]};
      read<T, V>(form.bodies, runs.bodies[side], velocities[side],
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
