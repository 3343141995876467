// The kernels that pack and sweep a Batch. Each instruction set includes this file in its own
// namespace.

template <class V>
struct Head {
  RunLanes<V> runs;
  Mobilities<V> mobility;
};

template <class Block, class V>
struct Layer {
  Block block;
  Effort<V> effort;
};

template <class T>
HWY_INLINE Head<Wide<T>>& head_of(const Batch<T>& batch) {
  static_assert(sizeof(Head<Wide<T>>) <= Batch<T>::kHeadFields * sizeof(Wide<T>));
  return *reinterpret_cast<Head<Wide<T>>*>(batch.lanes);
}

template <template <class> class Block, class T>
HWY_INLINE auto& layer_of(const Batch<T>& batch, int depth) {
  T* const first = batch.lanes + batch.fields(depth) * Wide<T>::kLanes;
  return *reinterpret_cast<Layer<Block<Wide<T>>, Wide<T>>*>(first);
}

template <class T>
STICTION_FLATTEN void pack_contacts(const math::BodyState<T>& state, const Batch<T>& batch) {
  using V = Wide<T>;
  Head<V>& head = head_of(batch);
  const BodyLanes<V> bodies(state.form, head.runs);
  head.mobility = bodies.mobility;
  Contact<V> contact{};
  for (int depth = 0; depth < batch.runs[0].count; ++depth) {
    const Indices<V> indices = head.runs.constraints(depth);
    auto& [cone, effort] = layer_of<Cone>(batch, depth);
    read_contacts(state.form, indices, contact);
    read<T, V>(state.efforts, indices, effort);
    ::new (&cone) Cone<V>(make_cone(contact, frame_of(contact, bodies.centres), bodies.mobility,
                                    bodies.velocities, state.form.relaxation, effort));
    write<T>(effort, indices, state.efforts);
  }
}

// From the row blocks, which must be packed.
template <class T>
void pack_rows(const math::BodyState<T>& state, const Batch<T>& batch) {
  using V = Wide<T>;
  Head<V>& head = head_of(batch);
  for (int side = 0; side < 2; ++side) {
    read<T, V>(state.mobilities, head.runs.bodies[side], head.mobility[side]);
  }
  for (int depth = 0; depth < batch.runs[0].count; ++depth) {
    auto& [box, effort] = layer_of<Box>(batch, depth);
    read<T, V>(state.row_blocks, head.runs.constraints(depth, state.form.contact_count), box);
    read<T, V>(state.efforts, head.runs.constraints(depth), effort);
  }
}

template <class T>
void pack(const math::BodyState<T>& state, const Batch<T>& batch) {
  head_of(batch).runs = RunLanes<Wide<T>>(batch.runs);
  batch.runs[0].of_rows ? pack_rows(state, batch) : pack_contacts(state, batch);
}

template <class T>
HWY_INLINE Wide<T> anchors_of(const math::BodyState<T>& state, const Indices<Wide<T>>& rows) {
  std::array<T, Wide<T>::kLanes> anchors;
  for (std::size_t lane = 0; lane < rows.size(); ++lane) {
    anchors[lane] = rows[lane] < 0 ? 0 : state.anchor(state.row_blocks[rows[lane]]);
  }
  return hn::LoadU(hn::ScalableTag<T>(), anchors.data());
}

template <class T>
STICTION_FLATTEN T update_batch(const math::BodyState<T>& state, const Batch<T>& batch, T scale) {
  using V = Wide<T>;
  const Head<V>& head = head_of(batch);
  Twists<V> v;
  for (int side = 0; side < 2; ++side) {
    read<T, V>(state.velocities, head.runs.bodies[side], v[side]);
  }
  V squared_step = 0;
  for (int depth = 0; depth < batch.runs[0].count; ++depth) {
    if (batch.runs[0].of_rows) {
      auto& [box, effort] = layer_of<Box>(batch, depth);
      const V anchor = anchors_of(state, head.runs.constraints(depth, state.form.contact_count));
      const Update<V> change = update<V>(box, effort.impulse[0], anchor, v, scale);
      accelerate(v, head.mobility, change.wrenches);
      squared_step = squared_step + change.squared_step;
    } else {
      auto& [cone, effort] = layer_of<Cone>(batch, depth);
      const Update<V> change = update<V>(cone, effort, v, scale);
      accelerate(v, head.mobility, change.wrenches);
      squared_step = squared_step + change.squared_step;
    }
  }
  for (int side = 0; side < 2; ++side) write<T>(v[side], head.runs.blocks[side], state.velocities);
  return sum_of_lanes(squared_step);
}

template <class T>
void publish(const math::BodyState<T>& state, const Batch<T>& batch) {
  for (int depth = 0; depth < batch.runs[0].count; ++depth) {
    write<T>(batch.runs[0].of_rows ? layer_of<Box>(batch, depth).effort
                                   : layer_of<Cone>(batch, depth).effort,
             head_of(batch).runs.constraints(depth), state.efforts);
  }
}
